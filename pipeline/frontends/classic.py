"""The default features: gradient histograms of the 24×24 crop, projected onto what tells people apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from facelearn.models.gate import Calibration
from facelearn.models.pca import Projection, fit_discriminant
from facelearn.pipeline.faces import Image, Vectors
from facelearn.pipeline.frontends.histograms import CELLS, folded, histograms
from facelearn.pipeline.frontends.patches import CROP, Framing, Pose, similarity

FRAMING = Framing(0.74, 0.86, lowered=0.02)
"""Brows to chin, without hair or background: those change by the day, or are shared by everyone in a room."""
BINS = 12
FEATURES = CELLS * CELLS * BINS // 2
DIMENSIONS = 256


@dataclass(frozen=True, slots=True, eq=False)
class ClassicSpace:
    id: str
    projection: Projection

    name: ClassVar = "classic"
    version: ClassVar = 1
    dimensions: ClassVar = DIMENSIONS
    shapes: ClassVar[dict[str, tuple[int, ...]]] = {"mean": (FEATURES,), "axes": (FEATURES, DIMENSIONS)}
    same_track: ClassVar = 0.4
    same_visit: ClassVar = 0.7
    calibration: ClassVar = Calibration(
        floor=0.46, growth=0.015, usual=0.1, margin=0.05, sample_discount=0.1, frame_allowance=0.1, spread=0.1
    )

    @classmethod
    def from_arrays(cls, id: str, arrays: dict[str, Vectors]) -> Self:
        return cls(id, Projection(arrays["mean"], arrays["axes"]))

    @staticmethod
    def features(patch: Image, pose: Pose) -> Vectors:
        return _features(FRAMING.cut(patch, pose))

    def learner_input(self, vectors: Vectors) -> Vectors:
        # A unit vector's values spread by 1/√d, so this keeps four standard deviations either side.
        return np.asarray(np.clip(0.5 + vectors * (DIMENSIONS**0.5 / 8), 0, 1), np.float32)

    @classmethod
    def fit(cls, faces: Sequence[tuple[Image, Pose]], people: NDArray[np.intp]) -> dict[str, Vectors]:
        """Whitens how one person's photos differ, and how a photo differs from a disturbed copy of itself."""
        random = np.random.default_rng(0)
        rows = np.array([cls.features(patch, pose) for patch, pose in faces])
        disturbed = np.array([_features(_disturbed(patch, pose, random)) for patch, pose in faces])
        changes = [0.5 * (disturbed - rows) / len(rows) ** 0.5]
        repeated = [rows[people == person] for person in np.flatnonzero(np.bincount(people) > 1)]
        changes += [(own - own.mean(axis=0)) / sum(map(len, repeated)) ** 0.5 for own in repeated]
        projection = fit_discriminant(rows, np.concatenate(changes), DIMENSIONS, shrinkage=0.4)
        return {"mean": projection.mean, "axes": projection.axes}


def _features(crop: Vectors) -> Vectors:
    # Differences between interpolated pixels give truer angles than differences that span two of the crop's own.
    smooth = cv2.resize(crop, (2 * CROP, 2 * CROP), interpolation=cv2.INTER_CUBIC)
    return folded(histograms(np.asarray(smooth, np.float32), BINS))


def _disturbed(patch: Image, pose: Pose, random: np.random.Generator) -> Vectors:
    """The crop as another frame might show it: blurred, a little misaligned, relit and noisy."""
    if random.random() < 0.5:
        patch = np.asarray(cv2.GaussianBlur(patch, (0, 0), random.uniform(0.5, 1.6)), np.uint8)
    crop = FRAMING.cut(patch, pose @ similarity(*random.normal(size=4) * (0.012, 0.012, 0.025, 0.025)))
    across, down, gamma = random.normal(size=3) * (0.3, 0.2, 0.25)
    ramp = np.linspace(-1, 1, CROP)
    relit = 255 * (crop / 255) ** np.exp(gamma) * np.exp(across * ramp + down * ramp[:, None])
    return np.asarray(relit + random.normal(size=crop.shape) * random.uniform(0, 2), np.float32)
