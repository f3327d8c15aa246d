"""What a tool is: a name and a schema for the model, and a way to turn a call into work."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from deskmate.core.agents import Agent
from deskmate.core.json_types import Json
from deskmate.core.reply.status import WORKING, Activity

_MOST_PROBLEMS = 5


class Effect(Enum):
    PRESENT = auto()
    """Shapes this turn's own reply, and touches nothing else."""
    READ = auto()
    WRITE = auto()


class Approval(Enum):
    """When a write waits for a person. Every write does while a file is in the context."""

    WAIVED = auto()
    IF_EXPOSED = auto()
    """When the model has read tool results, or text from outside the workspace."""
    ALWAYS = auto()


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool = False
    unknown: bool = False
    """Whether the call may have taken effect all the same."""


def refusal(reason: str) -> Result:
    return Result(reason, is_error=True)


@dataclass(frozen=True)
class Work:
    """A valid call that has not run yet. The host decides whether it does."""

    effect: Effect
    run: Callable[[], Result]
    activity: Activity = WORKING
    approval: Approval = Approval.ALWAYS
    summary: str | None = None
    """Plain text that says exactly what a write will do. By default its arguments are shown."""
    personal: bool = False
    """Whether the requester decides on it, even if the Agent names approvers."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Json
    prepare: Callable[[Json], Work | Result]
    serves_rows: bool = True
    eager: bool = False
    """Whether its arguments are wanted while they arrive."""
    reach: Callable[[Agent], str | None] | None = None
    """For a tool that uses an account: a fingerprint of the configuration behind it in the Agent
    given, or None if that Agent no longer has it. The host refuses the tool once this changes,
    and wherever outsiders can read."""


class Arguments(BaseModel):
    """A tool's arguments. The class's docstring is the description that the model reads."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


ArgumentsT = TypeVar("ArgumentsT", bound=Arguments)


def typed(
    name: str,
    shape: type[ArgumentsT],
    prepare: Callable[[ArgumentsT], Work | Result],
    *,
    serves_rows: bool = True,
    eager: bool = False,
    reach: Callable[[Agent], str | None] | None = None,
) -> Tool:
    def validated(raw: Json) -> Work | Result:
        try:
            arguments = shape.model_validate(raw)
        except ValidationError as error:
            problems = error.errors()[:_MOST_PROBLEMS]
            causes = (f"{'.'.join(map(str, p['loc']))}: {p['msg']}" for p in problems)
            return refusal(f"The call was refused. {'; '.join(causes)}")
        return prepare(arguments)

    schema = dict(_schema(shape))
    description = " ".join(schema.pop("description").split())
    return Tool(name, description, schema, validated, serves_rows, eager, reach)


@cache
def _schema(shape: type[Arguments]) -> Json:
    schema: Json = _untitled(shape.model_json_schema())
    return schema


def _untitled(node: Any) -> Any:
    """pydantic's titles only repeat the names, and would be paid for on every call."""
    if isinstance(node, list):
        return [_untitled(each) for each in node]
    if isinstance(node, dict):
        return {k: _untitled(v) for k, v in node.items() if k != "title" or isinstance(v, dict)}
    return node
