"""A YAML file as plain data that remembers where each value was written.

Every scalar but `null` stays text, and the schema gives it its type. So `reply_to: off`,
`name: No` and `handle: 007` mean what they say, whatever YAML 1.1 makes of them.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import yaml

from deskmate.manage.errors import ManageError

Where = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

QUOTE_CHANNELS = 'YAML reads an unquoted # as the start of a comment: write "#name" in quotes.'

_DEEPEST = 20
_MOST_VALUES = 200_000
_CHARACTERS_PER_VALUE = 100
_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
_TIGHT_COMMENT = re.compile(r"[ \t]*#\w")
_COMMENT_IN_BRACKETS = re.compile(r"""\[(?:"[^"]*+"|'[^']*+'|[^]"'#])*+#\w""")
_NO_BREAK_SPACE = re.compile(r"^[ -]*(\w+:)?\xa0")
_RETYPE_SPACE = "A no-break space, as copied from a web page, is not a space in YAML: retype it."
_HINTED_CHARACTERS = 500
_SYNTAX_HINTS = {
    _NO_BREAK_SPACE: _RETYPE_SPACE,
    re.compile(r"^```"): "Remove the Markdown fence around the file.",
    re.compile(r"^ *\t"): "Indent with spaces, not tabs.",
    re.compile(r"[,{] *#\w"): QUOTE_CHANNELS,
    re.compile(r"(^|[\[,:-]) *@"): 'A value cannot start with @: write support or "@support".',
    re.compile(r"\w: [^\"'{\[].*: "): 'Put text that contains ": " in quotes.',
}


@dataclass(frozen=True, order=True)
class Problem:
    line: int
    column: int
    path: str
    cause: str


class ConfigError(ManageError):
    """Everything that is wrong with a configuration file, one problem to a line."""

    def __init__(self, source: str, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        super().__init__(
            "\n".join(f"{source}:{p.line}:{p.column}: {p.path}: {p.cause}" for p in self.problems)
        )

    @classmethod
    def in_file(cls, source: str, cause: str, line: int = 1, column: int = 1) -> Self:
        """A problem that belongs to no key."""
        return cls(source, [Problem(line, column, "file", cause)])


class Document:
    """Raises ConfigError if the text is not YAML. Lesser problems collect in `problems`."""

    def __init__(self, text: str, source: str) -> None:
        self.source = source
        self.lines = re.split("\r\n|[\r\n\x85\u2028\u2029]", text.removeprefix("\ufeff"))
        self.problems: list[Problem] = []
        self.before_comment: list[Where] = []
        """Unquoted values that a `#word` follows on the same line."""
        self._places: dict[Where, tuple[int, int]] = {(): (1, 1)}
        self._budget = _MOST_VALUES
        root = self._compose(text)
        self.data = self._value(root, ()) if root else None

    def place(self, where: Where) -> tuple[int, int]:
        """The line and column of a value, or of the nearest one around it."""
        while where not in self._places:
            where = where[:-1]
        return self._places[where]

    def problem(self, where: Where, cause: str) -> Problem:
        path = "".join(f"[{p}]" if isinstance(p, int) else f".{p[:80]}" for p in where)
        line, column = self.place(where)
        # The next line too, since a key's value may begin there.
        near = self.lines[line - 1 : line + 1]
        if any(_NO_BREAK_SPACE.match(each, 0, _HINTED_CHARACTERS) for each in near):
            cause = f"{cause} {_RETYPE_SPACE}"
        return Problem(line, column, path.removeprefix(".") or "file", cause)

    def _compose(self, text: str) -> yaml.Node | None:
        try:
            self._scan(text)
            root: yaml.Node | None = yaml.compose(text, yaml.CSafeLoader)
        except yaml.MarkedYAMLError as error:
            self._refuse(_position(error.problem_mark), self._explain(error))
        except yaml.reader.ReaderError as error:
            line = text.encode()[: error.position].count(b"\n") + 1
            self._refuse((line, 1), f"The control character U+{error.character:04X} is not text.")
        return root

    def _scan(self, text: str) -> None:
        """Stop at what the composer would choke on, or report far from its cause."""
        depth = 0
        for count, event in enumerate(yaml.parse(text, yaml.CSafeLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            self._check_size(event.start_mark, depth, too_many=count > 2 * _MOST_VALUES)
            if isinstance(event, yaml.SequenceStartEvent):
                line, column = _position(event.start_mark)
                if comment := _COMMENT_IN_BRACKETS.match(self.lines[line - 1], column - 1):
                    self._refuse((line, comment.end() - 1), QUOTE_CHANNELS)

    def _check_size(self, mark: Any, depth: int, *, too_many: bool) -> None:
        if depth > _DEEPEST:
            self._refuse(_position(mark), f"Values are nested more than {_DEEPEST} deep.")
        if too_many:
            cause = (
                f"The file holds more than {_MOST_VALUES:,} values, counting what aliases repeat."
            )
            self._refuse(_position(mark), cause)

    def _explain(self, error: yaml.MarkedYAMLError) -> str:
        marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
        marked = (line for mark in marks for line in self.lines[mark.line : mark.line + 1])
        lines = [line[:_HINTED_CHARACTERS] for line in marked]
        hints = (
            h for line in lines for pattern, h in _SYNTAX_HINTS.items() if pattern.search(line)
        )
        said = ", ".join(filter(None, [error.context, error.problem]))
        return f"Not valid YAML ({said}). {next(hints, '')}".strip()

    def _refuse(self, place: tuple[int, int], cause: str) -> NoReturn:
        raise ConfigError.in_file(self.source, cause, *place) from None

    def _value(self, node: yaml.Node, where: Where, depth: int = 0) -> Any:
        self._budget -= 1 + len(node.value) // _CHARACTERS_PER_VALUE
        self._check_size(node.start_mark, depth, too_many=self._budget < 0)
        self._places.setdefault(where, _position(node.start_mark))
        if not node.tag.startswith("tag:yaml.org,2002:") or "python/" in node.tag:
            self.problems.append(self.problem(where, "YAML tags (!name) are not supported."))
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, where, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*where, i), depth + 1) for i, item in enumerate(node.value)]
        return self._scalar(node, where)

    def _scalar(self, node: Any, where: Where) -> str | None:
        end = node.end_mark
        line = "".join(self.lines[end.line : end.line + 1])
        commented = not node.style and _TIGHT_COMMENT.match(line, end.column)
        if node.tag != _NULL:
            if commented:
                self.before_comment.append(where)
            return str(node.value)
        if not node.value and where:
            # Read as null, a slip would reset a setting or revoke every grant.
            hint = (
                QUOTE_CHANNELS if commented else "Give one, remove the key, or write null to reset."
            )
            self.problems.append(self.problem(where, f"No value. {hint}"))
        return None

    def _mapping(self, node: yaml.MappingNode, where: Where, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                self._refuse(_position(key.start_mark), "A key must be plain text.")
            here = (*where, key.value)
            if key.tag == _MERGE:
                merged |= self._merged(value, where, depth)
            elif key.value in own:
                first = self.problem(here, "")
                cause = f"This key is already given on line {first.line}."
                self.problems.append(Problem(*_position(key.start_mark), first.path, cause))
            else:
                self._places[here] = _position(key.start_mark)
                own[key.value] = self._value(value, here, depth)
        return merged | own

    def _merged(self, node: yaml.Node, where: Where, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for source in reversed(node.value) if isinstance(node, yaml.SequenceNode) else [node]:
            if not isinstance(source, yaml.MappingNode):
                self._refuse(_position(source.start_mark), "Only mappings can be merged with <<.")
            merged |= self._value(source, (*where, "<<"), depth)
        return merged


def _position(mark: Any) -> tuple[int, int]:
    return mark.line + 1, mark.column + 1
