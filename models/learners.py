"""The public learners.

They check the input and translate the caller's own labels, for inner parts that know only integer ids.
"""

from abc import ABC, abstractmethod
from math import inf
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facelearn.models.amcs.amcs import Evolution
from facelearn.models.amcs.ensemble import CHUNK
from facelearn.models.amcs.settings import AmcsSettings
from facelearn.models.arrays import Labels, Reals, Rows
from facelearn.models.artmap.fam import Block, Hyperparameters, Network, complement_code
from facelearn.models.cores import core_budget
from facelearn.models.estimator import Estimator, conventional, theirs
from facelearn.models.isvm_learnpp.fusion import PAPER_C, PAPER_GAMMA, Fusion
from facelearn.models.isvm_learnpp.isvm import Machines
from facelearn.models.isvm_learnpp.learnpp import Committee
from facelearn.models.released import keep_old_places
from facelearn.models.validation import Label, as_features, as_labels, as_number, as_positive, as_reals

keep_old_places()  # A pickle names its learner, and so this module, before any of its parts.


class Learner(Estimator, ABC):
    """The methods that every learner has. Bad input raises ValueError and leaves the model as it was."""

    _span: Reals | None = None
    """After `fit`, the lowest and the highest value of each feature, which are mapped to 0 and 1."""

    def __init__(self) -> None:
        self._ids: dict[Label, int] = {}
        self._width = 0
        self._begin()

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn the rows X (samples × features) with the labels y.

        A label is an integer or a string, and may be known or new. `classes` is ignored.
        """
        features = self._features(X)
        labels = as_labels(y, len(features))
        if labels:
            if not self._width and self._begun_with != self.get_params():
                self._begin()
            unused = max(self._ids.values(), default=-1) + 1
            new = [label for label in dict.fromkeys(labels) if label not in self._ids]
            ids = self._ids | {label: unused + n for n, label in enumerate(new)}
            self._learn(features, np.array([ids[label] for label in labels], np.int64))
            self._ids, self._width = ids, features.shape[1]
        return self

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Forget everything, and learn these rows as one block."""
        (rows, labels), fresh = conventional(X, y), type(self)(**self.get_params())
        rows = as_reals(rows, 0)
        is_within = rows.min() >= 0 and rows.max() <= 1
        fresh._span = np.outer([0, 1], np.ones(rows.shape[1])) if is_within else np.stack([rows.min(0), rows.max(0)])
        vars(self).update(vars(fresh.partial_fit(rows, labels)))
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict one of the learned labels for each row. There is no answer for "none of them"."""
        self._needs(1)
        return self._labels(self._predict(self._features(X)))

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The accuracy: the share of the rows of X for which `predict` gives the label in y."""
        found = self.predict(X).tolist()
        return float(
            np.mean([a == b for a, b in zip(found, as_labels(np.ravel(np.array(y, object)), len(found)), strict=True)])
        )

    def forget(self, label: Label) -> None:
        """Remove all that was learned of a label. An unknown label changes nothing."""
        if label in self._ids:
            self._forget(self._ids.pop(label))
            self._width, self._span = (self._width, self._span) if self._ids else (0, None)

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels in rising order, with numbers before strings."""
        if not self._ids:
            raise AttributeError("classes_")
        return self._labels(
            np.array(
                [self._ids[label] for label in sorted(self._ids, key=lambda label: (isinstance(label, str), label))]
            )
        )

    @property
    def n_features_in_(self) -> int:
        if not self._ids:
            raise AttributeError("n_features_in_")
        return self._width

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self._ids)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_begun_with" not in state:  # The first release kept its settings only within its parts.
            self._begun_with = self._settings_in_use()
            vars(self).update(self._begun_with)

    def _settings_in_use(self) -> dict[str, Any]:
        return {"seed": None}

    def _begin(self) -> None:
        self._start()
        self._begun_with = self.get_params()

    def _needs(self, labels: int) -> None:
        if not self._ids:
            raise theirs("NotFittedError", ValueError)("the model has learned nothing: call partial_fit first, or fit")
        if len(self._ids) < labels:
            raise ValueError("the model has learned only one label: call partial_fit first")

    def _labels(self, found: Labels) -> NDArray[Any]:
        given = list(self._ids)
        labels = np.array(given)
        # NumPy turns integers into strings when it meets both, and very large ones into floats.
        if list(map(type, labels.tolist())) != list(map(type, given)):
            labels = np.array(given, dtype=object)
        return labels[np.searchsorted(list(self._ids.values()), found)]

    def _features(self, X: ArrayLike) -> NDArray[Any]:
        if self._span is not None:
            low, high = self._span
            X = ((as_reals(X, len(low), type(self).__name__) - low) / np.where(high > low, high - low, 1)).clip(0, 1)
        return as_features(X, self._width, type(self).__name__)

    @abstractmethod
    def _start(self) -> None:
        """Check the settings, and make parts that know nothing."""

    @abstractmethod
    def _learn(self, features: NDArray[Any], ids: Labels) -> None: ...

    @abstractmethod
    def _predict(self, features: NDArray[Any]) -> Labels: ...

    @abstractmethod
    def _forget(self, id_: int) -> None: ...


def _chunks(rows: int) -> list[slice]:
    """Slices that cut this many rows into chunks.

    The coded rows then stay in the processor's cache, however many there are.
    """
    return [slice(first, first + CHUNK) for first in range(0, max(rows, 1), CHUNK)]


class FuzzyArtmap(Learner):
    """One fuzzy ARTMAP network (Carpenter et al., 1992). It learns rows once, in the order given.

    `alpha` (above 0) is the choice parameter, `beta` (0 to 1) the learning rate, `epsilon` (−1 to 1) the step of
    match tracking and `rho` (0 to 1) the baseline vigilance. A row costs O(nodes × features).
    """

    def __init__(self, *, alpha: float = 0.001, beta: float = 1.0, epsilon: float = 0.001, rho: float = 0.0) -> None:
        self.alpha, self.beta, self.epsilon, self.rho = alpha, beta, epsilon, rho
        super().__init__()

    def _settings_in_use(self) -> dict[str, Any]:
        return self._network.hyperparameters._asdict()

    def _start(self) -> None:
        hyperparameters = Hyperparameters(
            as_number("alpha", self.alpha, 0, inf),
            as_number("beta", self.beta, 0, 1),
            as_number("epsilon", self.epsilon, -1, 1),
            as_number("rho", self.rho, 0, 1),
        )
        if not self.alpha:
            raise ValueError("alpha must be above 0: a box that fills the space would have no choice value")
        self._network = Network(hyperparameters)

    @property
    def n_nodes(self) -> int:
        return self._network.size

    def _learn(self, features: Rows, ids: Labels) -> None:
        for rows in _chunks(len(ids)):
            self._network = self._network.learn(Block(complement_code(features[rows]), ids[rows]))

    def _predict(self, features: Rows) -> Labels:
        chunks = (complement_code(features[rows]) for rows in _chunks(len(features)))
        return np.concatenate([self._network.predict(chunk) for chunk in chunks])

    def _forget(self, id_: int) -> None:
        self._network = self._network.forget(id_)


class Amcs(Learner):
    """The adaptive multi-classifier system of Connolly, Granger and Sabourin (2013).

    Each `partial_fit` is one block: a swarm evolves fuzzy ARTMAP networks on it, and an ensemble of them is chosen. The
    same `seed` and the same calls give the same model, on any number of cores. Learning uses all the cores that the
    process is allowed, or fewer if FACELEARN_CORES or NUMBA_NUM_THREADS says so. docs/how-it-works/method.md lists the
    departures from the paper.
    """

    def __init__(self, *, seed: int | None = None) -> None:
        self.seed = seed
        super().__init__()

    def _start(self) -> None:
        from numba import config

        threads = min(config.NUMBA_NUM_THREADS, core_budget())  # type: ignore[attr-defined]
        self._evolution = Evolution(seed=self.seed, settings=AmcsSettings(threads=threads))

    @property
    def n_nodes(self) -> int:
        """The number of nodes in the ensemble that predicts. The swarm's other networks are not counted."""
        return self._evolution.ensemble.n_nodes

    def _learn(self, features: Rows, ids: Labels) -> None:
        for _ in self._evolution.update(features, ids):
            pass

    def _predict(self, features: Rows) -> Labels:
        return self._evolution.ensemble.predict(features)

    def _forget(self, id_: int) -> None:
        self._evolution.forget(id_)


class _OfReals(Learner):
    """A learner whose features need not lie in [0, 1]."""

    def _features(self, X: ArrayLike) -> Reals:
        return as_reals(X, self._width, type(self).__name__)


class IncrementalSvm(_OfReals):
    """The exact incremental SVM of Cauwenberghs and Poggio (2000), with the kernel exp(−gamma |a − b|²).

    After any additions and removals it is the batch SVM of the rows that remain. Each label has a machine of its own,
    against all others. It keeps every row, and 8 bytes for each pair of rows.
    """

    def __init__(self, *, C: float = PAPER_C, gamma: float = PAPER_GAMMA) -> None:
        self.C, self.gamma = C, gamma
        super().__init__()

    def _settings_in_use(self) -> dict[str, Any]:
        return {"C": self._machines.C, "gamma": self._machines.gamma}

    def _start(self) -> None:
        self._machines = Machines(C=as_positive("C", self.C), gamma=as_positive("gamma", self.gamma))

    def decision_function(self, X: ArrayLike) -> Reals:
        """The machines' decision values for each row.

        With two labels, each row has one value, which is positive for the larger label. With more labels, the result is
        rows × labels, in rising order of label and with numbers before strings.
        """
        self._needs(2)
        ids = [self._ids[label] for label in self.classes_.tolist()]
        decisions = self._machines.decisions(self._features(X))[:, np.searchsorted(self._machines.people, ids)]
        return decisions[:, 1] if len(ids) == 2 else decisions

    def unlearn(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Remove rows that were learned with these labels. If a row was learned twice, one copy is removed."""
        features, machines = self._features(X), self._machines
        leaving = np.zeros(len(machines.labels), bool)
        for n, label in enumerate(as_labels(y, len(features))):
            own = np.flatnonzero((machines.labels == self._ids.get(label, -1)) & ~leaving)
            copies = own[(machines.rows[own] == features[n]).all(axis=1)] if len(own) else own
            if not len(copies):
                raise ValueError(f"X[{n}] is not among the rows learned with the label {label!r}")
            leaving[copies[-1]] = True
        machines.unlearn(leaving)
        self._ids = {label: id_ for label, id_ in self._ids.items() if id_ in machines.people}
        self._width = self._width if self._ids else 0
        return self

    def leave_one_out_error(self) -> float:
        """The share of the learned rows that would be misnamed if each in turn were unlearned."""
        self._needs(2)
        return float(np.mean(self._machines.leave_one_out() != self._machines.labels))

    def _learn(self, features: Reals, ids: Labels) -> None:
        self._machines.learn(features, ids)

    def _predict(self, features: Reals) -> Labels:
        return self._machines.predict(features)

    def _forget(self, id_: int) -> None:
        self._machines.unlearn(self._machines.labels == id_)


class LearnPP(_OfReals):
    """Learn++ (Polikar et al., 2001): each `partial_fit` boosts three small neural networks, and all of them vote."""

    def __init__(self, *, seed: int | None = None) -> None:
        self.seed = seed
        super().__init__()

    def _start(self) -> None:
        self._committee = Committee(seed=self.seed)

    def _learn(self, features: Reals, ids: Labels) -> None:
        self._committee.learn(features, ids)

    def _predict(self, features: Reals) -> Labels:
        return self._committee.predict(features)

    def _forget(self, id_: int) -> None:
        self._committee.forget(id_)


class IsvmLearnPP(_OfReals):
    """The sum of a default `IncrementalSvm` and a `LearnPP`, each weighted by its accuracy on held-out rows."""

    def __init__(self, *, seed: int | None = None) -> None:
        self.seed = seed
        super().__init__()

    def _start(self) -> None:
        self._fusion = Fusion(seed=self.seed)

    def _learn(self, features: Reals, ids: Labels) -> None:
        self._fusion.partial_fit(features, ids)

    def _predict(self, features: Reals) -> Labels:
        return self._fusion.predict(features)

    def _forget(self, id_: int) -> None:
        self._fusion.forget(id_)
