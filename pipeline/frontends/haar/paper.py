"""The features of Connolly, Granger and Sabourin (2013): 24×24 gray pixels, PCA to 64, min-max."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from facelearn.models.openset.calibration import Calibration
from facelearn.models.projection import Projection, fit_pca, unit
from facelearn.pipeline.faces import Image, Vectors
from facelearn.pipeline.frontends.haar.patches import CROP, EYE_SPACING, Framing, Pose

FRAMING = Framing(2 * EYE_SPACING, 2 * EYE_SPACING)
"""The paper's crop, in which the eyes are level and 12 of the 24 pixels apart."""
FEATURES = CROP * CROP
DIMENSIONS = 64


@dataclass(frozen=True, slots=True, eq=False)
class PaperSpace:
    id: str
    projection: Projection
    low: Vectors
    high: Vectors

    name: ClassVar = "paper"
    version: ClassVar = 3
    dimensions: ClassVar = DIMENSIONS
    shapes: ClassVar[dict[str, tuple[int, ...]]] = {
        "mean": (FEATURES,),
        "axes": (FEATURES, DIMENSIONS),
        "low": (DIMENSIONS,),
        "high": (DIMENSIONS,),
    }
    same_track: ClassVar = 0.65
    same_visit: ClassVar = 0.85
    calibration: ClassVar = Calibration(
        floor=0.65,
        growth=0.01,
        usual=0.2,
        margin=0.05,
        sample_discount=0.1,
        frame_allowance=0.1,
        caution=0.08,
        spread=0.1,
        reach=0.08,
    )

    @classmethod
    def from_arrays(cls, id: str, arrays: dict[str, Vectors], *, is_shipped: bool) -> Self:
        return cls(id, Projection(arrays["mean"], arrays["axes"]), arrays["low"], arrays["high"])

    @staticmethod
    def features(patch: Image, pose: Pose) -> Vectors:
        pixels = FRAMING.cut(patch, pose).ravel()
        return unit(pixels - pixels.mean())

    def learner_input(self, vectors: Vectors) -> Vectors:
        return np.asarray(np.clip((vectors - self.low) / np.maximum(self.high - self.low, 1e-6), 0, 1), np.float32)

    @classmethod
    def fit(cls, faces: Sequence[tuple[Image, Pose]], people: NDArray[np.intp]) -> dict[str, Vectors]:
        rows = np.array([cls.features(patch, pose) for patch, pose in faces])
        pca = fit_pca(rows, DIMENSIONS)
        # Min-max evens out the components for the learner. Whitening does the same for the gate's cosines.
        whitened = Projection(pca.mean, pca.axes / np.maximum(pca(rows).std(axis=0), 1e-6))
        vectors = unit(whitened(rows))
        return {"mean": whitened.mean, "axes": whitened.axes, "low": vectors.min(axis=0), "high": vectors.max(axis=0)}
