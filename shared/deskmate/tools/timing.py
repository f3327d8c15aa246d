"""How a tool call says when."""

from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from deskmate.core.schedules import YEARS
from deskmate.core.time_words import timestamp
from deskmate.tools.situation import Situation
from deskmate.tools.tool import Arguments


class Timed(Arguments):
    at: datetime | None = Field(None, description="A local time, as in 2027-03-01T09:00.")
    in_minutes: int | None = Field(None, ge=1, le=1_000_000, description="Instead of `at`.")
    time_zone: str | None = Field(None, description="IANA name. By default the person's own.")

    @model_validator(mode="after")
    def _names_one_usable_time(self) -> Self:
        if self.at and self.in_minutes:
            raise ValueError("Give `at` or `in_minutes`, not both.")
        if self.at and self.at.year not in YEARS:
            raise ValueError(f"Give a year from {YEARS[0]} to {YEARS[-1]}.")
        return self

    def zone_name(self, situation: Situation) -> str:
        return self.time_zone or situation.person.time_zone

    def moment(self, situation: Situation) -> float | None:
        if self.in_minutes:
            return round(situation.clock() + 60 * self.in_minutes)
        return timestamp(self.at, self.zone_name(situation)) if self.at else None
