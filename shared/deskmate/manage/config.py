"""Reading the configuration file, and finding all that is wrong with it before Slack is asked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from deskmate.manage.connection_schema import AccessEntry, ConnectionEntry, OAuthEntry
from deskmate.manage.errors import did_you_mean
from deskmate.manage.forms import Section, plain_handle
from deskmate.manage.schedule_schema import ScheduleEntry
from deskmate.manage.schema import (
    AgentEntry,
    CapsEntry,
    ConfigFile,
    DocumentEntry,
    SettingsEntry,
    SkillEntry,
)
from deskmate.manage.validation import cause_of
from deskmate.manage.yaml_file import QUOTE_CHANNELS, ConfigError, Document, Problem, Where

__all__ = ["Config", "ConfigError", "load", "parse"]

MOST_BYTES = 4 * 1024 * 1024

_TOO_LARGE = "The file is larger than 4 MiB. Split it, and apply each part."
_PROSE_KEYS = ("name", "description", "instructions", "prompt", "text")
_COMMENTED_KEY = re.compile(r"( +)#([\w-]+):")
_SECTIONS: dict[str, type[Section]] = {
    "": ConfigFile,
    "agents": AgentEntry,
    "connections": ConnectionEntry,
    "oauth": OAuthEntry,
    "repositories": AccessEntry,
    "skills": SkillEntry,
    "documents": DocumentEntry,
    "schedules": ScheduleEntry,
    "caps": CapsEntry,
}


@dataclass(frozen=True)
class Config:
    file: ConfigFile
    document: Document
    """For locating the problems that only Slack or the store can show."""
    folder: Path | None = None
    """What its paths are relative to."""


def load(path: Path) -> Config:
    try:
        with path.open("rb") as stream:
            raw = stream.read(MOST_BYTES + 1)
        if len(raw) > MOST_BYTES:
            raise ConfigError.in_file(str(path), _TOO_LARGE)
        return replace(parse(raw.decode("utf-8-sig"), str(path)), folder=path.parent)
    except OSError as error:
        raise ConfigError.in_file(str(path), f"Cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        # The offset is into the error's own bytes, which have lost any byte order mark.
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = "Not UTF-8 text. Save the file as UTF-8."
        raise ConfigError.in_file(str(path), cause, line) from None


def parse(text: str, source: str) -> Config:
    """Raises ConfigError with every problem found."""
    if len(text) > MOST_BYTES:
        raise ConfigError.in_file(source, _TOO_LARGE)
    document = Document(text, source)
    if document.data is None:
        raise ConfigError.in_file(source, "The file is empty. Start with `agents:` or `settings:`.")
    problems = [*document.problems, *_lost_to_comments(document), *_repeated_handles(document)]
    try:
        file = ConfigFile.model_validate(document.data)
    except ValidationError as invalid:
        explained = {problem.path for problem in document.problems}
        found = (_problem(document, error) for error in invalid.errors(include_url=False))
        problems += [problem for problem in found if problem.path not in explained]
        raise ConfigError(source, problems) from None
    if problems:
        raise ConfigError(source, problems)
    return Config(file, document)


def _problem(document: Document, error: ErrorDetails) -> Problem:
    where = tuple(part for part in error["loc"] if part != "[key]")
    if error["type"] == "extra_forbidden":
        return document.problem(where, _unknown_key(where))
    return document.problem(where, cause_of(error))


def _unknown_key(where: Where) -> str:
    key = str(where[-1])[:80]
    within = next((part for part in reversed(where[:-1]) if isinstance(part, str)), "")
    section = _SECTIONS[within] if where[0] in ("agents", "caps") or not within else SettingsEntry
    if key in SettingsEntry.model_fields:
        return "This is a setting. Put it under settings, chat_types, channels or people."
    known = section.model_fields
    return "Unknown key." + (did_you_mean(key, known) or f" Known keys: {', '.join(known)}.")


def _repeated_handles(document: Document) -> Iterator[Problem]:
    entries = document.data.get("agents") if isinstance(document.data, dict) else None
    first: dict[str, Where] = {}
    for index, entry in enumerate(entries if isinstance(entries, list) else []):
        if isinstance(entry, dict) and isinstance(handle := entry.get("handle"), str):
            where = ("agents", index, "handle")
            if (earlier := first.setdefault(plain_handle(handle), where)) != where:
                line, _ = document.place(earlier)
                yield document.problem(where, f"This handle is already used on line {line}.")


def _lost_to_comments(document: Document) -> Iterator[Problem]:
    """Channel names that YAML would drop without a word."""
    for where in document.before_comment:
        if where and where[-1] in _PROSE_KEYS:
            cause = "YAML would drop the text from the # on, as a comment. Put it all in quotes."
            yield document.problem(where, cause)
    in_channels = False
    for number, line in enumerate(document.lines, start=1):
        if line[:1].isalpha():
            in_channels = line.startswith("channels:")
        match = _COMMENTED_KEY.match(line) if in_channels else None
        if match and match[2].islower() and match[2] not in SettingsEntry.model_fields:
            yield Problem(number, match.end(1) + 1, f"channels.#{match[2]}", QUOTE_CHANNELS)
