"""One turn's files: fetched side by side, then judged in the order they were attached."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass, field

from deskmate.core.file_blocks import wrap
from deskmate.core.files import MIB, Budget, Content, FileRef, Problem, Read, Reading, unread
from deskmate.core.json_types import Json
from deskmate.files.content import read_content
from deskmate.slack.api import SlackApi
from deskmate.slack.downloads import complete, download

_AT_ONCE = 8
# Long enough for a run of follow-ups, short enough that a deleted file soon goes away.
_KEPT_SECONDS = 180
_KEPT_FILES = 32
_KEPT_BYTES = 24 * MIB


@dataclass(frozen=True)
class _Fetched:
    file: FileRef
    size: int
    content: Content | Problem
    blocks: list[Json] = field(default_factory=list)


class Attachments:
    """Reads files for the model. Keep one for the life of the process; threads may share it."""

    def __init__(self, slack: SlackApi, clock: Callable[[], float] = time.monotonic) -> None:
        self._slack = slack
        self._recent = _Recent(clock)

    def read(self, files: Sequence[FileRef], max_files: int) -> list[Reading]:
        """One reading for each file, in order. Earlier files have first call on the budget."""
        budget = Budget()
        readings: list[Reading] = []

        def fetch(file: FileRef) -> _Fetched:
            # The budget shrinks as earlier files are accepted, and cuts later downloads short.
            return self._recent.get(file) or self._fetch(file, lambda: budget.largest_file)

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            for fetched in pool.map(fetch, files[:max_files]):
                left = budget.spend(fetched.size, fetched.content)
                if isinstance(left, Problem):
                    readings.append(unread(fetched.file, left, max_files))
                else:
                    budget = left
                    readings.append(Read(fetched.file, deepcopy(fetched.blocks)))
        return readings + [unread(file, Problem.TOO_MANY, max_files) for file in files[max_files:]]

    def _fetch(self, asked: FileRef, limit: Callable[[], int]) -> _Fetched:
        file = complete(self._slack, asked)
        data = download(self._slack, file, limit)
        if isinstance(data, Problem):
            return _Fetched(file, 0, data)
        content = Problem.TOO_BIG if len(data) > limit() else read_content(file, data)
        if isinstance(content, Problem):
            return _Fetched(file, len(data), content)
        fetched = _Fetched(file, len(data), content, wrap(file, data, content))
        self._recent.keep(fetched)
        return fetched


class _Recent:
    """The files that were read in the last few minutes, oldest first."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[float, _Fetched]] = {}

    def get(self, file: FileRef) -> _Fetched | None:
        with self._lock:
            self._trim()
            kept = self._kept.get(file.id)
        return kept[1] if kept and not file.problem else None

    def keep(self, fetched: _Fetched) -> None:
        with self._lock:
            self._kept.setdefault(fetched.file.id, (self._clock() + _KEPT_SECONDS, fetched))
            self._trim()

    def _trim(self) -> None:
        size = sum(fetched.size for _, fetched in self._kept.values())
        for file_id, (expiry, fetched) in list(self._kept.items()):
            if expiry > self._clock() and size <= _KEPT_BYTES and len(self._kept) <= _KEPT_FILES:
                return
            del self._kept[file_id]
            size -= fetched.size
