"""Making a server's JSON Schema one that the model's API accepts.

The API refuses a whole request for one bad tool, so a doubtful schema becomes an open one. The
server still checks the arguments.
"""

import json
from typing import Any

from jsonschema import Draft202012Validator

from deskmate.core.connections import OPEN_SCHEMA
from deskmate.core.json_types import Json

_MOST_CHARACTERS = 20_000
_DEEPEST = 30

_NAMED = {"$defs", "definitions", "patternProperties", "properties"}
_NESTED = {"additionalProperties", "allOf", "anyOf", "items", "not", "oneOf", "prefixItems"}
_PLAIN = {
    *("$ref", "const", "default", "description", "enum", "examples", "exclusiveMaximum"),
    *("exclusiveMinimum", "format", "maxItems", "maxLength", "maximum", "minItems", "minLength"),
    *("minimum", "multipleOf", "pattern", "required", "type", "uniqueItems"),
}
_COMBINING = ("allOf", "anyOf", "oneOf")
_VALIDATOR = Draft202012Validator(Draft202012Validator.META_SCHEMA)


def cleaned(schema: Json) -> Json:
    root: Json = _standard(schema, _DEEPEST)
    for keyword in _COMBINING:
        # Refused at the top level, so the branches' properties are offered side by side.
        branches = root.pop(keyword, None)
        for branch in branches if isinstance(branches, list) else ():
            if isinstance(branch, dict):
                root["properties"] = branch.get("properties", {}) | root.get("properties", {})
    root["type"] = "object"
    usable = len(json.dumps(root)) <= _MOST_CHARACTERS and _VALIDATOR.is_valid(root)
    return root if usable else OPEN_SCHEMA


def _standard(node: Any, depth: int) -> Any:
    if depth == 0:
        return {}
    if isinstance(node, list):
        return [_standard(each, depth - 1) for each in node]
    if not isinstance(node, dict):
        return node
    kept: Json = {}
    for keyword, value in node.items():
        if keyword in _NAMED and isinstance(value, dict):
            kept[keyword] = {name: _standard(each, depth - 1) for name, each in value.items()}
        elif keyword in _NESTED:
            kept[keyword] = _standard(value, depth - 1)
        elif keyword in _PLAIN:
            kept[keyword] = value
    return kept
