"""What model calls cost, and the monthly caps on it. Amounts are US dollars at list prices."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

WARNING_SHARE = 0.8

# Per million tokens, in and out. The first name that a model's id contains counts.
_PRICES = {
    "claude-haiku-5-5": (0.10, 0.50),
    "claude-haiku-4-5": (1.0, 5.0),
    "claude-sonnet-5": (2.0, 10.0),
    "claude-sonnet-4": (3.0, 15.0),
    **dict.fromkeys(("claude-opus-5-6", "claude-opus-5-5"), (4.0, 20.0)),
    **dict.fromkeys((f"claude-opus-{v}" for v in ("5", "4-8", "4-7", "4-6", "4-5")), (5.0, 25.0)),
    "claude-fable-5-2": (8.0, 40.0),
    "claude-fable-5": (10.0, 50.0),
}
_CACHE_WRITE, _CACHE_READ = 1.25, 0.1
_WEB_SEARCH = 0.01
_UNDER_A_MONTH = 27 * 86_400

Payer = Literal["workspace", "agent", "person"]


@dataclass(frozen=True)
class Usage:
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
        )


@dataclass(frozen=True)
class Caps:
    """An Agent's own cap is kept with the Agent."""

    workspace: float | None = None
    per_person: float | None = None
    people: Mapping[str, float] = field(default_factory=dict)
    """In place of `per_person`, for these people."""

    def of_person(self, person: str) -> float | None:
        return self.people.get(person, self.per_person)


@dataclass(frozen=True)
class Allowance:
    payer: Payer
    id: str
    cap: float | None
    spent: float = 0


def cost(model: str, usage: Usage, web_searches: int = 0) -> float:
    """A model with no listed price is counted at the highest here, to be safe."""
    listed = (prices for name, prices in _PRICES.items() if name in model)
    price_in, price_out = next(listed, max(_PRICES.values()))
    tokens_in = usage.input + usage.cache_write * _CACHE_WRITE + usage.cache_read * _CACHE_READ
    return (tokens_in * price_in + usage.output * price_out) / 1e6 + web_searches * _WEB_SEARCH


def month(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m}"


def months_back(now: float, seconds: float) -> list[str]:
    """Every month that the last `seconds` reach into, newest first."""
    moments = (now - seconds, *range(int(now), int(now - seconds), -_UNDER_A_MONTH))
    return sorted(set(map(month, moments)), reverse=True)
