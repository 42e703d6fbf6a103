"""What the service asks of a learner."""

from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facelearn.models.arrays import Arrays


class ServingLearner(Protocol):
    """A learner that the service can predict with.

    Its labels are non-negative integers. It learns a block at once, and its state is plain arrays.
    """

    @property
    def n_nodes(self) -> int: ...

    def partial_fit(self, X: ArrayLike, y: ArrayLike, /) -> object: ...

    def predict(self, X: ArrayLike, /, among: NDArray[np.int64] | None = None) -> NDArray[np.int64]:
        """Predict a label for each row: one of those in `among`, or any learned label if `among` is None."""

    def forget(self, label: int, /) -> object: ...

    def copy(self) -> Self: ...

    def describe(self) -> list[dict[str, Any]]:
        """Each member's settings, size and error."""

    def to_arrays(self) -> dict[str, NDArray[Any]]: ...

    @classmethod
    def from_arrays(cls, arrays: Arrays, /) -> Self: ...
