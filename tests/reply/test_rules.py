import csv
import io

import msgspec
import pytest

from deskmate.core.buttons import Button
from deskmate.core.reply import rows, status, tables
from deskmate.core.reply.artifacts import Artifact
from deskmate.core.reply.reply import Reply, configure_url
from deskmate.core.reply.tables import Column

PLAN = rows.plan(["Invoice list", "Refund total", "Summary for Ines"])
COLUMNS = [Column("Name"), Column("Total", numeric=True)]


def states(plan):
    return [row.state for row in plan]


def present(count=7, cell="a", total="12.50", **changes):
    arguments = {"caption": "Open invoices", "kind": "static", "columns": COLUMNS}
    return tables.present(**arguments | {"rows": [[cell, total]] * count} | changes)


@pytest.mark.parametrize(
    "label", ["Working", "thinking…", "Checking things", "Looking into it", "Step 2", " ", "x" * 81]
)
def test_a_generic_or_long_label_is_refused(label):
    assert isinstance(rows.plan(["Refund total", label]), rows.PlanRefused)


def test_rows_open_for_two_to_four_labels():
    assert rows.plan(["Checking order 17"]) == ()
    assert states(rows.plan(["請求書", "Refund total"])) == ["pending"] * 2
    assert rows.plan([]).reason == "Give 1 to 4 labels, not 0."
    assert rows.plan(["Refund total"] * 5).reason == "Give 1 to 4 labels, not 5."


def test_a_row_completes_when_its_last_tool_succeeds():
    one_left = rows.succeeded(rows.started(rows.started(PLAN, 0), 0), 0)
    assert states(one_left) == ["in_progress", "pending", "pending"]
    assert states(rows.succeeded(one_left, 0)) == ["complete", "pending", "pending"]


def test_a_failed_row_recovers_only_by_a_later_try():
    both = rows.started(rows.started(PLAN, 0), 0)
    spoiled = rows.succeeded(rows.failed(both, 0), 0)
    assert spoiled[0].state == "failed"
    assert rows.succeeded(rows.started(spoiled, 0), 0)[0].state == "complete"


@pytest.mark.parametrize("index", [-1, 3])
def test_a_row_that_does_not_exist_moves_nothing(index):
    assert rows.started(PLAN, index) == PLAN


def test_success_is_never_inferred():
    settled = rows.settle_success(rows.succeeded(rows.started(PLAN, 1), 1))
    assert states(settled) == ["not_run", "complete", "not_run"]


def test_a_failure_marks_the_active_row_and_those_after():
    first_done = rows.succeeded(rows.started(PLAN, 0), 0)
    for plan in (first_done, rows.started(first_done, 1)):
        settled = rows.settle_failure(plan)
        assert states(settled) == ["complete", "failed", "not_run"]
        assert settled[2].detail == "Not run: work stopped after the prior milestone failed."


def test_a_stop_leaves_no_row_open():
    assert states(rows.settle_stop(rows.started(PLAN, 0))) == ["failed", "not_run", "not_run"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"count": 1}, "One record"),
        ({"count": 6}, "at least 7 rows"),
        ({"columns": []}, "1 to 20 columns"),
        ({"columns": [Column("c")] * 21}, "1 to 20 columns"),
        ({"columns": [Column("c")]}, "Row 1 has 2 cells"),
        ({"columns": [Column("c" * 81), Column("d")]}, "1 to 80"),
        ({"cell": "x" * 1001}, "1,000 characters"),
        ({"caption": "x" * 201}, "1 to 200"),
        ({"page_size": 0}, "1 to 100"),
        ({"page_size": 101}, "1 to 100"),
        *(({"total": bad}, "numeric") for bad in ("$5", "1,200", None, True, float("nan"))),
    ],
)
def test_a_table_outside_the_limits_is_refused_with_its_reason(changes, reason):
    assert reason in present(**changes).reason


def test_a_large_static_table_is_promoted():
    assert [present(count).kind for count in (99, 100, 200)] == ["static", "explore", "explore"]
    assert present(10, "x" * 1000).kind == "explore"


def test_the_page_size_defaults_to_ten_or_the_row_count():
    assert [present(count).page_size for count in (7, 50)] == [7, 10]


@pytest.mark.parametrize("cell", ["=1+1", " +SUM(A1)", "-2+3", "@cmd", "\t=A1"])
def test_past_the_ceiling_the_data_is_a_csv_with_no_formula(cell):
    file = present(201, cell, -5)
    lines = list(csv.reader(io.StringIO(file.content.decode("utf-8-sig"))))
    assert file.name == "open-invoices.csv"
    assert lines == [["Name", "Total"], *[[f"'{cell.strip()}", "-5"]] * 201]


def test_too_many_characters_are_past_the_ceiling_too():
    assert isinstance(present(20, "x" * 1000), Artifact)


def test_both_copies_of_a_table():
    table = present(12, "a|b")
    copy, trimmed = tables.as_markdown(table, 125)
    assert trimmed
    assert copy.endswith("| a\\|b | 12.50 |\n" * 5 + "\nShowing 5 of 12 rows.")
    assert tables.as_plain_text(table).splitlines()[1] == "Name: a|b | Total: 12.50"


def test_a_status_is_at_most_fifty_characters():
    assert status.connector_read("Gmail", "messages").after == "Reviewing Gmail messages…"
    assert status.fit("x" * 50) == "x" * 50
    assert status.connector_send("x" * 60).during == "Sending with " + "x" * 36 + "…"


@pytest.mark.parametrize(
    ("public", "stored", "root"),
    [
        ("https://a.example/prod/", "https://b.example", "https://a.example/prod"),
        (None, "http://b.example:8000", "http://b.example:8000"),
        (None, None, None),
        ("javascript:alert(1)", "https://b.example", None),
        ("https://[", None, None),
    ],
)
def test_configure_links_only_to_a_web_origin(public, stored, root):
    assert configure_url("a1", public, stored) == (root and f"{root}/admin/agents/a1")


def test_a_reply_survives_the_journal():
    buttons, files = (Button("Retry", "retry", "r1"),), (Artifact("a.bin", b"\xff"),)
    reply = Reply("Done", PLAN, present(), ("Remembered: x",), buttons, files)
    assert msgspec.json.decode(msgspec.json.encode(reply), type=Reply) == reply
