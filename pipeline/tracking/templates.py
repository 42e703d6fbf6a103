"""Finds a face again by the picture of its eyes, for a small part of what the detector costs."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from facelearn.pipeline.faces import Box, Image, Vectors
from facelearn.pipeline.images import halved_to

EYES = 0.55
"""The upper share of a face, which hands, cups and speech leave alone."""
STEADY = 0.2
"""The most that the eyes' picture may change between frames, relative to its contrast, to count as steady.

A cut to another person in the same place and light gives 0.33 or more.
"""

WIDTH = 32
"""A face is matched at this many pixels across."""
REACH = 0.5
"""How far from its expected place a face is looked for, in its own widths."""
SAME_PICTURE = 0.9
"""The correlation from which a face's picture counts as unchanged.

Of 2,080 pairs of two people in the same place and light, the closest gave 0.89.
"""
NEXT_FRAME = 0.8
"""The correlation from which a face is followed from one frame to the next.

Nine in ten walking faces reach it, but so does one pair of two people in seven. So it only says where a face is. The
next shot has to show whose face it is.
"""


def eyes_of(face: Box) -> Box:
    return Box(face.x, face.y, face.width, round(face.height * EYES))


def glance(image: Image, face: Box) -> Vectors:
    """A thumbnail of the eyes, less its mean."""
    eyes = eyes_of(face).within(image)
    if not eyes.area:
        return np.zeros((16, 16, *image.shape[2:]), np.float32)
    small = cv2.resize(image[eyes.slices], (16, 16), interpolation=cv2.INTER_AREA).astype(np.float32)
    return np.asarray(small - small.mean(axis=(0, 1)), np.float32)


def is_steady(before: Vectors, now: Vectors) -> bool:
    return bool(np.abs(now - before).sum() < STEADY * (np.abs(now).sum() + np.abs(before).sum()))


@dataclass(frozen=True, slots=True, eq=False)
class Template:
    pixels: Image
    scale: float

    @classmethod
    def cut(cls, luma: Image, face: Box) -> Self:
        scale = WIDTH / face.width
        return cls(_scaled(luma, eyes_of(face).within(luma), scale), scale)

    def match(self, luma: Image, near: Box, *, rescaled: bool = False) -> tuple[Box, float]:
        """Find where the template fits best around the box, and return that place and its correlation.

        With `rescaled`, the face is taken to have the box's size by now.
        """
        window = eyes_of(near).grown(REACH).within(luma)
        pixels = _scaled(luma, window, WIDTH / near.width if rescaled else self.scale)
        if any(have < need for have, need in zip(pixels.shape, self.pixels.shape, strict=True)):
            return near, 0.0
        _, correlation, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(pixels, self.pixels, cv2.TM_CCOEFF_NORMED))
        left = window.x + round(x * window.width / pixels.shape[1])
        top = window.y + round(y * window.height / pixels.shape[0])
        # A flat template correlates with anything.
        return Box(left, top, near.width, near.height), correlation if np.ptp(self.pixels) else 0.0


def _scaled(luma: Image, box: Box, scale: float) -> Image:
    if not box.area:
        return np.zeros((1, 1), np.uint8)
    return halved_to(luma[box.slices], max(round(box.width * scale), 1), max(round(box.height * scale), 1))
