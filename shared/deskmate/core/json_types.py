"""JSON from Slack, the model or the table, before it has been given a shape."""

from typing import Any

Json = dict[str, Any]
