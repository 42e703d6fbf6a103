"""Cuts a stream of bytes into JPEGs by their own markers, since cameras get boundaries and lengths wrong."""

import re
from collections.abc import Iterable, Iterator

from facelearn.pipeline.cameras.feeds import NOT_VIDEO, CameraFault

START = b"\xff\xd8\xff"
LARGEST = 50_000_000
END_OF_IMAGE, START_OF_IMAGE = 0xD9, 0xD8
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
"""Matches a JPEG marker.

Within a scan, a 0xFF that begins no marker is followed only by a stuffed zero, a restart marker or more padding.
"""


def split_jpegs(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yields each JPEG in a stream of bytes, as soon as its last byte has come.

    A JPEG without an end marker ends where the next one begins, or where the stream ends.
    """
    buffer, start, position = bytearray(), -1, 0
    for chunk in chunks:
        buffer += chunk
        if len(buffer) > LARGEST:
            raise CameraFault(f"{NOT_VIDEO} No picture ends within {LARGEST // 10**6} MB.")
        while True:
            if start < 0:
                if (start := buffer.find(START, position)) < 0:
                    position = max(len(buffer) - 2, 0)
                    break
                position = start + 2
            if (marker := _MARKER.search(buffer, position)) is None:
                position = max(position, len(buffer) - 1)
                break
            position, kind = marker.start(), buffer[marker.start() + 1]
            if kind in (END_OF_IMAGE, START_OF_IMAGE):
                end = position + 2 * (kind == END_OF_IMAGE)
                yield bytes(buffer[start:end])
                del buffer[:end]
                start, position = -1, 0
            elif position + 4 <= len(buffer):  # A segment may hold a thumbnail, with markers of its own.
                position += 2 + int.from_bytes(buffer[position + 2 : position + 4])
            else:
                break
    if start >= 0:
        yield bytes(buffer[start:])
