"""How long attachments take to read, and what files that expand enormously cost. Linux only."""

import multiprocessing
import os
import re
import statistics
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

from deskmate.core.files import Problem, Read, Reading, Unread
from deskmate.turns.attachments import Attachments
from tests.files import samples
from tests.files.host import file_host

_SLACK_SECONDS = 0.05
_PAGE = "The tenant pays the rent on the first day of each month.\n" * 5


def measure() -> list[tuple[str, str]]:
    long_pdf = samples.text_pdf(*[_PAGE] * 100)
    ordinary = [
        b"item,cost\n" * 500,
        samples.picture("PNG", (1280, 800)),
        samples.text_pdf(_PAGE, _PAGE),
        samples.scanned_pdf(),
    ]
    expanding = {
        "PDFs that inflate to 1 GiB": samples.expanding_pdf(),
        "PDFs of 100 pages, 15 MiB each": samples.expanding_pdf(b"0 0 m ", 15, pages=100),
        "pictures of 900 megapixels": samples.expanding_picture(),
    }
    return [
        ("Read a 100-page PDF", f"{_medians([long_pdf])[0] * 1e3:.0f} ms"),
        ("Read four ordinary files", _together(ordinary)),
        ("Read four photographs of 9 to 20 megapixels", _together(samples.large_photographs())),
        *((f"Refuse four {label}", _in_new_process(data)) for label, data in expanding.items()),
    ]


def _together(bodies: list[bytes]) -> str:
    slowest, _ = max(_medians([data]) for data in bodies)
    seconds, processor = _medians(bodies)
    ratio = f"{seconds / slowest:.2f}x the slowest alone"
    return f"{seconds * 1e3:.0f} ms, {ratio}; processor time {processor * 1e3:.0f} ms"


def _read(bodies: list[bytes]) -> tuple[float, float, list[Reading]]:
    """The time that passed, and this process's share of the processors."""
    with file_host(_SLACK_SECONDS) as host:
        files = [host.add("sample", data) for data in bodies]
        started, used = time.perf_counter(), time.process_time()
        readings = Attachments(host.api).read(files, len(files))
        return time.perf_counter() - started, time.process_time() - used, readings


def _medians(bodies: list[bytes]) -> tuple[float, float]:
    seconds, processor, runs = zip(*(_read(bodies) for _ in range(7)), strict=True)
    if not all(isinstance(reading, Read) for readings in runs for reading in readings):
        raise RuntimeError("an ordinary file was refused")
    return statistics.median(seconds), statistics.median(processor)


def _in_new_process(data: bytes) -> str:
    """So that the time includes a cold start, and the memory nothing from earlier work."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_refuse_four, data).result()


def _refuse_four(data: bytes) -> str:
    done = threading.Event()
    seen = [_resident_bytes(os.getpid())]

    def watch() -> None:
        while not done.wait(0.02):
            seen.append(_resident_bytes(os.getpid()))

    threading.Thread(target=watch, daemon=True).start()
    seconds, _, readings = _read([data] * 4)
    done.set()
    if not all(isinstance(r, Unread) and r.problem is Problem.EXPANDS for r in readings):
        raise RuntimeError("an expanding file was not refused as one")
    return f"{seconds:.2f} s, peak {max(seen) / 1e6:.0f} MB"


def _resident_bytes(pid: int) -> int:
    """For a process and its descendants. Pages that they share are counted once."""
    total = 0
    # A worker can end while it is being looked at.
    with suppress(OSError):
        usage = Path(f"/proc/{pid}/smaps_rollup").read_text()
        total += sum(int(kib) * 1024 for kib in re.findall(r"^Pss: +(\d+)", usage, re.MULTILINE))
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(_resident_bytes(int(child)) for child in children.read_text().split())
    return total
