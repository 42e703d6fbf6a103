"""A network from a face, aligned on five landmarks, to a vector: SFace (Zhong and others, 2021) or a user's own."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facelearn.pipeline.faces import Box, Image, Landmarks, Vectors
from facelearn.pipeline.images import HIGHLIGHTS, color, lift_for, lifted, window_of
from facelearn.pipeline.inference.protocols import Runtime

SIDE = 112
TEMPLATE = np.array(
    [38.2946 + 51.6963j, 73.5318 + 51.5014j, 56.0252 + 71.7366j, 41.5493 + 92.3655j, 70.7299 + 92.2041j]
)
"""Where the network was trained to see the landmarks, as x + iy."""
INNER = (slice(20, 100), slice(24, 88))
"""The part of a crop that is face."""
SMOOTHING = 0.6
"""The blur, in pixels of the picture, for a face that had to be brightened twofold or more.

Brightening a face brightens its noise too.
"""


@dataclass(frozen=True, kw_only=True)
class Feeding:
    """How a network wants its pixels: the order of the colors, the level to subtract, and the divisor."""

    rgb: bool
    center: float
    unit: float


class Embedder:
    def __init__(self, path: Path, runtime: Runtime) -> None:
        self._network = runtime.load(path)

    def embed(self, crop: Image, feeding: Feeding) -> Vectors:
        """The network's vector for an aligned crop. It is not scaled to length one.

        Its length matters: most networks give a shorter vector for a face that they cannot read.
        """
        blob = cv2.dnn.blobFromImage(crop, 1 / feeding.unit, mean=(feeding.center,) * 3, swapRB=feeding.rgb)
        # AdaFace's exports also give the vector's length, as an output of its own.
        outputs = self._network(np.asarray(blob, np.float32)).values()
        return np.array(max(outputs, key=np.size), np.float32).ravel()


def crop_of(image: Image, landmarks: Landmarks, width: float, *, zoom: float = 1) -> Image:
    """The face's crop for the network: aligned, and brightened if it is dim.

    `width` is the face's width in the image.
    """
    points = np.array(landmarks)
    crop = aligned(image, tuple(map(tuple, points.mean(axis=0) + (points - points.mean(axis=0)) / zoom)))
    gain = lift_for(crop[INNER].max(axis=2), below=HIGHLIGHTS)
    sigma = SMOOTHING * SIDE / max(width, 1) * min(gain - 1.3, 1)
    crop = lifted(crop, gain)
    return np.asarray(cv2.GaussianBlur(crop, (0, 0), min(sigma, 2)), np.uint8) if sigma > 0.3 else crop


def aligned(image: Image, landmarks: Landmarks) -> Image:
    """The face cut out of the image: shifted, turned and scaled so that its landmarks come closest to the template."""
    points = np.array([complex(*point) for point in landmarks])
    centered = points - points.mean()
    # Between complex numbers a similarity is one product, so least squares is one quotient.
    turn = np.vdot(centered, TEMPLATE - TEMPLATE.mean()) / max(np.vdot(centered, centered).real, 1)
    if abs(turn) < 0.75:
        # A warp only samples. A large face is first shrunk by averaging, or its fine texture would alias.
        reach = round(SIDE / max(abs(turn), 0.01))
        window = Box(round(points.real.mean()) - reach, round(points.imag.mean()) - reach, 2 * reach, 2 * reach)
        image, shrink = window_of(image, window, 2 * SIDE), reach / SIDE
        points, turn = (points - complex(window.x, window.y) + (0.5 + 0.5j) * (1 - shrink)) / shrink, turn * shrink
    shift = TEMPLATE.mean() - turn * points.mean()
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    return color(np.asarray(cv2.warpAffine(image, matrix, (SIDE, SIDE)), np.uint8))
