"""The incremental SVM over many people: one exact machine for each, against everybody else."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from facelearn.models.arrays import Arrays, Flags, Labels, Reals

CHUNK = 1024
"""The number of rows whose kernel values are computed together."""
SPARE = 1.1


class Machines:
    """One SVM for each person, over non-negative integer labels.

    It keeps every row. While it learns, it also keeps 8 bytes for each pair of rows.
    """

    def __init__(self, *, C: float, gamma: float) -> None:
        self.C, self.gamma = C, gamma
        self.rows: Reals = np.empty((0, 0))
        self.labels: Labels = np.empty(0, np.int64)
        self.people: Labels = np.empty(0, np.int64)
        self._alphas: Reals = np.empty((0, 0))
        """Each machine's coefficient for each row, as people × rows."""
        self._biases: Reals = np.empty(0)
        self._gram: Reals = np.empty((0, 0))
        self._cached = 0
        """The number of rows whose kernel values are in `_gram`."""

    @property
    def support_vectors(self) -> int:
        return int(self._alphas.any(axis=0).sum())

    def learn(self, rows: Reals, labels: Labels) -> None:
        if not len(labels):
            return
        people = np.union1d(self.people, labels)
        known = np.searchsorted(people, self.people)
        alphas, biases = np.zeros((len(people), len(self.labels) + len(labels))), np.zeros(len(people))
        alphas[known, : len(self.labels)], biases[known] = self._alphas, self._biases
        self.rows = np.concatenate([self.rows.reshape(len(self.labels), rows.shape[1]), rows])
        self.labels = np.concatenate([self.labels, labels])
        self.people, self._alphas, self._biases = people, alphas, biases
        self._adapt(np.zeros(len(self.labels), bool))

    def unlearn(self, leaving: Flags) -> None:
        staying = np.isin(self.people, self.labels[~leaving])
        self.people, self._alphas, self._biases = self.people[staying], self._alphas[staying], self._biases[staying]
        self._adapt(leaving)
        cached = np.flatnonzero(~leaving[: self._cached])
        self._gram, self._cached = self._gram[np.ix_(cached, cached)], len(cached)
        self.rows, self.labels = self.rows[~leaving], self.labels[~leaving]
        self._alphas = np.ascontiguousarray(self._alphas[:, ~leaving])

    def decisions(self, rows: Reals) -> Reals:
        """Each machine's decision value for each row, as rows × people."""
        support = self._alphas.any(axis=0)
        weights = (self._alphas[:, support] * self._signs(self.people[:, None])[:, support]).T
        chunks = (rows[first : first + CHUNK] for first in range(0, max(len(rows), 1), CHUNK))
        return np.concatenate([self._kernel(chunk, self.rows[support]) @ weights + self._biases for chunk in chunks])

    def predict(self, rows: Reals) -> Labels:
        return np.asarray(self.people[self.decisions(rows).argmax(axis=1)])

    def leave_one_out(self) -> Labels:
        """For each learned row, the label that the machines give it once they have unlearned it.

        There must be at least two people.
        """
        from facelearn.models.isvm_learnpp.svm_kernels import adapt

        gram, count = self._full_gram(), len(self.labels)
        decisions = np.empty((count, len(self.people)))
        for n, person in enumerate(self.people):
            y, alpha = self._signs(person), self._alphas[n]
            decisions[:, n] = gram[:count, :count] @ (y * alpha) + self._biases[n]
            # A row without weight matters only if it bounds a bias that no margin vector fixes.
            is_fixed = ((alpha > 0) & (alpha < self.C)).any()
            for row in np.flatnonzero(alpha) if is_fixed else range(count):
                leaving, trial = np.arange(count) == row, alpha.copy()
                if len(np.unique(y[~leaving])) == 1:
                    decisions[row, n] = -y[row] * np.inf
                else:
                    bias = adapt(gram, y, trial, self._biases[n], leaving, self.C)
                    decisions[row, n] = gram[row, :count] @ (y * trial) + bias
        return np.asarray(self.people[decisions.argmax(axis=1)])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        learned = {"rows": self.rows, "labels": self.labels, "alphas": self._alphas, "biases": self._biases}
        return learned | {"settings": np.array([self.C, self.gamma])}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        self = cls(C=float(arrays["settings"][0]), gamma=float(arrays["settings"][1]))
        self.rows, self.labels, self.people = arrays["rows"], arrays["labels"], np.unique(arrays["labels"])
        self._alphas, self._biases = arrays["alphas"].copy(), arrays["biases"].copy()
        return self

    def _adapt(self, leaving: Flags) -> None:
        from facelearn.models.isvm_learnpp.svm_kernels import adapt

        if len(self.people) < 2:
            self._alphas[:], self._biases[:] = 0, 0
            return
        gram, is_pair = self._full_gram(), len(self.people) == 2
        for n, person in enumerate(self.people[: 1 if is_pair else None]):
            self._biases[n] = adapt(gram, self._signs(person), self._alphas[n], self._biases[n], leaving, self.C)
        if is_pair:  # Without a third person, each machine is the other's mirror image.
            self._alphas[1], self._biases[1] = self._alphas[0], -self._biases[0]

    def _signs(self, person: Labels | np.int64) -> Reals:
        return np.where(self.labels == person, 1.0, -1.0)

    def _full_gram(self) -> Reals:
        count, cached = len(self.labels), self._cached
        if count > len(self._gram):
            larger = np.empty((round(count * SPARE), round(count * SPARE)))
            larger[:cached, :cached] = self._gram[:cached, :cached]
            self._gram = larger
        for first in range(cached, count, CHUNK):
            last = min(first + CHUNK, count)
            self._gram[first:last, :last] = self._kernel(self.rows[first:last], self.rows[:last])
            self._gram[:first, first:last] = self._gram[first:last, :first].T
        np.fill_diagonal(self._gram, 1)
        self._cached = count
        return self._gram

    def _kernel(self, left: Reals, right: Reals) -> Reals:
        # Far from the origin, the expanded square would cancel the digits that hold the distance.
        left, right = left - self.rows[0], right - self.rows[0]
        squares = np.square(left).sum(axis=1)[:, None] + np.square(right).sum(axis=1) - 2 * left @ right.T
        return np.asarray(np.exp(-self.gamma * np.maximum(squares, 0)))
