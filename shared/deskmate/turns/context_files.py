"""Files in a context. Only a reference is stored, and the file is read again for each turn."""

from collections.abc import Mapping, Sequence

import msgspec

from deskmate.core import prompt
from deskmate.core.file_blocks import text_block
from deskmate.core.files import FileRef, Read, Reading
from deskmate.core.json_types import Json

_REFERENCE = "file_reference"


def reference(file: FileRef) -> Json:
    return {"type": _REFERENCE, "file": msgspec.to_builtins(file)}


def referenced(messages: Sequence[Json]) -> list[FileRef]:
    """Newest first."""
    blocks = (b for m in reversed(messages) for b in m["content"] if b["type"] == _REFERENCE)
    return list({b["file"]["id"]: msgspec.convert(b["file"], FileRef) for b in blocks}.values())


def expanded(messages: Sequence[Json], files: Mapping[str, Reading]) -> list[Json]:
    """The messages as the model takes them, with each file where it first appears."""
    given: set[str] = set()

    def expand(block: Json) -> list[Json]:
        if block["type"] != _REFERENCE:
            return [block]
        file_id, name = block["file"]["id"], block["file"]["name"]
        reading = files.get(file_id)
        if not isinstance(reading, Read):
            return [text_block(prompt.note_about(name, "This file is not available now:"))]
        if file_id in given:
            return [text_block(prompt.note_about(name, "This file was shown earlier:"))]
        given.add(file_id)
        return reading.blocks

    return [{**m, "content": [b for each in m["content"] for b in expand(each)]} for m in messages]
