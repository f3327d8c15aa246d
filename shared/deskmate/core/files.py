"""Attached files: what is kept of one, the limits on reading it, and what reading comes to."""

from dataclasses import dataclass
from enum import Enum

from deskmate.core.json_types import Json

MIB = 1024 * 1024
FILE_BYTES = 8 * MIB
TURN_BYTES = 12 * MIB
FILE_PAGES = 100
FILE_CHARACTERS = 32_000
TURN_CHARACTERS = 48_000

_PICTURE_TYPES = ("image/gif", "image/jpeg", "image/png", "image/webp")
_PICTURE_SUFFIXES = (".gif", ".jpeg", ".jpg", ".png", ".webp")


class Problem(Enum):
    """Why a file was not read. The values are stored."""

    TOO_MANY = "too_many"
    TOO_BIG = "too_big"
    TOTAL_TOO_BIG = "total_too_big"
    TOO_MANY_PAGES = "too_many_pages"
    TOO_LONG = "too_long"
    TOTAL_TOO_LONG = "total_too_long"
    EXPANDS = "expands"
    ENCRYPTED = "encrypted"
    CORRUPT = "corrupt"
    EMPTY = "empty"
    UNSUPPORTED = "unsupported"
    NOT_UTF8 = "not_utf8"
    NOT_CONVERTED = "not_converted"
    NO_ACCESS = "no_access"
    EXTERNAL = "external"
    DELETED = "deleted"
    HIDDEN = "hidden"
    UNAVAILABLE = "unavailable"


@dataclass(frozen=True)
class FileRef:
    """What is stored in place of a file. All but the id is a claim, checked when it is read."""

    id: str
    name: str
    media_type: str = ""
    size: int = 0
    url: str = ""
    """Empty when Slack has yet to be asked about the file."""
    pdf_url: str = ""
    """Slack's conversion of a document, a deck or a sheet."""
    problem: Problem | None = None
    """Set when Slack has already said that there is nothing to download."""

    @property
    def is_picture(self) -> bool:
        return self.media_type in _PICTURE_TYPES or self.name.lower().endswith(_PICTURE_SUFFIXES)


@dataclass(frozen=True)
class Read:
    file: FileRef
    blocks: list[Json]
    """Content blocks for the model, the same each time the file is read."""


@dataclass(frozen=True)
class Unread:
    file: FileRef
    problem: Problem
    next_action: str
    """One sentence of plain text. It holds the file's name, so escape it like any person's text."""


Reading = Read | Unread

_NEXT_ACTIONS = {
    Problem.TOO_MANY: "is past the limit on files ({max_files} at a time), so send it in a "
    "separate message",
    Problem.TOO_BIG: f"is larger than {FILE_BYTES // MIB} MiB, so send a smaller copy or just the "
    "part that matters",
    Problem.TOTAL_TOO_BIG: f"takes these files past {TURN_BYTES // MIB} MiB in total, so send it "
    "in a separate message",
    Problem.TOO_MANY_PAGES: f"has more than {FILE_PAGES} pages, so send just the pages that matter",
    Problem.TOO_LONG: f"has more than {FILE_CHARACTERS:,} characters, so split it or send just "
    "the part that matters",
    Problem.TOTAL_TOO_LONG: f"takes these files past {TURN_CHARACTERS:,} characters in total, so "
    "send it in a separate message",
    Problem.EXPANDS: "is too large or complex once opened, so send a simpler or lower-resolution "
    "copy",
    Problem.ENCRYPTED: "is encrypted, so send a copy that opens without a password",
    Problem.CORRUPT: "is damaged and would not open, so export it again and send the new copy",
    Problem.EMPTY: "is empty, so check that it was saved and send it again",
    Problem.UNSUPPORTED: "is in an unsupported format, so send it as a PDF, as UTF-8 text or as a "
    "PNG, JPEG, GIF or WebP picture",
    Problem.NOT_UTF8: "is not UTF-8 text (it uses another encoding or holds binary data), so "
    "save it as UTF-8 and send it again",
    Problem.NOT_CONVERTED: "has not been converted by Slack yet, so ask again in a minute or "
    "export it as a PDF and send that",
    Problem.NO_ACCESS: "could not be downloaded because Slack refused access, so ask an admin to "
    "reconnect Deskmate to Slack with the files:read permission, then send it again",
    Problem.EXTERNAL: "is stored outside Slack, so download it and upload the file itself",
    Problem.DELETED: "has been deleted from Slack, so upload it again",
    Problem.HIDDEN: "is not visible to Deskmate in Slack, so upload a new copy here",
    Problem.UNAVAILABLE: "could not be fetched just now, so send it again in a moment",
}


def unread(file: FileRef, problem: Problem, max_files: int) -> Unread:
    """A refusal that names the file and says what to do about it."""
    advice = _NEXT_ACTIONS[problem].format(max_files=max_files)
    return Unread(file, problem, f"“{file.name}” {advice}.")


@dataclass(frozen=True)
class Content:
    """A file, ready for the model."""

    block: Json
    characters: int = 0


@dataclass(frozen=True)
class Budget:
    """What one turn may still read. Only a file that is read spends any of it."""

    size: int = TURN_BYTES
    characters: int = TURN_CHARACTERS

    @property
    def largest_file(self) -> int:
        return min(self.size, FILE_BYTES)

    def spend(self, size: int, content: Content | Problem) -> "Budget | Problem":
        """What is left after a file of which `size` bytes arrived, or why it is refused."""
        # Size is judged first, and by the limit that is met first, so the verdict is the same
        # wherever past that limit the download was cut off.
        if size > self.largest_file:
            return Problem.TOO_BIG if self.size >= FILE_BYTES else Problem.TOTAL_TOO_BIG
        if isinstance(content, Problem):
            return content
        if content.characters > self.characters:
            return Problem.TOTAL_TOO_LONG
        return Budget(self.size - size, self.characters - content.characters)
