"""Pictures: upright, and no larger than the model takes."""

import io
import math
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import ExifTags, Image, ImageFile, ImageOps

from deskmate.core.file_blocks import binary_block
from deskmate.core.files import MIB, Content, Problem

# The API's strictest limits: the longest side when a request holds many pictures, and the size
# that is 5 MB once encoded.
_LONGEST_SIDE = 2000
_MOST_BYTES = 3_750_000

_MOST_MEMORY = 256 * MIB
_MOST_SIDE = 65_535
# A JPEG's decoder passes over the whole picture once for each scan.
_MOST_SCANNED_PIXELS = 2_000_000_000
_JPEG = b"\xff\xd8\xff"
_SCAN = b"\xff\xda"
_SCAN_OF_SOME_COLOURS = re.compile(_SCAN + rb"\x00(\x08\x01|\x0a\x02)")

# Pictures that need more than one share wait, so that together they stay within _MOST_MEMORY.
_SHARE = 32 * MIB
_shares = threading.Semaphore(_MOST_MEMORY // _SHARE)
_next_in_line = threading.Lock()

_FORMATS = ("GIF", "JPEG", "PNG", "WEBP")
_STRIP_PIXELS = 1_000_000
# A phone's picture usually decodes to 2,016 pixels. Squeezing only that side halves the work.
_UNSEEN_SQUEEZE = 1.01

# Smaller blocks stay with the thread that freed them, so large pictures would add up regardless.
Image.core.set_block_size(_MOST_MEMORY)  # type: ignore[attr-defined]  # missing from __all__


def read_picture(data: bytes) -> Content | Problem:
    try:
        # Merely opening an animation can fill a frame, and only a JPEG is never one.
        with _room_for(0 if data.startswith(_JPEG) else _MOST_MEMORY):
            memory = _memory_to_decode(data)
        if memory > _MOST_MEMORY:
            return Problem.EXPANDS
        with _room_for(memory):
            return _read(data)
    except (Image.DecompressionBombError, MemoryError):
        return Problem.EXPANDS
    except Exception:  # noqa: BLE001 - a damaged file makes Pillow raise almost anything
        return Problem.CORRUPT


@contextmanager
def _room_for(memory: int) -> Iterator[None]:
    if memory <= _SHARE:
        yield
        return
    shares = math.ceil(memory / _SHARE)
    # One at a time, or two pictures could each hold part of what the other waits for.
    with _next_in_line:
        for _ in range(shares):
            _shares.acquire()
    try:
        yield
    finally:
        _shares.release(shares)


def _open(data: bytes) -> tuple[ImageFile.ImageFile, tuple[int, int]]:
    """A picture, not yet decoded, and the size at which to send it."""
    picture = Image.open(io.BytesIO(data), formats=_FORMATS)
    scale = min(1, _LONGEST_SIDE / max(picture.size))
    return picture, (max(1, round(picture.width * scale)), max(1, round(picture.height * scale)))


def _memory_to_decode(data: bytes) -> int:
    picture, size = _open(data)
    pixels = picture.width * picture.height
    if max(picture.size) > _MOST_SIDE:
        raise Image.DecompressionBombError
    if picture.format == "WEBP":
        # Its decoder holds three more copies.
        return pixels * 16
    if picture.format in ("GIF", "PNG"):
        # An animated PNG keeps a second copy of its first frame.
        return pixels * (8 if "blend" in picture.info else 4)
    if data.count(_SCAN) * pixels > _MOST_SCANNED_PIXELS:
        raise Image.DecompressionBombError
    # A JPEG decodes straight to a smaller size, but holds every sample if it has several scans.
    picture.draft(None, size)
    colours = len(picture.getbands())
    scans = picture.info.get("progressive") or (colours > 1 and _SCAN_OF_SOME_COLOURS.search(data))
    return picture.width * picture.height * 4 + (pixels * colours * 2 if scans else 0)


def _read(data: bytes) -> Content:
    picture, size = _open(data)
    fits = picture.size == size and len(data) <= _MOST_BYTES
    picture.draft(None, size)
    # In one call, or the decoder would queue for the interpreter's lock after every 64 KB.
    picture.decodermaxblock = len(data)
    # Decoded even if it goes as it is: one damaged picture would fail the whole request.
    picture.load()
    if fits and _needs_no_change(picture):
        return _content(str(picture.format), data)
    if max(picture.size) <= _LONGEST_SIDE * _UNSEEN_SQUEEZE:
        size = min(picture.width, _LONGEST_SIDE), min(picture.height, _LONGEST_SIDE)
    small = _shrink(picture, size)
    small.getexif()[ExifTags.Base.Orientation] = _orientation(picture)
    ImageOps.exif_transpose(small, in_place=True)
    return _encode(small, picture.format in ("GIF", "PNG") or picture.has_transparency_data)


def _orientation(picture: Image.Image) -> int:
    orientation = picture.getexif().get(ExifTags.Base.Orientation)
    return orientation if isinstance(orientation, int) else 1


def _needs_no_change(picture: Image.Image) -> bool:
    return (
        _orientation(picture) == 1
        and picture.mode in ("1", "L", "LA", "P", "RGB", "RGBA")
        and picture.format in _FORMATS
    )


def _shrink(picture: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Scale a strip at a time, since converting or resizing the whole would copy it."""
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    small = Image.new(mode, size)
    step = picture.height / small.height
    rows = max(1, int(_STRIP_PIXELS / (picture.width * step)))
    for top in range(0, small.height, rows):
        bottom = min(top + rows, small.height)
        strip = picture.crop((0, round(top * step), picture.width, round(bottom * step)))
        if strip.mode == "I;16":
            # Converting would clip sixteen-bit greys to white.
            strip = strip.point(lambda grey: grey / 257)
        if strip.mode != mode:
            strip = strip.convert(mode)
        # NEAREST is ten times as quick, but drops strokes from small print.
        scaled = strip.resize((small.width, bottom - top), Image.Resampling.HAMMING, reducing_gap=1)
        small.paste(scaled, (0, top))
    return small


def _encode(picture: Image.Image, lossless: bool) -> Content:
    """PNG keeps a screenshot's text sharp. What is too large that way is a photograph."""
    if lossless and len(png := _save(picture, "PNG", compress_level=1)) <= _MOST_BYTES:
        return _content("PNG", png)
    # Even noise fits at this quality.
    return _content("JPEG", _save(_opaque(picture), "JPEG", quality=85))


def _opaque(picture: Image.Image) -> Image.Image:
    if picture.mode == "RGB":
        return picture
    flat = Image.new("RGB", picture.size, "white")
    flat.paste(picture, mask=picture)
    return flat


def _save(picture: Image.Image, kind: str, **options: int) -> bytes:
    output = io.BytesIO()
    picture.save(output, kind, **options)
    return output.getvalue()


def _content(kind: str, data: bytes) -> Content:
    return Content(binary_block("image", f"image/{kind.lower()}", data))
