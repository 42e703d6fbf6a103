"""What a resting camera and a dozing one share: motion wakes them, and so does whoever wants their pictures."""

import math
import threading
import time
from collections.abc import Sequence

import cv2
import numpy as np

from facelearn.pipeline.cameras.streams import CameraStream, Frame
from facelearn.pipeline.faces import Image
from facelearn.pipeline.images import resized
from facelearn.pipeline.tracking.motion import differing
from facelearn.pipeline.tracking.zones import Zone, watched_cells

COLUMNS, ROWS = 96, 54
DRIFT_SECONDS = 5.0


class Stirring:
    """Detects whether something the size of a face has changed between frames. It needs no more than a thumbnail."""

    def __init__(self) -> None:
        self._before: Image | None = None
        self._before_at = -math.inf
        self._zones: Sequence[Zone] = ()
        self._watched = np.ones((ROWS, COLUMNS), np.uint8)

    def sees_motion(self, frame: Frame, zones: Sequence[Zone], least: float) -> bool:
        """Whether something in the zones has moved in this frame.

        `least` is the smallest face, as a share of the picture's area.
        """
        sampled = cv2.resize(frame.picture.luma, (4 * COLUMNS, 4 * ROWS), interpolation=cv2.INTER_LINEAR)
        cells = resized(np.asarray(sampled, np.uint8), COLUMNS, ROWS)
        if zones != self._zones:
            self._zones, self._watched, self._before = zones, watched_cells(zones, cells), None
        amount = math.inf if self._before is None else np.count_nonzero(differing(cells, self._before) & self._watched)
        moves = bool(amount >= max(least * cells.size / 2, 2))
        if moves or frame.time - self._before_at >= DRIFT_SECONDS:  # Daylight drifts, and wakes nobody.
            self._before, self._before_at = cells, frame.time
        return moves


class WakingCamera:
    def __init__(self, main: CameraStream, *, min_face: int) -> None:
        self.main, self._min_face = main, min_face
        self._in_main = Stirring()
        self._awake_until = -math.inf
        self._closed = threading.Event()
        self.is_resting = False
        """Whether the camera has stopped decoding the main stream."""
        self.looks = 0
        """The number of frames that were only looked at for motion."""

    @property
    def watch_error(self) -> str | None:
        return None

    def close(self) -> None:
        self._closed.set()
        self.main.close()

    def wake(self, seconds: float) -> None:
        """Keep the camera awake for this many seconds, for somebody who wants pictures or while a face is in view."""
        self._stay_awake(seconds)

    def _stay_awake(self, seconds: float) -> None:
        self._awake_until = max(self._awake_until, time.monotonic() + seconds)
