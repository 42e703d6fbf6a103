"""A camera that gives frames for as long as something moves, and decodes next to nothing while nothing does."""

import math
import time
from collections.abc import Iterator, Sequence

from facelearn.pipeline.cameras.streams import CameraStream, Frame
from facelearn.pipeline.tracking.motion import AGAIN_EVERY
from facelearn.pipeline.tracking.waking import Stirring, WakingCamera
from facelearn.pipeline.tracking.zones import Zone

LOOKS_A_SECOND = 4
STAY_AWAKE = AGAIN_EVERY + 1
"""The seconds for which a camera stays awake after the last motion.

That is long enough for what has moved to be searched a second time.
"""
WATCH_LAG, KEY_LAG = 1.0, 2.0
"""The seconds that are replayed on waking, for motion that was seen in the small stream and in a key frame.

A small stream may lag behind the main one, and a key frame always does.
"""
WATCH_SILENCE = 2.0
CATCH_UP = 1.0
"""The most seconds that a replay may take. After that, the camera goes on with its newest frame."""


class RestingCamera(WakingCamera):
    """A camera that stops decoding its main stream while nothing moves.

    It looks for motion in `watch`, a small stream of the same view, or with `economy` in the main stream's key frames.
    Without `economy`, it does not rest while the small stream fails.
    """

    def __init__(self, main: CameraStream, watch: CameraStream | None, *, economy: bool, min_face: int) -> None:
        super().__init__(main, min_face=min_face)
        self._watch, self._economy = watch, economy
        self._in_watch, self._face_share = Stirring(), 0.0
        self._watched_at = self._looked_at = -math.inf
        self._replay: Iterator[Frame] = iter(())
        self._replay_until = self._last_time = -math.inf

    @property
    def watch_error(self) -> str | None:
        return self._watch.state[1] if self._watch else None

    def close(self) -> None:
        super().close()
        if self._watch:
            self._watch.close()

    def wake(self, seconds: float) -> None:
        super().wake(seconds)
        if self.is_resting:
            self._start(0)

    def wait(self, timeout: float, zones: Sequence[Zone]) -> bool:
        """Wait for a frame, and return whether there is one to take."""
        if self.is_resting:
            self._rest(zones)
            return not self.is_resting
        if time.monotonic() < self._replay_until or self.main.wait(timeout):
            return True
        self._small(0)  # Or its packets would pile up while the main stream is down.
        return False

    def take(self, zones: Sequence[Zone], stride: float | None = None) -> Frame | None:
        frame = next(self._replay, None) if time.monotonic() < self._replay_until else None
        if frame is None:
            frame, self._replay_until = self.main.take(stride), -math.inf
        if frame:
            self._notice(frame, zones)
        return frame

    def _notice(self, frame: Frame, zones: Sequence[Zone]) -> None:
        self._face_share, self._last_time, now = (
            self._min_face**2 / frame.picture.luma.size,
            frame.time,
            time.monotonic(),
        )
        if now - self._looked_at >= 1 / LOOKS_A_SECOND:
            self._looked_at, small = now, self._small(0)
            moves = self._in_main.sees_motion(frame, zones, self._face_share)
            if (small and self._in_watch.sees_motion(small, zones, self._face_share)) or moves:
                self._stay_awake(STAY_AWAKE)
        self.is_resting = now >= self._awake_until and (self._economy or self._is_watched())

    def _rest(self, zones: Sequence[Zone]) -> None:
        lag = WATCH_LAG if self._is_watched() else KEY_LAG
        self.main.rest(lag + 1 / LOOKS_A_SECOND)
        if self._is_watched():
            frame, stirring = self._small(1 / LOOKS_A_SECOND), self._in_watch
        else:
            self._closed.wait(1 / LOOKS_A_SECOND)
            self._small(0)
            frame, stirring = self.main.key_frame(lag + 1 / LOOKS_A_SECOND), self._in_main
        self.looks += frame is not None
        is_blind = not (self._economy or self._is_watched()) or self.main.state[0] != "online"
        if (frame and stirring.sees_motion(frame, zones, self._face_share)) or is_blind:
            self._stay_awake(STAY_AWAKE)
            self._start(lag)

    def _start(self, lag: float) -> None:
        self._replay = (frame for frame in self.main.replay(lag) if frame.time > self._last_time)
        self._replay_until, self.is_resting = time.monotonic() + CATCH_UP, False

    def _small(self, timeout: float) -> Frame | None:
        if self._watch and (frame := self._watch.read(timeout) if timeout else self._watch.take()):
            self._watched_at = time.monotonic()
            return frame
        return None

    def _is_watched(self) -> bool:
        return time.monotonic() - self._watched_at < WATCH_SILENCE
