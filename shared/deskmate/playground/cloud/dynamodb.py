"""moto's DynamoDB, without the two layers that would make it slower than the real one.

Its server finds the service by trying every one that it knows, and its serialiser tries a dozen
spellings of each field. Together they were half the cost of reading or writing an item.
"""

import msgspec
from moto.core.common_types import TYPE_RESPONSE
from moto.core.request import Request
from moto.core.responses import ActionResult
from moto.dynamodb.responses import DynamoHandler
from werkzeug import Response

ITEM_OPERATIONS = frozenset(
    ("BatchGetItem", "BatchWriteItem", "DeleteItem", "PutItem", "Query", "UpdateItem")
)


class _Handler(DynamoHandler):
    def serialized(self, action_result: ActionResult) -> TYPE_RESPONSE:
        if isinstance(action_result.result, Exception):
            return super().serialized(action_result)
        return 200, {"status": 200}, msgspec.json.encode(action_result.result).decode()


def answer(request: Request) -> Response:
    """For one of `ITEM_OPERATIONS`, whose results are plain JSON already."""
    status, headers, body = _Handler.dispatch(request)
    return Response(body, int(status), headers, content_type="application/x-amz-json-1.0")
