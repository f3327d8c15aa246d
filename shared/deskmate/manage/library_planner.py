"""The part of a plan that concerns skills and documents. Nothing here writes."""

from collections.abc import Iterator
from pathlib import Path

from deskmate.core.files import FILE_BYTES
from deskmate.core.library import Entry, Shelf
from deskmate.manage import documents, shelves, skills
from deskmate.manage.changes import ShelfChange
from deskmate.manage.errors import ManageError
from deskmate.manage.findings import Findings
from deskmate.manage.schema import AgentEntry, DocumentEntry, SkillEntry
from deskmate.manage.yaml_file import Where
from deskmate.store import library

_SKILL_FILE = "SKILL.md"


class LibraryPlanner:
    def __init__(self, findings: Findings) -> None:
        self._folder = findings.config.folder
        self._findings = findings
        self._read: dict[SkillEntry, tuple[Entry, str]] = {}
        """A PDF that many Agents share is read once."""

    def changes(self, agent_id: str, entry: AgentEntry, where: Where) -> Iterator[ShelfChange]:
        """Removals come first, so that a full shelf has room."""
        for shelf in Shelf:
            if (key := f"{shelf}s") not in entry.model_fields_set:
                continue
            wanted = self._wanted(getattr(entry, key) or [], (*where, key))
            names = [each.name for each in shelves.list_all(shelf, agent_id)]
            stored = library.texts(agent_id, shelf, names)
            yield from (ShelfChange(shelf, name, True) for name in names if name not in wanted)
            for name, (listing, text) in wanted.items():
                if stored.get(name) != text:
                    yield ShelfChange(shelf, name, name in stored, (listing, text))

    def _wanted(self, listed: list[SkillEntry], where: Where) -> dict[str, tuple[Entry, str]]:
        wanted: dict[str, tuple[Entry, str]] = {}
        for index, each in enumerate(listed):
            try:
                listing, text = self._read[each] = self._read.get(each) or self._load(each)
            except ManageError as error:
                self._findings.refuse((*where, index), " ".join(str(error).splitlines()))
                continue
            if listing.name in wanted:
                self._findings.refuse((*where, index), f'"{listing.name}" is listed twice.')
            wanted[listing.name] = listing, text
        return wanted

    def _load(self, entry: SkillEntry) -> tuple[Entry, str]:
        if (entry.path is None) == (entry.text is None):
            raise ManageError("Give exactly one of path and text.")
        data = (entry.text or "").encode() if entry.path is None else self._bytes(entry.path)
        if isinstance(entry, DocumentEntry):
            name = entry.name or Path(entry.path or "").name
            text = documents.text_of(name, data)
            return documents.listing(name, text), text
        try:
            skill = skills.parse(data.decode(), entry.path or "text")
        except UnicodeDecodeError:
            raise ManageError(f"{entry.path} is not UTF-8 text. Save it as UTF-8.") from None
        return skill.listing, skill.text

    def _bytes(self, written: str) -> bytes:
        if self._folder is None:
            raise ManageError("This configuration is not in a file, so give the text itself.")
        try:
            path = self._folder / written
            path = path / _SKILL_FILE if path.is_dir() else path
            if not path.is_file():
                raise ManageError(f"There is no file {path}.")
            if path.stat().st_size > FILE_BYTES:
                raise ManageError(f"{path} is larger than {FILE_BYTES >> 20} MiB.")
            return path.read_bytes()
        except OSError as error:
            raise ManageError(f"{written} cannot be read: {error.strerror}.") from None
