"""The configuration file's rules, applied to values from a form or a tool call."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from deskmate.manage.errors import Invalid

ShapeT = TypeVar("ShapeT", bound=BaseModel)

_MAPPING = "Expected keys and values (key: value)."
_CAUSES = {
    "missing": "This key is required.",
    "extra_forbidden": "Unknown key.",
    "model_type": _MAPPING,
    "dict_type": _MAPPING,
    "list_type": "Expected a list, as [a, b] or as lines that start with a dash.",
    "string_type": "Expected text.",
    "string_too_long": "Longer than the limit of {max_length:,} characters.",
    "too_long": "More than the limit of {max_length:,} entries.",
    "literal_error": "Expected {expected}.",
    "enum": "Expected {expected}.",
    "greater_than_equal": "Must be at least {ge:,.0f}.",
    "less_than_equal": "Must be at most {le:,.0f}.",
    "value_error": "{error}",
    **dict.fromkeys(["bool_parsing", "bool_type"], "Expected true or false."),
    **dict.fromkeys(["int_parsing", "int_type"], "Expected a whole number."),
    **dict.fromkeys(["float_parsing", "float_type", "finite_number"], "Expected a plain number."),
}


def validated(shape: type[ShapeT], values: Mapping[str, Any]) -> ShapeT:
    """Raises Invalid."""
    try:
        return shape.model_validate(values)
    except ValidationError as invalid:
        errors = invalid.errors(include_url=False)
        raise Invalid({str(next(iter(e["loc"]), "entry")): cause_of(e) for e in errors}) from None


def cause_of(error: ErrorDetails) -> str:
    words = _CAUSES.get(error["type"])
    return words.format(**error.get("ctx", {})) if words else error["msg"]
