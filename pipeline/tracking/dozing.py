"""A camera that decodes every frame, but looks at only a few of them while nothing moves."""

import math
import time
from collections import deque
from collections.abc import Sequence

from facelearn.pipeline.cameras.streams import CameraStream, Frame
from facelearn.pipeline.tracking.waking import WakingCamera
from facelearn.pipeline.tracking.zones import Zone

NAP = 0.3
"""The length of a nap, in seconds.

A track needs three frames, which take about as long to come, so a nap hardly delays a name.
"""
PASS_ON_EVERY = 1.0
"""The seconds after which even a still frame is analysed, for changes too slow or too small to wake the camera."""
AWAKE = 2.0


class DozingCamera(WakingCamera):
    """A camera that naps while nothing moves, for use where it may not rest.

    It decodes a nap's frames in one go, which is cheaper, and looks at the last of them. If something has moved in that
    frame, all of them are analysed, so the start of a visit is not lost.
    """

    def __init__(self, main: CameraStream, *, min_face: int) -> None:
        super().__init__(main, min_face=min_face)
        self._frames = deque[Frame]()
        self._has_napped = False
        self._passed_on_at = -math.inf

    def wait(self, timeout: float, zones: Sequence[Zone]) -> bool:
        if self._frames:
            return True
        if not self._has_napped and time.monotonic() >= self._awake_until and self.main.state[0] == "online":
            self._has_napped = True
            self._closed.wait(NAP)
        return self.main.wait(timeout)

    def take(self, zones: Sequence[Zone], stride: float | None = None) -> Frame | None:
        if not self._frames:
            has_napped, self._has_napped = self._has_napped, False
            if has_napped and stride is None:
                self._frames.extend(self._worth_analysing(self.main.take_each(), zones))
            elif frame := self.main.take(stride):
                self._frames.append(frame)
                if self._awake_until - time.monotonic() < AWAKE / 2:
                    self._sees_motion(frame, zones)
        return self._frames.popleft() if self._frames else None

    def _worth_analysing(self, frames: list[Frame], zones: Sequence[Zone]) -> list[Frame]:
        if not frames or self._sees_motion(frames[-1], zones):
            return frames
        if time.monotonic() - self._passed_on_at < PASS_ON_EVERY - NAP / 2:
            self.looks += 1
            return []
        self._passed_on_at = time.monotonic()
        return frames[-1:]

    def _sees_motion(self, frame: Frame, zones: Sequence[Zone]) -> bool:
        if moves := self._in_main.sees_motion(frame, zones, self._min_face**2 / frame.picture.luma.size):
            self._stay_awake(AWAKE)
        return moves
