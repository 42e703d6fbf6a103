"""Decides which camera's frame is analysed next, when there are more frames than the cores can take."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum

STRIDE = 0.4
CORES_OF_ONE_PROCESS = 4
"""The number of cores that one process can keep busy with cameras.

Python runs on one core at a time in each process, and takes about a fifth of a busy camera's CPU time.
"""


class Need(Enum):
    """What a camera needs its next frame for. Each value is the seconds that the frame may wait.

    The earliest deadline goes first. So whoever has waited long enough overtakes everybody, and no camera starves.
    """

    NEW_FACE = -1.5
    """A track has too few shots for any decision."""
    NO_FACE = 0.0
    NAMELESS = 0.3
    NAMED = 2.0

    def stride(self, period: float) -> float:
        """Seconds of video that one turn may decode, while cameras queue. A new face gets the very next frames."""
        return period if self is Need.NEW_FACE else max(STRIDE, 2 * period)


class Turns:
    def __init__(self, cores: int) -> None:
        self._cores = self._free = cores
        self._waiting: dict[threading.Event, float] = {}
        self._lock = threading.Lock()

    def resize(self, cores: int) -> None:
        """Change the number of turns that may run at once. Turns under way go on, even if they are now too many."""
        with self._lock:
            self._free += cores - self._cores
            self._cores = cores
            self._grant()

    @contextmanager
    def take(self, need: Need, *, since: float, timeout: float) -> Iterator[bool]:
        """Wait for a turn, and hold it for the `with` block. Yields whether the turn came in time.

        `since` is when the camera first asked, by the monotonic clock.
        """
        granted = threading.Event()
        with self._lock:
            self._waiting[granted] = since + need.value
            self._grant()
        granted.wait(timeout)
        with self._lock:
            self._waiting.pop(granted, None)
        try:
            yield granted.is_set()
        finally:
            with self._lock:
                self._free += granted.is_set()
                self._grant()

    def _grant(self) -> None:
        while self._free > 0 and self._waiting:
            first = min(self._waiting, key=self._waiting.__getitem__)
            del self._waiting[first]
            self._free -= 1
            first.set()
