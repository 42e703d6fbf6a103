"""The whole frame in which somebody was seen. Unlike a crop it shows what happened, and whoever else was there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.images import halved_to

LONGEST_SIDE = 1280
JPEG_QUALITY = 80
MARK = (0, 220, 255)

Polygon = Sequence[Sequence[float]]
"""A polygon's corners as (x, y), in fractions of the frame."""


@dataclass(frozen=True, slots=True)
class Scene:
    jpeg: bytes
    box: Box
    """Where the person is in the scene.

    The box is drawn only when the scene is shown, so that one JPEG serves everybody who was there.
    """
    quality: float
    """The quality of the person's face, or 0 for a body."""
    since: float
    until: float
    """The scene was taken between `since` and `until`. The two are equal unless another system took it."""

    def marked(self) -> bytes:
        """The scene as a JPEG, with the person's box drawn on it."""
        pixels = np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR), np.uint8)
        box = self.box.within(pixels)
        cv2.rectangle(pixels, (box.x, box.y, box.width, box.height), MARK, max(max(pixels.shape) // 320, 2))
        return _encoded(pixels)


class Backdrop(NamedTuple):
    """A frame that is ready to be the scene of anybody in it."""

    jpeg: bytes
    scale: float

    @classmethod
    def of(cls, image: Image, blanked: Sequence[Polygon]) -> Self:
        scale = min(LONGEST_SIDE / max(image.shape[:2]), 1)
        width, height = (max(round(side * scale), 1) for side in image.shape[1::-1])
        # Averaging is several times slower than interpolating, and is needed only below half the size.
        shrink = halved_to if scale < 0.5 else lambda image, *size: cv2.resize(image, size)
        pixels = np.asarray(shrink(image, width, height), np.uint8)
        for polygon in blanked:  # One at a time, or their overlap would stay.
            cv2.fillPoly(pixels, [np.rint(np.multiply(polygon, (width, height))).astype(np.int32)], (0, 0, 0))
        return cls(_encoded(pixels), scale)

    def scene(self, box: Box, quality: float, span: tuple[float, float]) -> Scene:
        return Scene(self.jpeg, box.scaled(self.scale), quality, *span)


def _encoded(pixels: Image) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
