"""Temporary files for uploads and exports, which go on working when their disk is full or read-only."""

import io
import threading
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Any

SPARE_MEMORY = 256_000_000
"""Bytes that all files together may keep in memory for want of a disk."""


class Spool(SpooledTemporaryFile[bytes]):
    """A temporary file that is in memory up to `max_size`, then on disk, and in memory again if the disk fails."""

    _borrowed_by_all = 0
    _borrowing = threading.RLock()  # The garbage collector may close a file at any point.

    def __init__(self, max_size: int = 2**16) -> None:
        super().__init__(max_size)
        self._failure: OSError | None = None
        self._borrowed = 0

    def write(self, data: Any) -> int:
        if self._failure is None:
            file, position = self._file, self.tell()
            try:
                written = super().write(data)
                self.flush()  # So that a full disk shows here, and all earlier data is known to be on it.
                return written
            except OSError as error:
                self._failure = error
                self._leave_disk(file, position)
        self._borrow(self.tell() + len(data), self._failure)
        return self._file.write(data)

    def close(self) -> None:
        with Spool._borrowing:
            Spool._borrowed_by_all -= self._borrowed
            self._borrowed = 0
        with suppress(OSError):  # What a full disk has left in the buffer is no longer needed.
            super().close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _leave_disk(self, earlier: Any, position: int) -> None:
        """Moves the file into memory, to go on writing at `position`.

        The `earlier` file holds all that was written before the failure.
        """
        if isinstance(earlier, io.BytesIO):
            content = earlier.getvalue()
        else:
            self._borrow(position, self._failure)
            earlier.raw.seek(0)
            content = earlier.raw.readall()
        with suppress(OSError):
            self._file.close()
        self._file = io.BytesIO(content)
        self._file.seek(position)
        self._rolled = True  # Or asking for its `fileno` would try the disk again.

    def _borrow(self, size: int, failure: Any) -> None:
        with Spool._borrowing:
            more = max(size - self._borrowed, 0)
            if Spool._borrowed_by_all + more > SPARE_MEMORY:
                raise failure
            Spool._borrowed_by_all += more
            self._borrowed += more
