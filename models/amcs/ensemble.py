"""The networks that serve predictions: how they vote, and how they learn a block before the swarm has run."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facelearn.models.arrays import Arrays, Labels, Reals, Rows
from facelearn.models.artmap.fam import Block, Hyperparameters, Network, complement_code, pack, unpack
from facelearn.models.validation import as_features, as_ids

CAUTIOUS_RHO = 0.98
"""The vigilance for learning a block at once.

Boxes this tight merge only near-identical rows, so they cannot reach over anybody else's faces.
"""
CHUNK = 256
"""The number of rows that are voted on together. It bounds the size of the table of people × rows."""


def starter(width: int) -> Network:
    """An empty network that will act as nearest neighbour: tight boxes, and an α that favours no size of box."""
    return Network(Hyperparameters(alpha=0.6 * width, beta=1.0, epsilon=0.0, rho=CAUTIOUS_RHO))


class Vote:
    """A vote among a fixed set of networks, its members.

    Each member backs every person with its best choice value for that person, and the highest sum wins.
    """

    def __init__(self, members: Sequence[Network], width: int) -> None:
        self.members = tuple(member for member in members if member.size)
        self.width = width if self.members else 0
        self._people = np.unique(np.concatenate([np.empty(0, np.int64), *(member.labels for member in members)]))
        self._groups = [np.searchsorted(self._people, member.labels) for member in self.members]

    def predict(self, rows: Rows, among: Labels | None = None) -> Labels:
        winners = np.empty(len(rows), np.int64)
        is_listed = True if among is None else np.isin(self._people, among)[:, None]
        for first in range(0, len(rows), CHUNK):
            chunk = rows[first : first + CHUNK]
            total = sum(self._support(n, chunk) for n in range(len(self.members)))
            winners[first : first + CHUNK] = np.argmax(np.where(is_listed, total, -1), axis=0)
        return self._people[winners]

    def naming(self, block: Block) -> "Vote":
        """A vote that names the block's rows correctly.

        Each misnamed row gets a node of its own, in as few members as it takes. A row that every member holds as a node
        loses only to an identical row under an older label.
        """
        vote, turns = self, np.zeros(len(block.labels), np.int64)
        while True:
            wrong = (vote.predict(block.rows) != block.labels) & (turns < len(self.members))
            if not wrong.any():
                return vote
            members = [member.memorize(block.take(wrong & (turns == n))) for n, member in enumerate(vote.members)]
            vote, turns = Vote(members, self.width), turns + wrong

    def _support(self, n: int, rows: Rows) -> Reals:
        """Member `n`'s best choice value for each person and row, as people × rows.

        The values are scaled so that a node which is the row itself gives 1, whatever the member's α.
        """
        from facelearn.models.artmap import kernels

        member, best = self.members[n], np.zeros((len(self._people), len(rows)))
        kernels.support(member.weights, member.norms, self._groups[n], rows, member.hyperparameters.alpha, best)
        return best * (1 + member.hyperparameters.alpha / self.width)


class Ensemble:
    """The classifier that serves predictions. Its labels are non-negative integers.

    Without members it starts as nearest neighbour. Each change replaces the whole vote in one assignment, so any number
    of threads may predict while one learns.
    """

    def __init__(self, vote: Vote | None = None) -> None:
        self._vote = vote or Vote((), 0)

    @property
    def members(self) -> tuple[Network, ...]:
        return self._vote.members

    @property
    def n_nodes(self) -> int:
        return sum(member.size for member in self._vote.members)

    @property
    def width(self) -> int:
        """The number of features in a row, or 0 while nobody is known."""
        return self._vote.width

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn a block at once, so that its rows are named correctly.

        Compressing the new nodes is left to the swarm, which can test the result.
        """
        features = as_features(X, self.width)
        block, width = Block(complement_code(features), as_ids(y, len(features))), features.shape[1]
        if len(features):
            vote, known = self._vote, np.zeros(len(features), bool)
            if vote.members:
                known = vote.predict(block.rows) == block.labels
            # Tight boxes for rows that are named already would only pull the vote toward whoever came last.
            members = [member.learn(block.take(known)) for member in vote.members] or [starter(width)]
            members = [member.learn_tightly(block.take(~known), CAUTIOUS_RHO) for member in members]
            self._vote = Vote(members, width).naming(block)
        return self

    def predict(self, X: ArrayLike, among: Labels | None = None) -> Labels:
        vote = self._vote
        if not vote.members:
            raise ValueError("the ensemble has learned nothing: call partial_fit before predict")
        return vote.predict(complement_code(as_features(X, vote.width)), among)

    def forget(self, label: int) -> None:
        self._vote = Vote([member.forget(label) for member in self._vote.members], self.width)

    def copy(self) -> Self:
        return type(self)(self._vote)

    def describe(self) -> list[dict[str, Any]]:
        """Each member's hyperparameters, its size, and its error on the fitness set when it was chosen."""
        return [
            {**member.hyperparameters._asdict(), "nodes": member.size, "error": member.error}
            for member in self._vote.members
        ]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        vote = self._vote
        return {"width": np.array(vote.width), **pack(vote.members)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(Vote(unpack(arrays), int(arrays["width"])))
