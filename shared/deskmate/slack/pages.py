"""Laying a reply out as pages, one for each Slack message.

1. Task rows come first. The table, notes and buttons follow the text, and the footer is last.
2. Files get a page of their own, because attaching them needs unfurling and no model text may
   be unfurled.
3. Each time Slack refuses a page the layout concedes one step: the table moves to its own page,
   then becomes Markdown; text is split smaller, and at last is sent plain. Files give way to a
   note.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from deskmate.core.json_types import Json
from deskmate.core.reply import tables
from deskmate.core.reply.disarm import disarm
from deskmate.core.reply.parts import Part, Room, Splitter
from deskmate.core.reply.reply import Reply
from deskmate.core.reply.rows import Rows
from deskmate.slack import blocks

STREAM_ROOM = Room(9_000, in_bytes=True)

_MESSAGE_ROOM = Room(11_800)
_SMALLEST_SIZE = 1_000
_MOST_BLOCKS = 48
_TABLE_COPY_SIZE = 8_000


@dataclass(frozen=True)
class Page:
    text: str = ""
    """Disarmed Markdown."""
    rows: Rows = ()
    ending: tuple[Json, ...] = ()
    """The blocks after the text."""
    summary: str = ""
    """What the ending says, for the fallback text."""
    has_table: bool = False
    attachments: str = ""
    """Links to the files that this page attaches."""
    plain: bool = False

    @cached_property
    def content(self) -> Json:
        """The page as arguments for chat.postMessage and chat.update."""
        rows = blocks.rows_as_text(self.rows)
        if self.plain:
            body = [*blocks.plain_sections(rows), *blocks.plain_sections(self.text)]
        else:
            body = [blocks.plan(self.rows)] if self.rows else []
            body += [blocks.markdown(self.text.rstrip())] if self.text else []
        words = f"{self.text.rstrip()}\n\n{self.summary}".strip() or rows
        return {"text": self.attachments or blocks.fallback(words), "blocks": [*body, *self.ending]}

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.content).encode()).hexdigest()[:16]


class Layout:
    """One turn's pages. It remembers what Slack has refused, and reuses pages that are full."""

    def __init__(self, footer: Json) -> None:
        self._splitter = Splitter(_MESSAGE_ROOM)
        self._footer = footer
        self._table: Literal["with_text", "alone", "markdown"] = "with_text"
        self._plain = False
        self._files_refused = False
        self._pages: dict[Part, Page] = {}

    def limit(self, room: Room) -> None:
        """Never use more room than this."""
        if room.size < self._splitter.room.size:
            self._splitter.resize(room, keep=0)

    def draft(self, reply: Reply) -> list[Page]:
        """The pages for the rows and the text alone."""
        parts = self._splitter.split(reply.text)
        self._pages = {
            part: self._pages.get(part) or Page(disarm(part.text), plain=self._plain)
            for part in parts
        }
        pages = [self._pages[part] for part in parts if part.body.strip()]
        if reply.rows:
            pages[:1] = [replace(pages[0] if pages else Page(plain=self._plain), rows=reply.rows)]
        return pages

    def with_table_copy(self, reply: Reply) -> Reply:
        """The reply with a refused table as Markdown, and as a file if that leaves rows out."""
        if not reply.table or self._table != "markdown":
            return reply
        copy, trimmed = tables.as_markdown(reply.table, _TABLE_COPY_SIZE)
        files = (*reply.files, tables.as_csv(reply.table)) if trimmed else reply.files
        return replace(reply, text=f"{reply.text}\n\n{copy}".lstrip(), table=None, files=files)

    def final(self, reply: Reply, permalinks: Mapping[str, str]) -> list[Page]:
        """Every page. `permalinks` gives each uploaded file's name by its address."""
        if permalinks and self._files_refused:
            note = f"Slack would not attach {', '.join(permalinks.values())} here."
            reply, permalinks = replace(reply, notes=(*reply.notes, note)), {}
        pages = self.draft(reply)
        ending = [*blocks.notes(reply.notes), *blocks.actions(reply.buttons)]
        summary = "\n".join(reply.notes or (button.label for button in reply.buttons))
        if reply.table:
            ending[:0] = blocks.table(reply.table)
            summary = tables.as_plain_text(reply.table)
        if ending:
            crowded = len(ending) + self._splitter.room.blocks >= _MOST_BLOCKS
            apart = crowded or (reply.table and self._table == "alone")
            last = Page() if apart or not pages else pages.pop()
            has_table = reply.table is not None
            pages.append(replace(last, ending=tuple(ending), summary=summary, has_table=has_table))
        if permalinks:
            links = [blocks.link(url, name) for url, name in permalinks.items()]
            sections = tuple(map(blocks.mrkdwn_section, links))
            pages.append(Page(ending=sections, attachments="\n".join(links)))
        if pages:
            last_words = (*blocks.thumbs(reply.thumbs), self._footer)
            pages[-1] = replace(pages[-1], ending=(*pages[-1].ending, *last_words))
        return pages

    def concede(self, index: int, page: Page) -> bool:
        """Give way on a page that Slack refused. False when there is nothing left to give."""
        room = self._splitter.room
        size = min(room.weigh(page.text), room.size)
        if page.attachments:
            self._files_refused = True
        elif page.has_table:
            self._table = "alone" if page.text or page.rows else "markdown"
        elif size > _SMALLEST_SIZE:
            smaller = replace(room, size=size * 2 // 3, blocks=max(room.blocks * 2 // 3, 8))
            self._splitter.resize(smaller, keep=index)
        elif not self._plain:
            self._plain, self._pages = True, {}
        else:
            return False
        return True
