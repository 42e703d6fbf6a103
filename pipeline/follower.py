"""Runs the scanner and the tracker over consecutive frames."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from facelearn.pipeline.faces import Box, Image, Vectors
from facelearn.pipeline.frontends import FrontEnd
from facelearn.pipeline.scanner import Scanner
from facelearn.pipeline.shots import Shot
from facelearn.pipeline.tracking import Track, Tracker
from facelearn.pipeline.zones import Zone, is_watched

EYES = 0.55
"""The upper share of a face, which hands, cups and speech leave alone."""
STEADY = 0.2
"""Change between frames, against contrast. A cut to another person in the same place and light gives 0.33 or more."""


class Follower:
    def __init__(self, front_end: FrontEnd, *, min_face: int, every_frame: bool = False) -> None:
        self._front_end = front_end
        self._scanner = Scanner(front_end, min_face=min_face)
        self._eyes: dict[Track, Vectors] = {}
        """The picture of each track's eyes where the detector last found it."""
        self.tracker = Tracker(same_track=front_end.space.same_track, every_frame=every_frame)

    def follow(self, image: Image, time: float, zones: Sequence[Zone]) -> list[Track]:
        """The tracks that got a new shot."""
        faces = self._scanner.scan(image, time, self.tracker.boxes, zones)

        def is_steady(track: Track) -> bool:
            before, now = self._eyes[track], _eyes(image, track.box)
            steady = np.abs(now - before).sum() < STEADY * (np.abs(now).sum() + np.abs(before).sum())
            return bool(steady) and is_watched(zones, track.box, image)

        changed = self.tracker.update(time, faces, partial(Shot.take, self._front_end, image), is_steady)
        self._eyes = {t: self._eyes[t] if t.missed else _eyes(image, t.box) for t in self.tracker.tracks}
        return changed


def _eyes(image: Image, face: Box) -> Vectors:
    eyes = Box(face.x, face.y, face.width, round(face.height * EYES)).within(image)
    if not eyes.area:
        return np.zeros((16, 16, 3), np.float32)
    small = cv2.resize(image[eyes.slices], (16, 16), interpolation=cv2.INTER_AREA).astype(np.float32)
    return np.asarray(small - small.mean(axis=(0, 1)), np.float32)
