"""What one release stored, every later release can read.

A file here is never regenerated: add a line for a new kind of item, and a file for a new version.
"""

import base64
import importlib
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from deskmate.core.approvals import Pending
from deskmate.core.json_types import Json
from deskmate.store import blobs
from deskmate.store.table import FORMAT_VERSION, Item, NewerFormatError
from deskmate.turns.outcome import Outcome
from deskmate.turns.presenter import Sending
from deskmate.turns.writes import Write

HERE = Path(__file__).parent
PACKAGE = HERE.parents[1] / "shared"
BLOBS = {
    ("context", "messages"): list[Json],
    ("conversation", "effects"): list[Write],
    ("conversation", "outcome"): Outcome,
    ("conversation", "sending"): Sending,
    ("pending", "pending"): Pending,
}


def stored(version):
    """Items by kind, as DynamoDB's client gives them."""

    def with_bytes(value):
        return {"B": base64.b64decode(value["B"])} if value.keys() == {"B"} else value

    lines = (HERE / f"format-{version}.jsonl").read_text(encoding="utf-8").splitlines()
    items = (json.loads(line, object_hook=with_bytes) for line in lines)
    return {item["kind"]["S"]: item for item in items}


@pytest.fixture(scope="module", autouse=True)
def kinds():
    """Every kind that the source declares. Importing its module registers it."""
    found = set()
    for path in PACKAGE.rglob("*.py"):
        if declared := re.findall(r'discriminator="(\w+)"', path.read_text(encoding="utf-8")):
            importlib.import_module(".".join(path.relative_to(PACKAGE).with_suffix("").parts))
            found.update(declared)
    return found


def test_every_kind_of_item_has_a_fixture_and_a_place_in_the_manual(kinds):
    assert set(stored(FORMAT_VERSION)) == kinds
    manual = (PACKAGE.parent / "docs/data.md").read_text(encoding="utf-8")
    assert {kind for kind in kinds if f"`{kind}`" not in manual} == set()


def test_every_item_of_format_1_opens_and_keeps_its_attributes():
    items = stored(1)
    opened = {kind: Item.from_raw_data(raw) for kind, raw in items.items()}
    for kind, raw in items.items():
        assert raw.keys() <= opened[kind].serialize().keys()
    for (kind, attribute), shape in BLOBS.items():
        assert blobs.unpack(getattr(opened[kind], attribute), shape)
    assert opened["agent"].agent.connections[0].write == ("refund_order",)
    assert opened["memory"].memory.text == "Be brief."


@pytest.mark.parametrize(
    ("function", "met"),
    [
        ("ingress", ["entry", "thread", "pointer", "assignment"]),
        ("refresher", ["entry", "conversation", "schedule", "assignment", "unanswered", "alert"]),
    ],
)
def test_a_cold_function_knows_each_kind_that_it_reads_without_naming_it(function, met):
    """Those in a thread's partition, or due. Only an import makes a kind known to a process."""
    script = f"""
import deskmate.lambdas.{function}
from deskmate.store.table import Item
print(*(Item.kind.serialize(Item.kind.deserialize(kind)) for kind in {met}))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == met


def test_an_item_from_a_later_release_is_refused_with_what_to_do():
    newer = stored(1)["agent"] | {"format": {"N": str(FORMAT_VERSION + 1)}}
    newer["agent"] = {"S": '"in a shape that is not known yet"'}
    with pytest.raises(NewerFormatError, match="Upgrade Deskmate"):
        Item.from_raw_data(newer)
