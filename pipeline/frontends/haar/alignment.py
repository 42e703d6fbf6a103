"""Linear regressions that correct a Viola-Jones box, and a linear test of whether it holds a face at all.

The box wanders by a few percent from frame to frame and ignores a tilted head. Haar eye detectors wander more, and
often find nothing. A regression that was fitted to thousands of their answers has averaged that noise out
(supervised descent; Xiong and De la Torre, 2013).
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from facelearn.models.projection import Projection
from facelearn.pipeline.faces import Image, Vectors
from facelearn.pipeline.frontends.haar.arrays import SHIPPED, read_arrays, write_arrays
from facelearn.pipeline.frontends.haar.histograms import CELLS, folded, histograms
from facelearn.pipeline.frontends.haar.patches import AS_BOXED, Framing, Pose, similarity

WHOLE_BOX = Framing(1.0, 1.0)
BINS = 8
FEATURES = CELLS * CELLS * BINS


def view(patch: Image, pose: Pose) -> Vectors:
    return histograms(WHOLE_BOX.cut(patch, pose), BINS)


def align(patch: Image, coarse: Projection, fine: Projection) -> Pose:
    pose = AS_BOXED
    for step in (coarse, coarse, fine, fine):
        pose = pose @ similarity(*step(view(patch, pose).ravel()).tolist())
    return pose


@dataclass(frozen=True, slots=True, eq=False)
class Aligner:
    coarse: Projection
    fine: Projection
    """The regressions from a view to the shift, change of scale and turn that would put the eyes in their places."""
    verifier: Projection
    """The regression from an aligned view to a number near 1 for a face, and near −1 for anything else."""

    def pose(self, patch: Image) -> Pose:
        return align(patch, self.coarse, self.fine)

    def likeness(self, patch: Image, pose: Pose) -> float:
        return float(self.verifier(folded(view(patch, pose)))[0])

    def save(self, path: Path) -> None:
        parts = {"coarse": self.coarse, "fine": self.fine, "verifier": self.verifier}
        means = {f"{name}_mean": part.mean for name, part in parts.items()}
        write_arrays(path, "alignment", means | {f"{name}_axes": part.axes for name, part in parts.items()})

    @classmethod
    def load(cls, path: Path = SHIPPED / "alignment.npz") -> Self:
        sizes = {"coarse": (FEATURES, 4), "fine": (FEATURES, 4), "verifier": (FEATURES // 2, 1)}
        shapes: dict[str, tuple[int, ...]] = {f"{name}_mean": size[:1] for name, size in sizes.items()}
        arrays = read_arrays(path, "alignment", shapes | {f"{name}_axes": size for name, size in sizes.items()})
        return cls(*(Projection(arrays[f"{name}_mean"], arrays[f"{name}_axes"]) for name in sizes))
