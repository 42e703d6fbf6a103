"""Runs the scanner and the tracker over consecutive frames."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.frontends import FrontEnd
from facelearn.pipeline.scanner import Scanner
from facelearn.pipeline.shots import Shot
from facelearn.pipeline.tracking import Track, Tracker
from facelearn.pipeline.zones import Zone

EYES = 0.55
"""The upper share of a face, which hands, cups and speech leave alone."""
STEADY = 0.2
"""Change between frames, against contrast. A cut to another person in the same place and light gives 0.33 or more."""


class Follower:
    def __init__(self, front_end: FrontEnd, *, min_face: int, every_frame: bool = False) -> None:
        self._front_end = front_end
        self._scanner = Scanner(front_end, min_face=min_face)
        self._previous: Image | None = None
        self.tracker = Tracker(same_track=front_end.space.same_track, every_frame=every_frame)

    def follow(self, image: Image, time: float, zones: Sequence[Zone]) -> list[Track]:
        """The tracks that got a new shot."""
        faces = self._scanner.scan(image, time, self.tracker.boxes, zones)
        previous, self._previous = self._previous, image if faces else None
        take = partial(Shot.take, self._front_end, image)
        return self.tracker.update(time, faces, take, partial(_is_steady, previous, image))


def _is_steady(before: Image | None, after: Image, face: Box) -> bool:
    if before is None or before.shape != after.shape:
        return False
    eyes = Box(face.x, face.y, face.width, round(face.height * EYES)).within(after)
    if not eyes.area:
        return False
    small = np.array(
        [cv2.resize(image[eyes.slices], (16, 16), interpolation=cv2.INTER_AREA) for image in (before, after)]
    )
    old, new = small - small.mean(axis=(1, 2), keepdims=True)
    return bool(np.abs(new - old).sum() < STEADY * (np.abs(new).sum() + np.abs(old).sum()))
