"""Skills: named instructions in the SKILL.md format. Only that one file is kept."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from deskmate.core.json_types import Json
from deskmate.core.library import Entry, Shelf
from deskmate.manage import shelves
from deskmate.manage.yaml_file import ConfigError, Document, Problem

LONGEST = 50_000

_LONGEST_FIELDS = {"name": 64, "description": 1_024}
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_FENCE = "---"


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    text: str
    """The whole file, front matter included."""

    @property
    def listing(self) -> Entry:
        return Entry(Shelf.SKILLS, self.name, self.description, len(self.text))


def parse(text: str, source: str = "SKILL.md") -> Skill:
    """Raises ConfigError, which names each fault with its line."""

    def fault(line: int, cause: str) -> ConfigError:
        return ConfigError.in_file(source, cause, line)

    if len(text) > LONGEST:
        raise fault(1, f"A skill holds up to {LONGEST:,} characters, and this has {len(text):,}.")
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff").encode(errors="replace").decode())
    fences = [index for index, line in enumerate(lines) if line.rstrip() == _FENCE]
    if not fences or "".join(lines[: fences[0]]).strip():
        raise fault(1, f"Open the file with a line of {_FENCE}, then its name and description.")
    if len(fences) == 1:
        raise fault(fences[0] + 1, f"The front matter is never closed. End it with {_FENCE}.")
    # Text copied from a web page has no-break spaces, which YAML does not take for spaces.
    front = Document("\n".join(lines[: fences[1]]).replace("\xa0", " "), source)
    fields = front.data if isinstance(front.data, dict) else {}
    if problems := list(_problems(front, fields)):
        raise ConfigError(source, problems)
    if not "".join(lines[fences[1] + 1 :]).strip():
        raise fault(fences[1] + 1, "No instructions follow the front matter.")
    description = " ".join(fields["description"].split())
    return Skill(fields["name"], description, "\n".join(lines).strip() + "\n")


def install(agent_id: str, skill: Skill) -> Entry:
    """Replaces a skill of the same name."""
    return shelves.put(agent_id, skill.listing, skill.text)


def _problems(front: Document, fields: Json) -> Iterator[Problem]:
    """Other keys are left alone: other programs add their own."""
    for key, longest in _LONGEST_FIELDS.items():
        value = fields.get(key)
        if not isinstance(value, str) or not value.strip():
            yield front.problem((key,), f"A skill needs a {key}, as text.")
            continue
        yield from (problem for problem in front.problems if problem.path == key)
        if len(value.strip()) > longest:
            yield front.problem((key,), f"Use at most {longest:,} characters.")
        elif (key,) in front.before_comment:
            yield front.problem((key,), "YAML drops what follows a #. Put the text in quotes.")
        elif key == "name" and not _NAME.fullmatch(value):
            cause = "Use lower-case letters and digits joined by hyphens, such as refund-steps."
            yield front.problem((key,), cause)
