"""Each piece of a reply as Block Kit. Whatever passes through here can notify nobody."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from deskmate.core.buttons import Button
from deskmate.core.conversations import Spot
from deskmate.core.json_types import Json
from deskmate.core.reply.disarm import disarm_plain
from deskmate.core.reply.reply import Author
from deskmate.core.reply.rows import Row, Rows
from deskmate.core.reply.tables import Column, Table
from deskmate.core.text import shortened

PLAN_TITLE = "Plan"

# chat.update refuses `text` somewhere past 3,500.
_FALLBACK_BYTES = 3000
_LONGEST_TEXT = 3000
_MOST_NOTES = 10
# Slack has no status for work that was skipped, and a pending row looks unfinished for ever.
_STATUSES = {"failed": "error", "not_run": "error"}
_LINK = re.compile(r"\[([^\[\]]+)\]\(((?:https?://|mailto:)(?:[^\s()\[\]]|\([^\s()]*\))++)\)")


def inert(text: str) -> str:
    """Text for a mrkdwn field, in which it can form no mention and no labelled link."""
    return html.escape(disarm_plain(text), quote=False)


def link(url: str, label: str) -> str:
    return f"<{quote(url, safe=':/?=%#@[]+,;~')}|{inert(label)}>"


def fallback(text: str) -> str:
    """A message's `text`, which notifications and screen readers use."""
    escaped = inert(text.strip()).encode("utf-8", "replace")
    if len(escaped) <= _FALLBACK_BYTES:
        return escaped.decode()
    start = escaped[: _FALLBACK_BYTES - 3].decode(errors="ignore")
    return re.sub(r"&\w*\Z", "", start) + "…"


def markdown(disarmed: str) -> Json:
    return {"type": "markdown", "text": disarmed}


def plain_sections(text: str) -> Iterator[Json]:
    text = disarm_plain(text)
    for start in range(0, len(text), _LONGEST_TEXT):
        yield {"type": "section", "text": _plain(text[start : start + _LONGEST_TEXT])}


def mrkdwn_section(text: str) -> Json:
    return {"type": "section", "text": _mrkdwn(text)}


def plan(rows: Rows) -> Json:
    tasks = [
        {"task_id": f"row-{index}", **_task(row)}
        | ({"details": _rich_text([_run(row.detail)])} if row.detail else {})
        for index, row in enumerate(rows)
    ]
    return {"type": "plan", "title": PLAN_TITLE, "tasks": tasks}


def task_chunks(rows: Rows, sent: Rows) -> Iterator[Json]:
    """A stream's chunks for the rows that changed. Slack appends details, so each goes once."""
    for index, row in enumerate(rows):
        before = sent[index] if index < len(sent) else None
        details = {"details": row.detail} if row.detail and not (before and before.detail) else {}
        if not before or _task(before) != _task(row) or details:
            yield {"type": "task_update", "id": f"row-{index}", **_task(row), **details}


def rows_as_text(rows: Rows) -> str:
    return "\n".join(f"{row.label}: {row.detail or row.state.replace('_', ' ')}" for row in rows)


def table(data: Table) -> list[Json]:
    rows = [[_text_cell(name) for name in data.header]]
    rows += [list(map(_cell, data.columns, row)) for row in data.rows]
    if data.kind == "explore":
        caption = disarm_plain(data.caption)
        return [
            {"type": "data_table", "caption": caption, "rows": rows, "page_size": data.page_size}
        ]
    settings = [
        {"align": "right" if column.numeric else "left", "is_wrapped": not column.numeric}
        for column in data.columns
    ]
    return [
        *plain_sections(data.caption),
        {"type": "table", "rows": rows, "column_settings": settings},
    ]


def notes(lines: Iterable[str]) -> list[Json]:
    texts = [shortened(disarm_plain(line), _LONGEST_TEXT) for line in lines if line.strip()]
    if len(texts) > _MOST_NOTES:
        texts[_MOST_NOTES - 1 :] = [shortened("\n".join(texts[_MOST_NOTES - 1 :]), _LONGEST_TEXT)]
    # A block each, because Slack sets the elements of one block side by side.
    return [{"type": "context", "elements": [_plain(text)]} for text in texts]


def actions(buttons: Iterable[Button]) -> list[Json]:
    elements = [
        {
            "type": "button",
            "text": _plain(shortened(disarm_plain(button.label), 75)),
            # Slack wants each id once in a block, so repeats are numbered.
            "action_id": f"{button.action_id}#{index}" if index else button.action_id,
            "value": button.value,
        }
        | ({"style": button.style} if button.style else {})
        for index, button in enumerate(buttons)
    ]
    return [{"type": "actions", "elements": elements}] if elements else []


def thumbs(buttons: Sequence[Button]) -> list[Json]:
    if not buttons:
        return []
    up, down = ({"text": _plain(each.label), "value": each.value} for each in buttons)
    element: Json = {"type": "feedback_buttons", "action_id": buttons[0].action_id}
    element |= {"positive_button": up, "negative_button": down}
    return [{"type": "context_actions", "elements": [element]}]


def footer(author: Author, block_id: str) -> Json:
    configure = link(author.configure_url, "Configure") if author.configure_url else "Configure"
    line = " | ".join(filter(None, (inert(author.name), inert(author.model), configure)))
    return {"type": "context", "block_id": block_id, "elements": [_mrkdwn(line)]}


def _task(row: Row) -> Json:
    return {"title": disarm_plain(row.label), "status": _STATUSES.get(row.state, row.state)}


def _cell(column: Column, text: str) -> Json:
    if column.numeric:
        value = int(text) if text.lstrip("+-").isdigit() else float(text)
        return {"type": "raw_number", "value": value, "text": text}
    runs, position = [], 0
    for match in _LINK.finditer(text):
        runs += [_run(text[position : match.start()]), _run(match[1], type="link", url=match[2])]
        position = match.end()
    if not runs:
        return _text_cell(text)
    return _rich_text([run for run in (*runs, _run(text[position:])) if run["text"]])


def _text_cell(text: str) -> Json:
    # Slack refuses an empty cell.
    return {"type": "raw_text", "text": disarm_plain(text) or "–"}


def _run(text: str, **fields: str) -> Json:
    return {"type": "text", "text": disarm_plain(text), **fields}


def _rich_text(runs: list[Json]) -> Json:
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": runs}]}


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}


def _mrkdwn(text: str) -> Json:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def permalink(spot: Spot) -> str:
    """Built here, because asking Slack would cost a call for every link."""
    return f"https://slack.com/archives/{spot.channel}/p{spot.root.replace('.', '')}"
