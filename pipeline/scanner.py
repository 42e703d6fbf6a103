"""Decides where in a frame the detector has to look: near known faces, and where something has changed."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from facelearn.pipeline.faces import Box, Face, Image
from facelearn.pipeline.frontends import FrontEnd
from facelearn.pipeline.zones import Zone, is_watched

CELL = 8
CHANGE = 10
"""Gray levels by which a cell's mean has to change; sensor and compression noise stay below it."""
SEARCH_EVERY = 0.3
WHOLE_FRAME_EVERY = 4.0
"""Seconds. It finds a face that the detector missed and that has not moved since."""


class Scanner:
    def __init__(self, front_end: FrontEnd, *, min_face: int) -> None:
        self._front_end = front_end
        self._min_face = min_face
        self._searched: Image | None = None
        self._searched_at = self._whole_at = -float("inf")

    def scan(self, image: Image, time: float, expected: Sequence[Box], zones: Sequence[Zone]) -> list[Face]:
        faces: list[Face] = []
        for box in expected:
            if not any(box.overlap(face.box) > 0.5 for face in faces):
                smallest = max(round(box.width * 0.75), self._min_face)
                self._look(image, box.grown(0.5), smallest, max(round(box.width * 1.35), smallest + 8), faces)
        if time - self._searched_at >= SEARCH_EVERY and (region := self._changed_region(image, time)):
            self._look(image, region, self._min_face, None, faces)
        return [face for face in faces if is_watched(zones, face.box, image)]

    def _look(self, image: Image, region: Box, min_size: int, max_size: int | None, faces: list[Face]) -> None:
        """Add the faces in the region that are not in the list yet."""
        region = region.within(image)
        if min(region.width, region.height) < min_size:
            return
        for found in self._front_end.detect(image[region.slices], min_size=min_size, max_size=max_size):
            face = found.moved(region.x, region.y)
            if all(face.box.shared_area(f.box) < min(face.box.area, f.box.area) / 2 for f in faces):
                faces.append(face)

    def _changed_region(self, image: Image, time: float) -> Box | None:
        height, width = image.shape[:2]
        size = max(width // CELL, 1), max(height // CELL, 1)
        cells = cast(Image, cv2.resize(image[::2, ::2, 1], size, interpolation=cv2.INTER_AREA))
        before = self._searched
        if before is None or before.shape != cells.shape or time - self._whole_at >= WHOLE_FRAME_EVERY:
            self._whole_at, region = time, Box(0, 0, width, height)
        else:
            changed = Box(*cv2.boundingRect((cv2.absdiff(cells, before) > CHANGE).astype(np.uint8))).scaled(CELL)
            if not changed.area:
                return None
            # What moved may be only a part of a face, such as a hand that has left it.
            pad = max(self._min_face, min(changed.width, changed.height) // 2)
            region = Box(changed.x - pad, changed.y - pad, changed.width + 2 * pad, changed.height + 2 * pad)
        self._searched, self._searched_at = cells, time
        return region
