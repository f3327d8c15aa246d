"""Running totals of model cost, by month and by day. Kept for 400 days."""

from dataclasses import dataclass
from datetime import UTC, datetime

from pynamodb.attributes import NumberAttribute

from deskmate.core.spend import Payer, month
from deskmate.store import table
from deskmate.store.table import DAY, Found, Item, Key

_RETENTION_SECONDS = 400 * DAY
# Totals are whole millionths of a dollar, so that adding loses nothing.
_MILLIONTHS = 1_000_000


class SpendItem(Item, discriminator="spend"):
    millionths = NumberAttribute(default=0)
    runs = NumberAttribute(default=0)
    warned_of = NumberAttribute(null=True)
    """The cap that owners were last warned of."""


@dataclass(frozen=True)
class Total:
    id: str
    cost: float
    runs: int


def key(payer: Payer, payer_id: str) -> Key[SpendItem]:
    return Key(SpendItem, f"spend#{month(table.now())}", f"{payer}#{payer_id}")


def among(found: Found, payer: Payer, payer_id: str) -> float:
    item = found.get(key(payer, payer_id))
    return item.millionths / _MILLIONTHS if item else 0


def charge(payer: Payer, payer_id: str, cost: float) -> float:
    """Add one run's cost, and return the month's total."""
    return _add(key(payer, payer_id), cost)


def charge_day(agent: str, cost: float) -> None:
    now = datetime.fromtimestamp(table.now(), UTC)
    _add(Key(SpendItem, f"spend#{now:%Y-%m}", f"day#{now:%Y-%m-%d} {agent}"), cost)


def has_warned(payer: Payer, payer_id: str, cap: float) -> bool:
    """This month, and of this cap."""
    item = table.get(key(payer, payer_id))
    return item is not None and item.warned_of == cap


def note_warned(payer: Payer, payer_id: str, cap: float) -> None:
    table.update(key(payer, payer_id), [SpendItem.warned_of.set(cap)])


def totals(of_month: str, by: Payer) -> list[Total]:
    """`of_month` is as in 2027-01."""
    return _totals(of_month, f"{by}#")


def daily(of_month: str) -> list[tuple[str, Total]]:
    """Each date's total for each Agent."""
    split = ((total.id.split(" "), total) for total in _totals(of_month, "day#"))
    return [(date, Total(agent, total.cost, total.runs)) for (date, agent), total in split]


def _totals(of_month: str, prefix: str) -> list[Total]:
    items = table.query(SpendItem, f"spend#{of_month}", Item.sk.startswith(prefix))
    return [
        Total(i.sk.removeprefix(prefix), i.millionths / _MILLIONTHS, int(i.runs)) for i in items
    ]


def _add(at: Key[SpendItem], cost: float) -> float:
    actions = [
        SpendItem.millionths.add(round(cost * _MILLIONTHS)),
        SpendItem.runs.add(1),
        Item.expires.set(table.after(_RETENTION_SECONDS)),
    ]
    item = table.update(at, actions)
    return item.millionths / _MILLIONTHS if item else 0
