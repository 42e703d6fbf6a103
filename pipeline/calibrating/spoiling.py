"""Simulated faults of real cameras, which show a fit what a poor picture does to a face's vector."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from facelearn.pipeline.faces import Face, Image
from facelearn.pipeline.images import color, compressed, resized

CLOTH = ((230, 200, 160), (235, 235, 235), (30, 30, 30), (120, 140, 60))
"""Colors of masks, in BGR."""
MASK = np.array([-1 + 0.5j, 0.25j, 1 + 0.5j, 0.85 + 1.6j, 0.25 + 1.8j, -0.25 + 1.8j, -0.85 + 1.6j])
"""The outline of a mask, as complex numbers: across + i down from between the eyes, with the mouth at i."""


@dataclass(frozen=True, kw_only=True)
class Spoiling:
    """A set of camera faults to apply to one picture.

    Each fault is drawn by itself, so that a fit cannot take one for the sign of another.
    """

    size: float
    """The width in pixels to which the face is shrunk, unless it is smaller already."""
    smear: float
    """The length of the motion blur, in face widths."""
    light: float
    is_infrared: bool
    noise: float
    jpeg: int
    mask: tuple[int, int, int] | None

    @classmethod
    def draw(cls, random: np.random.Generator) -> Self:
        def sometimes(chance: float, low: float, high: float, otherwise: float) -> float:
            return random.uniform(low, high) if random.random() < chance else otherwise

        is_night = random.random() < 0.3
        return cls(
            size=sometimes(0.6, 44, 90, 128),
            smear=sometimes(0.3, 0.05, 0.14, 0),
            light=random.uniform(0.2, 0.6) if is_night else sometimes(0.15, 0.1, 0.5, 1),
            is_infrared=is_night,
            noise=random.uniform(1, 6) if is_night else 0,
            jpeg=round(sometimes(0.5, 15, 60, 90)),
            mask=CLOTH[random.integers(len(CLOTH))] if random.random() < 0.12 else None,
        )

    def applied(self, image: Image, face: Face, random: np.random.Generator) -> Image:
        pixels, scale = color(image).copy(), min(self.size / face.box.width, 1)
        if self.mask and face.landmarks:
            left, right, _, *corners = (complex(*point) for point in face.landmarks)
            eyes, down = (left + right) / 2, (sum(corners) - left - right) / 2
            outline = eyes - 1j * down * MASK
            cv2.fillPoly(pixels, [np.column_stack([outline.real, outline.imag]).astype(np.int32)], self.mask)
        pixels = resized(pixels, *(max(round(side * scale), 1) for side in pixels.shape[1::-1]))
        levels = cv2.blur(pixels.astype(np.float32), (1 + round(self.smear * scale * face.box.width), 1))
        levels = (levels[..., 2] if self.is_infrared else levels) * self.light
        noisy = np.clip(levels + self.noise * random.normal(size=levels.shape), 0, 255).astype(np.uint8)
        return color(compressed(noisy, self.jpeg))
