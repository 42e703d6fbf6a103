"""Tells raw MJPEG, which is one JPEG after another, from a photo that carries other JPEGs along."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import BinaryIO

import av
import PIL.Image

START = b"\xff\xd8\xff"
_OPENING = re.compile(rb"[\t\r\n -~]{0,2000}" + START)
"""How raw MJPEG begins. A stream that was saved from HTTP has a boundary and headers before each picture."""
ALIKE, MANY = 3, 8
"""A file is a video if it has ALIKE pictures of the first one's size, or MANY pictures of any size.

A camera board may change the size as it starts.
"""
CHUNK, MOST_BYTES = 2**16, 50_000_000


def holds_mjpeg(file: BinaryIO) -> bool:
    file.seek(0)
    return is_mjpeg(iter(partial(file.read, CHUNK), b""))


def is_mjpeg(chunks: Iterable[bytes]) -> bool:
    """Whether these bytes are a video. The first chunk must reach into the first picture."""
    sizes = []
    for jpeg in islice(_pictures(iter(chunks)), MANY):
        with suppress(Exception), PIL.Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as picture:  # It may be damaged.
            if "mp" in picture.info:  # The index of a photo's other views, previews and depth maps.
                return False
            sizes.append(picture.size)
    return len(sizes) == MANY or (bool(sizes) and sizes.count(sizes[0]) >= ALIKE)


def _pictures(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield each JPEG in the bytes, without decoding it. A thumbnail inside a JPEG does not count as one."""
    if _OPENING.match(head := next(chunks, b"")):
        parser, read = av.CodecContext.create("mjpeg", "r"), 0
        for chunk in chain([head], chunks, [None]):
            yield from (jpeg[jpeg.find(START) :] for jpeg in map(bytes, parser.parse(chunk)))
            if (read := read + len(chunk or b"")) > MOST_BYTES:
                return
