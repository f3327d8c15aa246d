"""The one table, and the few operations that every kind of item is built from.

PynamoDB keeps its connection on the model class, so a process calls `connect` once and then
serves one table.
"""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

from botocore.exceptions import ClientError
from pynamodb.attributes import DiscriminatorAttribute, NumberAttribute, UnicodeAttribute
from pynamodb.connection import TableConnection
from pynamodb.constants import PAY_PER_REQUEST_BILLING_MODE
from pynamodb.exceptions import PutError, UpdateError
from pynamodb.expressions.condition import Condition
from pynamodb.expressions.update import Action
from pynamodb.indexes import (
    AllProjection,
    GlobalSecondaryIndex,
    IncludeProjection,
    LocalSecondaryIndex,
)
from pynamodb.models import Model
from pynamodb.pagination import ResultIterator

from deskmate.core.json_types import Json

FORMAT_VERSION = 1
HOUR = 3600
DAY = 24 * HOUR

_DUE = "due"

ItemT = TypeVar("ItemT", bound="Item")
RevisableT = TypeVar("RevisableT", bound="Revisable")


class NewerFormatError(Exception):
    """The table holds an item that a later release wrote."""


class _FormatVersion(NumberAttribute):
    def deserialize(self, value: str) -> int:
        if int(value) > FORMAT_VERSION:
            raise NewerFormatError(
                f"The table holds format version {value}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade Deskmate."
            )
        return int(value)


class _DueIndex(GlobalSecondaryIndex["Item"]):
    """Unfinished work, by when the refresher should look at it. Sparse, and eventually right."""

    class Meta:
        index_name = "due"
        projection = IncludeProjection(["kind"])

    due = UnicodeAttribute(hash_key=True)
    due_at = NumberAttribute(range_key=True)


class _OpenIndex(LocalSecondaryIndex["Item"]):
    """A partition without its tombstones. Sparse, and consistent."""

    class Meta:
        index_name = "open"
        projection = AllProjection()

    pk = UnicodeAttribute(hash_key=True)
    open = UnicodeAttribute(range_key=True)


class Item(Model):
    class Meta:
        table_name = "deskmate"
        billing_mode = PAY_PER_REQUEST_BILLING_MODE

    pk = UnicodeAttribute(hash_key=True)
    sk = UnicodeAttribute(range_key=True)
    kind = DiscriminatorAttribute()
    format = _FormatVersion(default=FORMAT_VERSION)
    expires = NumberAttribute(null=True)
    due = UnicodeAttribute(null=True)
    due_at = NumberAttribute(null=True)
    open = UnicodeAttribute(null=True)

    due_index = _DueIndex()
    open_index = _OpenIndex()

    _clock: ClassVar[Callable[[], float]] = time.time

    @classmethod
    def _get_connection(cls) -> TableConnection:
        # PynamoDB would build a botocore session and client for each subclass.
        return super()._get_connection() if cls is Item else Item._get_connection()

    @classmethod
    def from_raw_data(cls, data: Json) -> Self:
        # First, since a later release's other attributes would fail with no hint of why.
        Item.format.deserialize(data["format"]["N"])
        return super().from_raw_data(data)

    @property
    def expired(self) -> bool:
        # DynamoDB deletes up to two days late, so retention is checked on every read.
        return self.expires is not None and self.expires <= now()

    def make_due(self, at: float) -> None:
        self.due, self.due_at = _DUE, round(at, 3)


class Revisable(Item):
    """An item that is edited whole, by `revise`."""

    stamp = UnicodeAttribute(default_for_new=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class Key(Generic[ItemT]):
    model: type[ItemT]
    pk: str
    sk: str

    def new(self, **attributes: Any) -> ItemT:
        return self.model(self.pk, self.sk, **attributes)


class Found:
    """Items that were read together, so that one round trip serves several questions."""

    def __init__(self, keys: Iterable[Key[Any]] = ()) -> None:
        self._items: dict[tuple[str, str], Item | None] = {}
        self.add(keys)

    def add(self, keys: Iterable[Key[Any]]) -> None:
        """Read those not read yet, consistently, in one round trip per hundred."""
        missing = {(key.pk, key.sk) for key in keys} - self._items.keys()
        items = Item.batch_get(missing, consistent_read=True)
        live = {(item.pk, item.sk): item for item in items if not item.expired}
        self._items |= dict.fromkeys(missing) | live

    def get(self, key: Key[ItemT]) -> ItemT | None:
        """The item as it was read, or as it is now if nobody asked for it in advance."""
        self.add([key])
        return cast("ItemT | None", self._items[key.pk, key.sk])


def connect(table_name: str, client: Any, clock: Callable[[], float] = time.time) -> None:
    """Point every model at a table, through a botocore client."""
    Item.Meta.table_name = table_name
    Item._clock = clock
    Item._get_connection().connection._client = client


def now() -> float:
    return Item._clock()


def after(seconds: float) -> int:
    """An expiry time."""
    return int(now() + seconds)


def get(key: Key[ItemT]) -> ItemT | None:
    return Found().get(key)


def query(
    model: type[ItemT], pk: str, sk: Condition | None = None, **options: Any
) -> Iterator[ItemT]:
    """Read one partition consistently."""
    items = model.query(pk, sk, consistent_read=True, **options)
    return (item for item in items if not item.expired)


def of_any_kind(
    pk: str, *, only_open: bool = False, page_size: int | None = None
) -> Iterator[Item]:
    """Like `query` for `Item`, to which PynamoDB would add a filter that lists every kind."""
    index = _OpenIndex.Meta.index_name if only_open else None
    options = {"index_name": index, "consistent_read": True, "limit": page_size}
    items: ResultIterator[Item] = ResultIterator(
        Item._get_connection().query, (pk,), options, Item.from_raw_data
    )
    return (item for item in items if not item.expired)


def put(item: Item, condition: Condition | None = None) -> bool:
    """Write a whole item. False if the condition did not hold."""
    try:
        item.save(condition)
    except PutError as error:
        _raise_unless_conditional(error)
        return False
    return True


def put_new(item: Item, also: Condition | None = None) -> bool:
    """Write an item if no live one has its key, or if `also` holds."""
    vacant = Item.pk.does_not_exist() | (Item.expires <= now())
    return put(item, vacant if also is None else vacant | also)


def update(
    key: Key[ItemT], actions: Sequence[Action], condition: Condition | None = None
) -> ItemT | None:
    """Change or create an item, and return all of it. None if the condition did not hold."""
    stamps = [Item.kind.set(key.model), Item.format.set(Item.format | FORMAT_VERSION)]
    return amend(key, [*actions, *stamps], condition)


def amend(key: Key[ItemT], actions: Sequence[Action], condition: Condition | None) -> ItemT | None:
    """Like `update`, under a condition that only an existing item can meet."""
    item = key.new()
    try:
        item.update(list(actions), condition)
    except UpdateError as error:
        _raise_unless_conditional(error)
        return None
    return item


def revise(key: Key[RevisableT], edit: Callable[[RevisableT], RevisableT]) -> RevisableT | None:
    """Replace an item with a new one made from it, again if someone else wrote first."""
    while item := get(key):
        edited = edit(item)
        if edited is item or put(edited, Revisable.stamp.is_in(item.stamp, edited.stamp)):
            return edited
    return None


def delete(key: Key[Any]) -> None:
    key.new().delete()


def due_at(at: float | None) -> list[Action]:
    """Actions that put an item in the due index, or with None take it out."""
    if at is None:
        return [Item.due.remove(), Item.due_at.remove()]
    return [Item.due.set(_DUE), Item.due_at.set(round(at, 3))]


def due_now() -> Iterator[Key[Any]]:
    """What the refresher should look at. The index lags, so read each item before acting."""
    # The index holds keys alone, which is too little to build a model from.
    rows: ResultIterator[Json] = ResultIterator(
        Item._get_connection().query,
        (_DUE, Item.due_at <= now()),
        {"index_name": _DueIndex.Meta.index_name},
    )
    for row in rows:
        yield Key(Item.kind.deserialize(row["kind"]["S"]), row["pk"]["S"], row["sk"]["S"])


def _raise_unless_conditional(error: PutError | UpdateError) -> None:
    # After a timeout there is no response, and PynamoDB fails when asked for its code.
    answered = isinstance(error.cause, ClientError)
    if not answered or error.cause_response_code != "ConditionalCheckFailedException":
        raise error
