"""A function's cold start."""

import gc
import os
from importlib import import_module
from typing import Any

# More than a plain turn leaves behind. Python's default would collect many times in each.
_ALLOCATIONS_PER_COLLECTION = 20_000


def handler_of(function: str) -> Any:
    """Import and build one of this package's handlers."""
    # Imports make many objects and little garbage, so collecting meanwhile is time wasted.
    gc.disable()
    from deskmate.aws.clients import Aws
    from deskmate.lambdas.wiring import Runtime

    handler = import_module(f"deskmate.lambdas.{function}").build(Runtime(os.environ, Aws()))
    settle_heap()
    return handler


def settle_heap() -> None:
    """Leave what starting has made out of every later collection, and collect less often."""
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    gc.enable()
