"""What the commands print. Text is never read as markup and cannot steer the terminal."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NoReturn

import typer

FAILED = 1
BAD_INPUT = 2

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_RAW_IN_JSON = re.compile(r"[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_CHANGE_COLOURS = {"+": "green", "-": "red", "~": "yellow"}


def say(text: str, colour: str | None = None, *, err: bool = False) -> None:
    typer.secho(_harmless(text), fg=colour, err=err)


def show_change(line: str) -> None:
    say(line, _CHANGE_COLOURS[line.lstrip()[0]])


def show_json(value: object) -> None:
    import msgspec

    # Not escaped as surrogate pairs, which `apply` could not read back as YAML.
    text = json.dumps(msgspec.to_builtins(value), indent=2, ensure_ascii=False)
    typer.echo(_RAW_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode())


def show_table(
    rows: Sequence[Mapping[str, object]], columns: Sequence[str] = (), *, if_empty: str = ""
) -> None:
    """One line to a row however narrow the terminal, so that it can be searched and cut.

    With no `columns`, all are shown. A float is shown as dollars, and a list as its length.
    """
    if not rows:
        say(if_empty)
        return
    columns = columns or list(rows[0])
    lines = [[name.upper() for name in columns]]
    lines += [[_cell(row[name]) for name in columns] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say("  ".join(map(str.ljust, line, widths)).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"${value:,.2f}"
    if isinstance(value, list):
        return str(len(value))
    return "-" if value is None else str(value)


def warn(text: str) -> None:
    say(f"Warning: {text}", "yellow", err=True)


def fail(cause: str, code: int = FAILED) -> NoReturn:
    say(f"Error: {cause}", "red", err=True)
    raise typer.Exit(code)


@contextmanager
def progress(first_step: str) -> Iterator[Callable[[str], None]]:
    """A spinner with the current step, on a terminal only."""
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(first_step) as status:
        yield lambda step: status.update(Text(_harmless(step)))


def _harmless(text: str) -> str:
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)
