"""The default features: gradient histograms of the 24×24 crop, projected onto what tells people apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from facelearn.models.openset.calibration import Calibration
from facelearn.models.projection import Projection, fit_discriminant
from facelearn.pipeline.faces import Image, Vectors
from facelearn.pipeline.frontends.haar.disturbances import Conditions, misaligned
from facelearn.pipeline.frontends.haar.histograms import CELLS, folded, histograms
from facelearn.pipeline.frontends.haar.patches import CROP, Framing, Pose

FRAMING = Framing(0.74, 0.86, lowered=0.02)
"""The part of the face that is read: brows to chin, without hair or background.

Hair changes by the day, and the background is shared by everyone in a room.
"""
BINS = 12
FEATURES = CELLS * CELLS * BINS // 2
DIMENSIONS = 256

ROOMS = 150
FACES_A_ROOM = 64
SIMULATION_WEIGHT = 0.4

CALIBRATION = Calibration(
    floor=0.51,
    growth=0.015,
    pooling=0.25,
    usual=0.16,
    margin=0.05,
    sample_discount=0.1,
    frame_allowance=0.1,
    caution=0.08,
    spread=0.1,
    reach=0.08,
)
"""The gate's constants for the shipped projection.

They were set on rooms that the projection never saw, since strangers come less close in the room where it was fitted.
"""
WARY = replace(CALIBRATION, floor=0.54)
"""The gate's constants for a user's own projection, on which nobody has measured how close strangers come."""


@dataclass(frozen=True, slots=True, eq=False)
class ClassicSpace:
    id: str
    projection: Projection
    calibration: Calibration

    name: ClassVar = "classic"
    version: ClassVar = 3
    dimensions: ClassVar = DIMENSIONS
    shapes: ClassVar[dict[str, tuple[int, ...]]] = {"mean": (FEATURES,), "axes": (FEATURES, DIMENSIONS)}
    same_track: ClassVar = 0.45
    same_visit: ClassVar = 0.62

    @classmethod
    def from_arrays(cls, id: str, arrays: dict[str, Vectors], *, is_shipped: bool) -> Self:
        return cls(id, Projection(arrays["mean"], arrays["axes"]), CALIBRATION if is_shipped else WARY)

    @staticmethod
    def features(patch: Image, pose: Pose) -> Vectors:
        # Light multiplies, and changes slowly across a face: in logarithms a high-pass takes it out.
        logs = np.log(FRAMING.cut(patch, pose) + 10)
        even = 100 * (logs - cv2.GaussianBlur(logs, (0, 0), 3))
        # Differences between interpolated pixels give truer angles than those that span two of the crop's own.
        smooth = cv2.resize(even, (2 * CROP, 2 * CROP), interpolation=cv2.INTER_CUBIC)
        return folded(histograms(np.asarray(smooth, np.float32), BINS))

    def learner_input(self, vectors: Vectors) -> Vectors:
        # A unit vector's values spread by 1/√d, so this keeps four standard deviations either side.
        return np.asarray(np.clip(0.5 + vectors * (DIMENSIONS**0.5 / 8), 0, 1), np.float32)

    @classmethod
    def fit(cls, faces: Sequence[tuple[Image, Pose]], people: NDArray[np.intp]) -> dict[str, Vectors]:
        random = np.random.default_rng(0)
        rows = np.array([cls.features(patch, pose) for patch, pose in faces])

        def changes_under(conditions: Conditions) -> Vectors:
            chosen = random.choice(len(faces), FACES_A_ROOM, replace=False)
            views = [(conditions.applied(faces[n][0], random), misaligned(faces[n][1], random)) for n in chosen]
            return np.asarray([cls.features(*view) for view in views] - rows[chosen], np.float32)

        rooms = np.array([changes_under(Conditions.draw(random)) for _ in range(ROOMS)])
        # Scaled so that real photos of one person decide the whitening, and the simulation only fills their gaps.
        changes = [SIMULATION_WEIGHT * rooms.reshape(-1, FEATURES) / (ROOMS * FACES_A_ROOM) ** 0.5]
        repeated = [rows[people == person] for person in np.flatnonzero(np.bincount(people) > 1)]
        changes += [(own - own.mean(axis=0)) / sum(map(len, repeated)) ** 0.5 for own in repeated]
        projection = fit_discriminant(rows, np.concatenate(changes), rooms.mean(axis=1), DIMENSIONS)
        return {"mean": projection.mean, "axes": projection.axes}
