"""Asking Slack the same question about many places."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from typing import TypeVar

_AT_ONCE = 16

T = TypeVar("T")


def those_passing(check: Callable[[T], bool], places: Iterable[T]) -> set[T]:
    """Each is checked once, and they are checked side by side."""
    asked = list(set(places))
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return set(compress(asked, pool.map(check, asked)))
