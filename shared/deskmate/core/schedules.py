"""Schedules, and when each next runs."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice, pairwise
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from deskmate.core.messages import Place
from deskmate.core.time_words import local_time

LONGEST_PROMPT = 4_000
MOST_FAILURES = 3
YEARS = range(2000, 2100)
"""Those that a schedule or an assignment may name."""
_SHORTEST_GAP_MINUTES = 5


@dataclass(frozen=True)
class Schedule:
    id: str
    agent: str
    prompt: str
    creator: str
    """It runs on this person's access."""
    place: Place
    thread: str | None
    time_zone: str
    cron: str | None = None
    """Without one, it runs once."""
    next_at: float | None = None
    run_now_at: float | None = None
    paused: bool = False
    failures: int = 0
    last_turn: str | None = None
    from_file: bool = False
    """Whether `apply` made it, and so may change or delete it."""

    @property
    def due_at(self) -> float | None:
        times = (self.run_now_at, None if self.paused else self.next_at)
        return min(filter(None, times), default=None)

    def started(self, occurrence: float, now: float) -> "Schedule":
        """Occurrences that were missed meanwhile are skipped, not made up."""
        if self.run_now_at == occurrence:
            return replace(self, run_now_at=None)
        return self.planned(now) if self.next_at == occurrence else self

    def planned(self, now: float) -> "Schedule":
        if self.cron is None:
            return replace(self, next_at=None)
        times = (each.timestamp() for each in _occurrences(self.cron, self.time_zone, now))
        # In the hour that a clock change repeats, cronsim can offer a time from its first pass.
        return replace(self, next_at=next(at for at in times if at > now))

    def describe(self) -> str:
        upcoming = local_time(self.next_at, self.time_zone) if self.next_at else "none"
        if self.cron is None:
            zone = "" if upcoming.endswith(self.time_zone) else f" ({self.time_zone})"
            once = f"Once, at {upcoming}{zone}" + ", paused" * self.paused
            return once if self.next_at else "Has run"
        rule = f"{_occurrences(self.cron, self.time_zone, 0).explain()} ({self.time_zone})"
        return f"{rule}, paused" if self.paused else f"{rule}, next on {upcoming}"


def timing_problem(cron: str | None, time_zone: str, now: float) -> str | None:
    try:
        ZoneInfo(time_zone)
    except (OSError, ValueError, ZoneInfoNotFoundError):
        return f'"{time_zone[:60]}" is not an IANA time zone, such as Europe/Paris.'
    if cron is None:
        return None
    if len(cron.split()) != 5:
        return "A cron expression has five fields, as in 0 9 * * 1-5."
    try:
        times = [each.timestamp() for each in islice(_occurrences(cron, time_zone, now), 62)]
    except CronSimError as error:
        return f"That cron expression is not valid: {error}."
    if any(later - earlier < _SHORTEST_GAP_MINUTES * 60 for earlier, later in pairwise(times)):
        return f"A schedule can run at most every {_SHORTEST_GAP_MINUTES} minutes."
    return None if times else "That cron expression never comes round."


def _occurrences(cron: str, time_zone: str, after: float) -> CronSim:
    # As in Debian's cron, a time that a clock change skips or repeats runs once on that day.
    return CronSim(cron, datetime.fromtimestamp(after, ZoneInfo(time_zone)))
