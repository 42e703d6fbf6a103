"""ISVM-Learn++ (Chefrour and others): the weighted sum of an incremental SVM and Learn++, equation 7."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facelearn.models.arrays import Arrays, Labels, Reals, part, prefixed
from facelearn.models.isvm_learnpp.isvm import Machines
from facelearn.models.isvm_learnpp.learnpp import Committee
from facelearn.models.isvm_learnpp.perceptron import softmax
from facelearn.models.validation import as_ids, as_reals

PAPER_C, PAPER_GAMMA = 10.0, 0.25
HELD_OUT_EVERY = 4
SHARPNESS = 4
"""The factor on the machines' decisions before they become shares.

With it, a lead of a whole margin, which is 2, all but decides.
"""


class Fusion:
    """The weighted sum of an incremental SVM and Learn++, over non-negative integer labels.

    It offers what the service asks of a serving ensemble.
    """

    def __init__(self, *, seed: int | None = None) -> None:
        self._machines, self._committee = Machines(C=PAPER_C, gamma=PAPER_GAMMA), Committee(seed=seed)
        self._tally: Reals = np.zeros(3)
        """Three counts of held-out rows: those that the SVM named, those that Learn++ named, and all."""

    @property
    def n_nodes(self) -> int:
        return sum(member["nodes"] for member in self.describe())

    @property
    def rates(self) -> Reals:
        """Each part's recognition rate, which is a half until rows have been held out."""
        return np.asarray((self._tally[:2] + 1) / (self._tally[2] + 2))

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn a block. Some of its rows are first held out to test both parts, which then learn those rows too."""
        rows = as_reals(X, self._width)
        labels = as_ids(y, len(rows))
        if not len(labels):
            return self
        held = np.zeros(len(labels), bool)
        if len(np.union1d(self._machines.people, labels)) > 1:
            for label in np.unique(labels):
                held[np.flatnonzero(labels == label)[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]] = True
        self._machines.learn(rows[~held], labels[~held])
        if held.any():
            trial = Committee.from_arrays(self._committee.to_arrays())
            trial.learn(rows[~held], labels[~held])
            right = np.array([self._machines.predict(rows[held]), trial.predict(rows[held])]) == labels[held]
            self._tally = self._tally + np.append(right.sum(axis=1), held.sum())
            self._machines.learn(rows[held], labels[held])
        self._committee.learn(rows, labels)
        return self

    def predict(self, X: ArrayLike, among: Labels | None = None) -> Labels:
        rows, (of_svm, of_committee) = as_reals(X, self._width), self.rates
        shares = of_svm * softmax(SHARPNESS * self._machines.decisions(rows))
        shares += of_committee * self._committee.shares(rows)
        if among is not None:
            shares[:, ~np.isin(self._machines.people, among)] = -1
        return np.asarray(self._machines.people[shares.argmax(axis=1)])

    def forget(self, label: int) -> None:
        self._machines.unlearn(self._machines.labels == label)
        self._committee.forget(label)

    def copy(self) -> Self:
        return self.from_arrays(self.to_arrays())

    def describe(self) -> list[dict[str, Any]]:
        """The settings, size and error of the two parts.

        The SVM's nodes are its support vectors, and Learn++'s are its hidden units. The error is on held-out rows.
        """
        machines, members = self._machines, self._committee.members
        errors = (1 - self._tally[:2] / self._tally[2]).tolist() if self._tally[2] else [None, None]
        parts: list[dict[str, Any]] = [
            {"kind": "isvm", "C": machines.C, "gamma": machines.gamma, "nodes": machines.support_vectors},
            {"kind": "learnpp", "networks": len(members), "nodes": sum(each.hidden.shape[1] for each in members)},
        ]
        return [each | {"error": error} for each, error in zip(parts, errors, strict=True)] if members else []

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        parts = prefixed("isvm", self._machines.to_arrays()) | prefixed("learnpp", self._committee.to_arrays())
        return parts | {"tally": self._tally}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        self = cls()
        self._machines = Machines.from_arrays(part("isvm", arrays))
        self._committee, self._tally = Committee.from_arrays(part("learnpp", arrays)), arrays["tally"]
        return self

    @property
    def _width(self) -> int:
        return self._machines.rows.shape[1] if len(self._machines.labels) else 0
