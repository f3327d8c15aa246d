"""The stretch of time that a message's words ask about, in the sender's own zone."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_WORDS = re.compile(
    rf"\b(?:(?:last|past) (?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)}) (?P<unit>hour|day|week)s?"
    rf"|since (?P<weekday>{'|'.join(_DAYS)})"
    r"|(?P<since>since )?(?P<name>today|yesterday|this week|last week))\b"
)


def zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, OSError, ValueError):
        return UTC


def names_a_period(text: str) -> bool:
    return bool(_phrases(text))


def local_time(at: float, time_zone: str) -> str:
    return f"{datetime.fromtimestamp(at, zone(time_zone)):%a %Y-%m-%d %H:%M %Z}"


def timestamp(at: datetime, time_zone: str) -> float:
    """A time with no offset of its own is taken to be local to the zone."""
    return at.replace(tzinfo=at.tzinfo or zone(time_zone)).timestamp()


def period(text: str, now: float, time_zone: str) -> tuple[float, float | None]:
    """From when and until when (None for now). Several phrases give the span of them all."""
    local = datetime.fromtimestamp(now, zone(time_zone))
    spans = [_span(match, local) for match in _phrases(text)]
    if not spans:
        return max(0, now - timedelta(days=1).total_seconds()), None
    ends = [end.timestamp() for _, end in spans if end]
    latest = max(ends) if len(ends) == len(spans) else None
    return max(0, min(start.timestamp() for start, _ in spans)), latest


def _phrases(text: str) -> list[re.Match[str]]:
    return list(_WORDS.finditer(" ".join(text.lower().split())))


def _span(match: re.Match[str], now: datetime) -> tuple[datetime, datetime | None]:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if count := match["count"]:
        number = int(count) if count.isdigit() else _NUMBERS.index(count) + 1
        return now.astimezone(UTC) - timedelta(**{match["unit"] + "s": number}), None
    if weekday := match["weekday"]:
        # Said on a Monday, "since Monday" means the one a week ago.
        return today - timedelta(days=(now.weekday() - _DAYS.index(weekday)) % 7 or 7), None
    monday = today - timedelta(days=now.weekday())
    start, end = {
        "today": (today, None),
        "yesterday": (today - timedelta(days=1), today),
        "this week": (monday, None),
        "last week": (monday - timedelta(weeks=1), monday),
    }[match["name"]]
    return start, None if match["since"] else end
