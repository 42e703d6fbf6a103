"""Chooses a face's name among the few people who come close to it."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from facelearn.models.amcs.ensemble import Ensemble
from facelearn.models.openset.index import GalleryIndex, SampleTable
from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.frontends.protocols import FeatureSpace


class Namer(Protocol):
    """The part of a learner that the recognizer needs: predicting a label among given people."""

    def predict(self, X: Vectors, /, among: NDArray[np.int64]) -> NDArray[np.int64]: ...


@dataclass(frozen=True, eq=False)
class Naming:
    """Names a face among a few people, with the learner if it knows all of their samples.

    Otherwise a new network learns those samples on the spot.
    """

    space: FeatureSpace
    index: GalleryIndex
    learner: Namer | None = None
    learned: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    """The serials of the samples that the learner knows."""

    def knows(self, samples: SampleTable) -> bool:
        return self.learner is not None and bool(np.isin(samples.serials, self.learned).all())

    def predict(self, X: Vectors, /, among: NDArray[np.int64]) -> NDArray[np.int64]:
        samples = self.index.samples_of(among.tolist())
        if not len(samples.labels):  # They were deleted a moment ago.
            return samples.labels
        if self.learner is not None and self.knows(samples):
            return self.learner.predict(X, among)
        return Ensemble().partial_fit(self.space.learner_input(samples.vectors), samples.labels).predict(X)
