"""How much of a cosine two faces owe to lying where many people's faces lie.

A network puts all children close together, and all dark or blurred faces too. Each such crowd is a direction in which
the vectors of a mixed population reach unusually far. Two faces that share such a direction are no more likely to be
one person.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from facelearn.models.projection import Floats

MOST_AXES = 64
USUAL_SHARE = 0.8
"""The part that is not discounted, of what the average face shares with itself along the crowded directions.

A larger part would give names to other people's children.
"""


@dataclass(frozen=True, kw_only=True)
class Crowding:
    """The directions in which a population's faces crowd together. It holds nobody's own vector."""

    axes: tuple[tuple[float, ...], ...]
    """The crowded directions. The square of an axis's length is the share of a likeness along it that is discounted."""
    usual: float
    """The likeness along the axes that is not discounted, because the thresholds allow for that much.

    It is about what two good photos of an ordinary person share along them.
    """

    @classmethod
    def fit(cls, vectors: Floats) -> Self:
        """Find the crowded directions in the unit vectors of many people.

        The discounts half whiten the fullest directions. Whitening them wholly would cost people their names.
        """
        count = min(MOST_AXES, vectors.shape[1] // 2)
        _, reaches, directions = np.linalg.svd(vectors, full_matrices=False)
        discounts = 1 - reaches[count] / reaches[:count]
        axes = (np.sqrt(discounts)[:, None] * directions[:count]).astype(np.float64).round(4)
        usual = USUAL_SHARE * float(np.square(vectors @ axes.T).sum(axis=1).mean())
        return cls(axes=tuple(map(tuple, axes.tolist())), usual=round(usual, 2))

    def between(self, faces: Floats, others: Floats) -> Floats:
        """What to take off the cosine between each face and each of the others, as faces × others.

        It is never negative.
        """
        shared = faces @ self._discounting @ others.T
        return np.asarray(np.maximum(shared - self.usual, 0), np.float32)

    @cached_property
    def _discounting(self) -> Floats:
        axes = np.array(self.axes, np.float32)
        return axes.T @ axes
