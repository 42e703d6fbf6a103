"""Simulated cameras and rooms, which show a fit what must not count as identity."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from facelearn.pipeline.faces import Image, Vectors
from facelearn.pipeline.frontends.haar.patches import PATCH, Pose, similarity
from facelearn.pipeline.images import compressed

MISALIGNMENT = np.array([0.012, 0.012, 0.025, 0.025])
"""The spread of simulated errors of alignment: across, down, log scale and radians."""


@dataclass(frozen=True, slots=True, eq=False)
class Conditions:
    blur: float
    sharpening: float
    light: Vectors
    """A gain for each pixel of a patch."""
    noise: float
    jpeg: int
    """A JPEG quality, or 0 for no compression."""

    @classmethod
    def draw(cls, random: np.random.Generator) -> Self:
        def sometimes(chance: float, most: float) -> float:
            return random.uniform(0, most) if random.random() < chance else 0.0

        x, y = np.meshgrid(*[np.linspace(-1.5, 1.5, PATCH)] * 2)
        slopes = random.normal(size=5) * (0.5, 0.5, 0.4, 0.4, 0.2) * (random.random() < 0.7)
        light = random.uniform(0.55, 1.1) * np.exp(np.stack([x, y, x * x, y * y, x * y], axis=-1) @ slopes)
        blur, sharpening, noise, jpeg = sometimes(0.5, 2.2), sometimes(0.2, 1.5), sometimes(0.5, 14), sometimes(0.4, 40)
        return cls(blur, sharpening, light.astype(np.float32), noise, round(jpeg) + 8 * bool(jpeg))

    def applied(self, patch: Image, random: np.random.Generator) -> Image:
        pixels = _blurred(patch.astype(np.float32), self.blur)
        pixels = np.clip(pixels + self.sharpening * (pixels - _blurred(pixels, 1.5)), 0, 255)
        noisy = pixels * self.light + self.noise * random.normal(size=patch.shape)
        levels = np.asarray(np.clip(noisy, 0, 255), np.uint8)
        return compressed(levels, self.jpeg) if self.jpeg else levels


def misaligned(pose: Pose, random: np.random.Generator) -> Pose:
    return pose @ similarity(*random.normal(size=4) * MISALIGNMENT)


def _blurred(pixels: Vectors, sigma: float) -> Vectors:
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), sigma), np.float32) if sigma else pixels
