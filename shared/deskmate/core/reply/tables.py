"""Native tables, and their copies for places that cannot draw one.

1. A request outside the limits is refused with its reason, never trimmed.
2. Past 200 rows or 20,000 characters the data becomes a CSV file, in which no cell is a formula.
3. A static table of more than 100 lines or 10,000 characters is promoted to an explorable one.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from typing import Literal

from deskmate.core.reply.artifacts import Artifact

Kind = Literal["static", "explore"]
Cells = tuple[str, ...]

FEWEST_ROWS = 7
MOST_ROWS = 200
MOST_COLUMNS = 20
MOST_CHARACTERS = 20_000
_STATIC_LINES = 100
_STATIC_CHARACTERS = 10_000
_CELL_START = re.compile(r'((?:^|(?<=[,;\t\r\n]))[ "]*+)([^,;\t\r\n"]+)')
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,30}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")


@dataclass(frozen=True)
class Column:
    name: str
    numeric: bool = False


@dataclass(frozen=True)
class Table:
    caption: str
    kind: Kind
    columns: tuple[Column, ...]
    rows: tuple[Cells, ...]
    """Numbers too are kept as written, so that 12.50 shows as 12.50."""
    page_size: int

    @property
    def header(self) -> Cells:
        return tuple(column.name for column in self.columns)


@dataclass(frozen=True)
class TableRefused:
    reason: str


def present(
    caption: str,
    kind: Kind,
    columns: Sequence[Column],
    rows: Sequence[Sequence[str | float | None]],
    page_size: int | None = None,
) -> Table | Artifact | TableRefused:
    """What a call to present_table comes to."""
    cells = tuple(tuple("" if cell is None else str(cell).strip() for cell in row) for row in rows)
    page_size = min(10, len(cells)) if page_size is None else page_size
    table = Table(caption.strip(), kind, tuple(columns), cells, page_size)
    if reason := next(chain(_shape_faults(table), _cell_faults(table)), None):
        return TableRefused(reason)
    characters = sum(map(len, chain(table.header, *cells)))
    if len(cells) > MOST_ROWS or characters > MOST_CHARACTERS:
        return as_csv(table)
    if len(cells) + 1 > _STATIC_LINES or characters > _STATIC_CHARACTERS:
        return replace(table, kind="explore")
    return table


def as_csv(table: Table) -> Artifact:
    file = io.StringIO()
    csv.writer(file).writerows(map(_no_formula, row) for row in (table.header, *table.rows))
    name = "-".join(re.findall(r"\w+", table.caption.lower()))[:60] or "table"
    # Without the byte order mark, Excel misreads everything outside ASCII.
    return Artifact(f"{name}.csv", file.getvalue().encode("utf-8-sig", "replace"))


def defused_csv(name: str, text: str) -> str:
    """A file that a model wrote, with no formula left in it if a spreadsheet would open it."""
    if not name.lower().endswith((".csv", ".tsv")):
        return text
    # Spreadsheets disagree on the separator and forgive bad quoting, so no parser's view of the
    # cells is safe: whatever follows any separator is treated as the start of one.
    return _CELL_START.sub(lambda cell: cell[1] + _no_formula(cell[2]), text)


def as_markdown(table: Table, size: int) -> tuple[str, bool]:
    """A Markdown copy of about `size` characters at most, and whether rows were left out."""
    rule = tuple("---:" if column.numeric else "---" for column in table.columns)
    lines = [_markdown_row(row) for row in (table.header, rule, *table.rows)]
    fitting = sum(total <= size for total in accumulate(map(len, lines)))
    shown = max(fitting - 2, 0)
    copy = f"{table.caption}\n\n{''.join(lines[: shown + 2])}"
    if shown == len(table.rows):
        return copy, False
    return f"{copy}\nShowing {shown} of {len(table.rows)} rows.", True


def as_plain_text(table: Table) -> str:
    """A copy that labels every cell with its column."""
    lines = (
        " | ".join(f"{name}: {cell}" for name, cell in zip(table.header, row, strict=True))
        for row in table.rows
    )
    return "\n".join((table.caption, *lines))


def _shape_faults(table: Table) -> Iterator[str]:
    if len(table.rows) == 1:
        yield "One record reads better as a sentence or bullets."
    if len(table.rows) < FEWEST_ROWS:
        yield f"A native table needs at least {FEWEST_ROWS} rows. Write a Markdown table instead."
    if not 1 <= len(table.columns) <= MOST_COLUMNS:
        yield f"A table has 1 to {MOST_COLUMNS} columns, not {len(table.columns)}."
    if not 1 <= len(table.caption) <= 200:
        yield "The caption must have 1 to 200 characters."
    if not all(name.strip() and len(name) <= 80 for name in table.header):
        yield "Each column name must have 1 to 80 characters."
    if not 1 <= table.page_size <= 100:
        yield "The page size must be 1 to 100."


def _cell_faults(table: Table) -> Iterator[str]:
    for number, row in enumerate(table.rows, 1):
        if len(row) != len(table.columns):
            yield f"Row {number} has {len(row)} cells, but there are {len(table.columns)} columns."
        for column, cell in zip(table.columns, row, strict=False):
            if len(cell) > 1000:
                yield f'Row {number} has more than 1,000 characters in "{column.name}".'
            if column.numeric and not _NUMBER.fullmatch(cell):
                yield f'"{column.name}" is numeric, but row {number} holds no plain number there.'


def _no_formula(cell: str) -> str:
    starts_formula = cell.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{cell}" if starts_formula and not _NUMBER.fullmatch(cell) else cell


def _markdown_row(cells: Cells) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |\n"
