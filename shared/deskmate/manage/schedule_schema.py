"""How a schedule is written."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from deskmate.core.messages import Place
from deskmate.core.schedules import LONGEST_PROMPT, YEARS, Schedule
from deskmate.core.time_words import timestamp, zone
from deskmate.manage.errors import Invalid
from deskmate.manage.forms import ChannelRef, MemberId, Section, matching


def _moment(written: object) -> object:
    try:
        return datetime.fromisoformat(written) if isinstance(written, str) else written
    except ValueError:
        raise ValueError("Expected a date and time, as in 2027-03-01T09:00.") from None


def _this_century(moment: datetime) -> datetime:
    if moment.year not in YEARS:
        raise ValueError(f"Expected a year from {YEARS[0]} to {YEARS[-1]}.")
    return moment


class ScheduleEntry(Section):
    """One schedule, written whole. It needs `cron` or `at`."""

    id: Annotated[str, matching(r"[A-Za-z0-9_-]{1,40}", "Use 1 to 40 letters, digits and dashes.")]
    """Says which schedule this entry is about."""
    prompt: Annotated[str, Field(max_length=LONGEST_PROMPT)]
    """What the Agent is asked each time."""
    channel: ChannelRef
    """Where it posts: one of the Agent's channels."""
    cron: Annotated[str, Field(max_length=200)] | None = None
    """Five fields, as in "0 9 * * 1-5"."""
    at: Annotated[datetime, BeforeValidator(_moment), AfterValidator(_this_century)] | None = None
    """For one that runs once: a local time, as in 2027-03-01T09:00."""
    time_zone: Annotated[str, Field(max_length=60)] = "UTC"
    """An IANA name, such as Europe/Paris."""
    run_as: MemberId | None = None
    """Whose access it runs on. A new one runs as the first owner unless this is given."""
    paused: bool | None = None


def schedule_of(entry: ScheduleEntry, agent_id: str, channel: str, person: str) -> Schedule:
    """With no run planned yet, if it recurs."""
    if (entry.cron is None) == (entry.at is None):
        raise Invalid({"cron": "Give exactly one of cron and at."})
    return Schedule(
        id=entry.id,
        agent=agent_id,
        prompt=entry.prompt,
        creator=person,
        place=Place(channel, "channel"),
        thread=None,
        time_zone=entry.time_zone,
        cron=entry.cron,
        next_at=timestamp(entry.at, entry.time_zone) if entry.at else None,
        paused=bool(entry.paused),
    )


def is_exported(schedule: Schedule) -> bool:
    """Those in threads and DMs are people's own, and no entry could describe them."""
    is_top_level = schedule.place.chat_type == "channel" and schedule.thread is None
    return is_top_level and schedule.next_at is not None


def written(schedule: Schedule) -> dict[str, Any]:
    """The entry that makes this schedule."""
    at = datetime.fromtimestamp(schedule.next_at or 0, zone(schedule.time_zone)).isoformat()
    return {
        "id": schedule.id,
        "prompt": schedule.prompt,
        "channel": schedule.place.channel,
        **({"cron": schedule.cron} if schedule.cron else {"at": at}),
        "time_zone": schedule.time_zone,
        "run_as": schedule.creator,
        **({"paused": True} if schedule.paused else {}),
    }
