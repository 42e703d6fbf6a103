"""The public learners: checked input and the caller's own labels, around parts that know only integer ids."""

from abc import ABC, abstractmethod
from math import inf
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facelearn.models.amcs import Evolution
from facelearn.models.fam import Block, Hyperparameters, Network, complement_code
from facelearn.models.inputs import Label, as_features, as_labels, as_number
from facelearn.models.kernels import Labels, Rows


class Learner(ABC):
    """What every learner promises. Bad input raises ValueError and leaves the model as it was."""

    def __init__(self) -> None:
        self._ids: dict[Label, int] = {}
        self._width = 0

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn rows X (samples × features, in [0, 1]) with labels y: integers or strings, known or new."""
        features = as_features(X, self._width)
        labels = as_labels(y, len(features))
        if labels:
            unused = max(self._ids.values(), default=-1) + 1
            new = [label for label in dict.fromkeys(labels) if label not in self._ids]
            ids = self._ids | {label: unused + n for n, label in enumerate(new)}
            self._learn(features, np.array([ids[label] for label in labels], np.int64))
            self._ids, self._width = ids, features.shape[1]
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """One of the learned labels for each row. There is no answer for "none of them"."""
        if not self._ids:
            raise ValueError("the model has learned nothing: call partial_fit before predict")
        found = self._predict(as_features(X, self._width))
        given = list(self._ids)
        labels = np.array(given)
        # NumPy turns integers into strings when it meets both, and very large ones into floats.
        if list(map(type, labels.tolist())) != list(map(type, given)):
            labels = np.array(given, dtype=object)
        return labels[np.searchsorted(list(self._ids.values()), found)]

    def forget(self, label: Label) -> None:
        """Remove all that was learned of a label. An unknown label changes nothing."""
        if label in self._ids:
            self._forget(self._ids.pop(label))
            self._width = self._width if self._ids else 0

    @abstractmethod
    def _learn(self, features: Rows, ids: Labels) -> None: ...

    @abstractmethod
    def _predict(self, features: Rows) -> Labels: ...

    @abstractmethod
    def _forget(self, id_: int) -> None: ...


class FuzzyArtmap(Learner):
    """One fuzzy ARTMAP network (Carpenter et al., 1992). It learns rows once, in the order given.

    `alpha` (above 0) is the choice parameter, `beta` (0 to 1) the learning rate, `epsilon` (−1 to 1) the step of
    match tracking and `rho` (0 to 1) the baseline vigilance. A row costs O(nodes × features).
    """

    def __init__(self, *, alpha: float = 0.001, beta: float = 1.0, epsilon: float = 0.001, rho: float = 0.0) -> None:
        super().__init__()
        hyperparameters = Hyperparameters(
            as_number("alpha", alpha, 0, inf),
            as_number("beta", beta, 0, 1),
            as_number("epsilon", epsilon, -1, 1),
            as_number("rho", rho, 0, 1),
        )
        if not alpha:
            raise ValueError("alpha must be above 0: a box that fills the space would have no choice value")
        self._network = Network(hyperparameters)

    @property
    def n_nodes(self) -> int:
        return self._network.size

    def _learn(self, features: Rows, ids: Labels) -> None:
        self._network = self._network.learn(Block(complement_code(features), ids))

    def _predict(self, features: Rows) -> Labels:
        return self._network.predict(complement_code(features))

    def _forget(self, id_: int) -> None:
        self._network = self._network.forget(id_)


class Amcs(Learner):
    """The adaptive multi-classifier system of Connolly, Granger and Sabourin (2013).

    Each `partial_fit` is one block: a swarm evolves fuzzy ARTMAP networks on it, and an ensemble of them is chosen.
    The same `seed` and the same calls give the same model. docs/method.md lists the departures from the paper.
    """

    def __init__(self, *, seed: int | None = None) -> None:
        super().__init__()
        self._evolution = Evolution(seed=seed)

    @property
    def n_nodes(self) -> int:
        """The nodes of the ensemble that predicts, without those of the swarm behind it."""
        return self._evolution.ensemble.n_nodes

    def _learn(self, features: Rows, ids: Labels) -> None:
        for _ in self._evolution.update(features, ids):
            pass

    def _predict(self, features: Rows) -> Labels:
        return self._evolution.ensemble.predict(features)

    def _forget(self, id_: int) -> None:
        self._evolution.forget(id_)
