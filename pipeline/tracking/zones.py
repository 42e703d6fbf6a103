"""The parts of a camera's picture that count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from facelearn.pipeline.faces import Box, Image


@dataclass(frozen=True)
class Zone:
    mode: Literal["watch", "ignore"]
    points: Sequence[Sequence[float]]
    """The polygon's corners as (x, y), in fractions of the frame, so that the zone survives a change of resolution."""

    @property
    def is_flat(self) -> bool:
        import cv2  # The store holds zones, and a command that needs only the store should start at once.

        return cv2.contourArea(cv2.convexHull(np.array(self.points, np.float32))) < 1e-7

    def turned(self, degrees: int) -> Self:
        """The zone that covers the same part of the view once the picture is turned clockwise, by right angles."""
        points = self.points
        for _ in range(degrees // 90 % 4):
            points = [(round(1 - y, 6), x) for x, y in points]
        return replace(self, points=points)

    def contains(self, x: float, y: float) -> bool:
        import cv2

        return cv2.pointPolygonTest(np.array(self.points, np.float32), (x, y), False) >= 0


def is_watched(zones: Sequence[Zone], box: Box, image: Image) -> bool:
    """Whether a box's center lies in a watched part of the picture.

    A zone to ignore wins over a zone to watch. If there is no zone to watch, all the rest of the frame is watched.
    """
    x, y = box.center[0] / image.shape[1], box.center[1] / image.shape[0]
    modes = {zone.mode for zone in zones if zone.contains(x, y)}
    return "ignore" not in modes and ("watch" in modes or all(zone.mode == "ignore" for zone in zones))


def ignored(zones: Sequence[Zone]) -> list[Sequence[Sequence[float]]]:
    """The polygons of the zones to ignore."""
    return [zone.points for zone in zones if zone.mode == "ignore"]


def watched_cells(zones: Sequence[Zone], cells: Image) -> Image:
    """Returns a mask in the shape of a small picture of the frame, with 1 where it is watched and 0 elsewhere."""
    if not zones:
        return np.ones(cells.shape, np.uint8)
    height, width = cells.shape
    return np.array(
        [[is_watched(zones, Box(x, y, 1, 1), cells) for x in range(width)] for y in range(height)], np.uint8
    )
