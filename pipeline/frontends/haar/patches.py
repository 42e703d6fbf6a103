"""Geometry: a face's surroundings at one standard size, and the 24×24 crops that are cut from them."""

from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.images import gray, resized

CROP = 24
FACE = 64
"""The side of the face's box within a patch."""
PATCH = 96

EYE_SPACING = 0.383
EYE_HEIGHT = -0.141
"""Where the eyes lie in an average Viola-Jones box, in box sides from its center."""

Crops: TypeAlias = NDArray[np.float32]
Pose: TypeAlias = NDArray[np.float64]
"""A 3×3 similarity from face coordinates (origin at the center, one box side as the unit) to a patch's pixels."""


def similarity(x: float, y: float, log_scale: float, angle: float) -> Pose:
    cos, sin = np.exp(log_scale) * np.cos(angle), np.exp(log_scale) * np.sin(angle)
    return np.array([[cos, -sin, x], [sin, cos, y], [0, 0, 1]])


MIDDLE = (PATCH - 1) / 2
AS_BOXED = similarity(MIDDLE, MIDDLE, np.log(FACE), 0)


@dataclass(frozen=True, slots=True)
class Framing:
    """The part of a face that a crop shows, in face coordinates."""

    width: float
    height: float
    lowered: float = 0.0

    def cut(self, patch: Image, pose: Pose) -> Crops:
        # Sampling at twice the size and averaging keeps fine texture from aliasing.
        side = 2 * CROP
        across, down, middle = self.width / side, self.height / side, (side - 1) / 2
        to_face = np.array([[across, 0, -across * middle], [0, down, self.lowered - down * middle], [0, 0, 1]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        fine = cv2.warpAffine(patch, (pose @ to_face)[:2], (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(cv2.resize(fine.astype(np.float32), (CROP, CROP), interpolation=cv2.INTER_AREA), np.float32)


def patch_around(image: Image, square: Box) -> Image:
    """A gray patch of the standard size with the square in its middle.

    Past the image's edges, the image's last pixels repeat.
    """
    window = square.grown((PATCH - FACE) / FACE / 2)
    inside = window.within(image)
    if not inside.area:
        return np.zeros((PATCH, PATCH), np.uint8)
    top, left = inside.y - window.y, inside.x - window.x
    bottom, right = window.height - inside.height - top, window.width - inside.width - left
    pixels = cv2.copyMakeBorder(gray(image[inside.slices]), top, bottom, left, right, cv2.BORDER_REPLICATE)
    return resized(np.asarray(pixels, np.uint8), PATCH, PATCH)


def box_at(pose: Pose, square: Box) -> Box:
    """The upright square in the image for a pose in the patch around `square`."""
    scale = square.width / FACE
    side = np.hypot(pose[0, 0], pose[1, 0]) * scale
    x, y = square.center + (pose[:2, 2] - MIDDLE) * scale - side / 2
    return Box(round(x), round(y), round(side), round(side))
