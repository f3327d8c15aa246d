"""The reply as it takes shape during a turn."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from deskmate.core.approvals import Ask
from deskmate.core.buttons import Button
from deskmate.core.reply.artifacts import Artifact
from deskmate.core.reply.reply import Reply
from deskmate.core.reply.rows import Rows

MOST_FILES = 5


class Draft:
    """Safe to share between tools that run side by side."""

    def __init__(self, show: Callable[[Reply], None]) -> None:
        self.reply = Reply()
        self.declined = False
        self.ask: Ask | None = None
        """An approval or a question, which ends the run."""
        self._show = show
        self._lock = threading.RLock()

    def set(self, **parts: Any) -> None:
        """Text and rows are shown at once. The rest waits for the finished reply."""
        with self._lock:
            before, self.reply = self.reply, replace(self.reply, **parts)
            if (self.reply.text, self.reply.rows) != (before.text, before.rows):
                self._show(Reply(self.reply.text, self.reply.rows))

    def move_row(self, move: Callable[[Rows, int], Rows], row: int | None) -> None:
        with self._lock:
            if row is not None:
                self.set(rows=move(self.reply.rows, row - 1))

    def attach(self, file: Artifact) -> bool:
        """False if the reply holds all the files that it can."""
        with self._lock:
            if fits := len(self.reply.files) < MOST_FILES:
                self.set(files=(*self.reply.files, file))
            return fits

    def add_note(self, note: str) -> None:
        with self._lock:
            self.set(notes=(*self.reply.notes, note))

    def add_button(self, button: Button) -> None:
        with self._lock:
            self.set(buttons=(*self.reply.buttons, button))
