"""The tick each minute: it keeps status lines alive and recovers lost work."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from deskmate.aws.telemetry import count, log_fault
from deskmate.core.json_types import Json
from deskmate.lambdas import wiring
from deskmate.lambdas.wiring import Handler, Runtime
from deskmate.store import table
from deskmate.store.inbox import EntryItem
from deskmate.store.table import Key
from deskmate.turns.recover import recover

_AT_ONCE = 8


def build(runtime: Runtime) -> Handler:
    services = wiring.services(runtime, wiring.slack_secret(runtime))

    def attend(key: Key[Any]) -> None:
        try:
            recover(services, key)
        except Exception as error:  # noqa: BLE001 (one item's boundary: it stays due)
            log_fault("recovery_failed", error, item=key.pk)
            count("Faults")

    def handler(_event: Json, _context: Any) -> Json:
        due = list(_once_per_thread(table.due_now()))
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            pool.map(attend, due)
        return {"due": len(due)}

    return handler


def _once_per_thread(keys: Iterable[Key[Any]]) -> Iterator[Key[Any]]:
    """Admitting one entry admits every other in its thread."""
    threads = set()
    for key in keys:
        if key.model is not EntryItem or key.pk not in threads:
            yield key
        if key.model is EntryItem:
            threads.add(key.pk)
