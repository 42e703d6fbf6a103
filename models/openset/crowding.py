"""How much of a cosine two faces owe to lying where many people's faces lie.

A network puts all children close together, and all dark or blurred faces too. Each such crowd is a direction in which
the vectors of a mixed population reach unusually far. Two faces that share it are not the likelier to be one person.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from facelearn.models.projection import Floats

MOST_AXES = 64
USUAL_SHARE = 0.8
"""Of what the average face shares with itself, the part that is let pass. More would name other people's children."""


@dataclass(frozen=True, kw_only=True)
class Crowding:
    """It describes a population, and holds nobody's vector."""

    axes: tuple[tuple[float, ...], ...]
    """The crowded directions. The square of an axis's length is the share of a likeness along it that is discounted."""
    usual: float
    """About what two good photos of an ordinary person share along them. The thresholds allow for that much."""

    @classmethod
    def fit(cls, vectors: Floats) -> Self:
        """From the unit vectors of many people.

        The discounts half whiten the fullest directions. Whitening them wholly would cost people their names.
        """
        count = min(MOST_AXES, vectors.shape[1] // 2)
        _, reaches, directions = np.linalg.svd(vectors, full_matrices=False)
        discounts = 1 - reaches[count] / reaches[:count]
        axes = (np.sqrt(discounts)[:, None] * directions[:count]).astype(np.float64).round(4)
        usual = USUAL_SHARE * float(np.square(vectors @ axes.T).sum(axis=1).mean())
        return cls(axes=tuple(map(tuple, axes.tolist())), usual=round(usual, 2))

    def between(self, faces: Floats, others: Floats) -> Floats:
        """Faces × others: what to take off each cosine. It is never negative."""
        shared = faces @ self._discounting @ others.T
        return np.asarray(np.maximum(shared - self.usual, 0), np.float32)

    @cached_property
    def _discounting(self) -> Floats:
        axes = np.array(self.axes, np.float32)
        return axes.T @ axes
