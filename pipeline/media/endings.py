"""Whether a video's file has lost its end. The duration in a header cannot tell, since it may be nonsense."""

import io
from collections.abc import Callable
from typing import BinaryIO

HEAD, TAIL = 256, 512
SEGMENT = b"\x18\x53\x80\x67"


def lacks_bytes(file: BinaryIO, format: str) -> bool:
    """Whether the file is shorter than its format says that it should be.

    A format that gives no account of its bytes, such as MPEG-TS, counts as whole at any length.
    """
    if format not in _IS_SHORT:
        return False
    size = file.seek(0, io.SEEK_END)
    is_unwritten = not any(_read(file, size - TAIL, TAIL))  # As when a download has reserved its room, and stopped.
    return is_unwritten or _IS_SHORT[format](file, size)


def _matroska(file: BinaryIO, size: int) -> bool:
    """Whether a Matroska file is shorter than its segment says.

    The segment gives its length in 1 to 8 bytes, after a bit that says how many. All ones stand for unknown.
    """
    before, _, after = _read(file, 0, HEAD).partition(SEGMENT)
    count = 9 - int.from_bytes(after[:1]).bit_length()
    unknown = (1 << 7 * count) - 1
    length = int.from_bytes(after[:count]) & unknown
    return length != unknown and len(before) + len(SEGMENT) + count + length > size


def _avi(file: BinaryIO, size: int) -> bool:
    """Whether an AVI file is shorter than its chunks say.

    The file is a row of chunks of up to a gigabyte. Each gives its length, or all ones if that was never known.
    """
    end = 0
    while (header := _read(file, end, 8)).startswith(b"RIFF") and header[4:] != b"\xff" * 4:
        end += 8 + int.from_bytes(header[4:], "little")
    return end > size


def _flv(file: BinaryIO, size: int) -> bool:
    """Whether an FLV file ends in the middle of a tag.

    Each tag gives its length twice: in its header of 11 bytes, and again after its end, with the header included.
    """
    length = int.from_bytes(_read(file, size - 4, 4))
    return length > size or int.from_bytes(_read(file, size - 4 - length, 4)[1:]) + 11 != length


def _read(file: BinaryIO, start: int, count: int) -> bytes:
    file.seek(max(start, 0))
    return file.read(count)


_IS_SHORT: dict[str, Callable[[BinaryIO, int], bool]] = {"matroska,webm": _matroska, "avi": _avi, "flv": _flv}
