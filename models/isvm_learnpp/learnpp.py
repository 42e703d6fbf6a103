"""Learn++ (Polikar and others, 2001), with the consult-and-vote of Learn++.NC (Muhlbaier and others, 2009)."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from facelearn.models.arrays import Arrays, Labels, Reals, part, prefixed
from facelearn.models.isvm_learnpp.perceptron import Perceptron
from facelearn.models.validation import as_key

ROUNDS = 3
"""The number of networks that are trained on each block: the paper's T."""
ATTEMPTS = 3
MOST_MEMBERS = 30
REMEMBERED, REMEMBERED_EACH = 600, 20
"""The memory holds REMEMBERED rows in all, or REMEMBERED_EACH of each person if that is more."""


class Committee:
    """The networks of Learn++ and their weighted vote, over non-negative integer labels.

    An enrollment is a block of one person, on which a network could learn nothing but to say their name. So a memory
    keeps some rows of everybody, and stands in for the people whom a block lacks.
    """

    def __init__(self, *, seed: int | None = None) -> None:
        self._key = as_key(seed)
        self.members: tuple[Perceptron, ...] = ()
        self.errors: Reals = np.empty(0)
        """Each member's ε, on the weighted rows of its block."""
        self._rows: Reals = np.empty((0, 0))
        self._labels: Labels = np.empty(0, np.int64)

    @property
    def people(self) -> Labels:
        return np.unique(self._labels)

    def learn(self, rows: Reals, labels: Labels) -> None:
        rng = np.random.default_rng(self._key)
        absent = np.concatenate([~np.isin(self._labels, labels), np.ones(len(labels), bool)])
        self._rows = np.concatenate([self._rows.reshape(len(self._labels), rows.shape[1]), rows])
        self._labels = np.concatenate([self._labels, labels])
        self._boost(self._rows[absent], self._labels[absent], rng)
        room = max(REMEMBERED // len(self.people), REMEMBERED_EACH)
        kept = np.concatenate([rng.permutation(np.flatnonzero(self._labels == p))[:room] for p in self.people])
        self._rows, self._labels = self._rows[kept], self._labels[kept]
        self._key = rng.integers(2**32, size=4, dtype=np.uint32)

    def forget(self, label: int) -> None:
        """Remove a label from the memory and from the vote.

        A hidden layer cannot unlearn. So every network that knew the label is dropped, and new ones learn the memory.
        """
        if label not in self._labels:
            return
        self._rows, self._labels = self._rows[self._labels != label], self._labels[self._labels != label]
        kept = [n for n, member in enumerate(self.members) if label not in member.people]
        self.members, self.errors = tuple(self.members[n] for n in kept), self.errors[kept]
        if len(self._labels):
            self._boost(self._rows, self._labels, np.random.default_rng(self._key))

    def shares(self, rows: Reals) -> Reals:
        """Each person's share of the vote on each row, as rows × people."""
        people, everyone = self.people, np.arange(len(rows))
        knows = np.array([np.isin(people, member.people) for member in self.members])
        answers = [np.searchsorted(people, member.predict(rows)) for member in self.members]
        weights = np.log((1 - self.errors) / self.errors)

        def votes(of: Reals) -> Reals:
            total = np.zeros((len(rows), len(people)))
            for answer, weight in zip(answers, of, strict=True):
                total[everyone, answer] += weight
            return total

        # A member steps back as far as those who know somebody that it does not agree that this is them.
        confidence = votes(weights) / (weights @ knows)
        doubt = np.array([np.prod(1 - confidence[:, ~known], axis=1) for known in knows]).clip(0, 1)
        total = votes(weights[:, None] * doubt)
        return np.asarray(total / total.sum(axis=1, keepdims=True))

    def predict(self, rows: Reals) -> Labels:
        return np.asarray(self.people[self.shares(rows).argmax(axis=1)])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {"key": self._key, "errors": self.errors, "rows": self._rows, "labels": self._labels}
        for n, member in enumerate(self.members):
            arrays |= prefixed(str(n), member._asdict())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        self = cls()
        self._key, self.errors, self._rows, self._labels = (arrays[key] for key in ("key", "errors", "rows", "labels"))
        self.members = tuple(Perceptron(**part(str(n), arrays)) for n in range(len(self.errors)))
        return self

    def _boost(self, rows: Reals, labels: Labels, rng: np.random.Generator) -> None:
        weights = np.full(len(labels), 1 / len(labels))
        # An error of 0 would give one network an infinite say, and one above a half a negative say.
        least, most = 0.5 / (len(labels) + 1), 0.49
        for _ in range(ROUNDS):
            for _ in range(ATTEMPTS):
                drawn = _draw(labels, weights, rng)
                member = Perceptron.train(rows[drawn], labels[drawn], rng)
                if (error := weights @ (member.predict(rows) != labels)) < 0.5:
                    break
            self.members = (*self.members, member)[-MOST_MEMBERS:]
            self.errors = np.append(self.errors, np.clip(error, least, most))[-MOST_MEMBERS:]
            right = self.predict(rows) == labels
            composite = np.clip(weights @ ~right, least, most)
            weights[right] *= composite / (1 - composite)
            weights /= weights.sum()


def _draw(labels: Labels, weights: Reals, rng: np.random.Generator) -> Labels:
    """Draw the indices of the rows on which to train one network.

    It draws as many as there are rows, by weight, and one more of each person so that nobody is left out.
    """
    order = rng.permutation(len(labels))
    one_each = order[np.unique(labels[order], return_index=True)[1]]
    return np.concatenate([rng.choice(len(labels), len(labels), p=weights), one_each])
