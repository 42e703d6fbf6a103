"""How many frames a camera's thread looks at, and how much of a core that takes."""

import time
from collections import deque

RATE_SECONDS = 5.0
FEWEST = 3
"""The fewest frames from which a rate is worked out.

These frames may be older than RATE_SECONDS, because a camera that rests can go ten seconds between key frames.
"""
OLDEST = 30.0
LOAD_EVERY, LOAD_SECONDS = 10.0, 600.0
"""How often the load is measured, and over how many seconds it is averaged.

The mean is so long that one visitor moves no camera to another worker.
"""


class Meter:
    def __init__(self, load: float) -> None:
        self.load = load
        self._weight = LOAD_SECONDS if load else 0.0
        self._since: tuple[float, float] | None = None
        self._looks: deque[float] = deque(maxlen=300)

    def note(self, *, has_looked: bool) -> None:
        """Notes one step of the camera, and whether it looked at a frame. Call it on the camera's own thread."""
        now = time.monotonic()
        if has_looked:
            self._looks.append(now)
        if self._since is None:
            self._since = now, time.thread_time()
        elif (seconds := now - self._since[0]) >= LOAD_EVERY:
            self._weight = min(self._weight + seconds, max(LOAD_SECONDS, seconds))
            self.load += ((time.thread_time() - self._since[1]) / seconds - self.load) * seconds / self._weight
            self._since = now, time.thread_time()

    @property
    def rate(self) -> float:
        now, looks = time.monotonic(), list(self._looks.copy())
        times = [at for n, at in enumerate(looks) if now - at < (OLDEST if n >= len(looks) - FEWEST else RATE_SECONDS)]
        return (len(times) - 1) / (now - times[0]) if len(times) >= FEWEST else 0.0
