"""Fuzzy ARTMAP (Carpenter, Grossberg, Markuzon, Reynolds and Rosen, 1992) over complement-coded rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from facelearn.models.arrays import LANES, Arrays, Labels, Reals, Rows


class Hyperparameters(NamedTuple):
    alpha: float
    beta: float
    epsilon: float
    rho: float


class Block(NamedTuple):
    """Complement-coded rows and their labels."""

    rows: Rows
    labels: Labels

    @classmethod
    def empty(cls) -> "Block":
        return cls(np.empty((0, 0), np.float32), np.empty(0, np.int64))

    def take(self, which: NDArray[Any]) -> "Block":
        return Block(self.rows[which], self.labels[which])

    def join(self, other: "Block") -> "Block":
        if not len(self.labels) or not len(other.labels):
            return self if len(self.labels) else other
        return Block(np.concatenate([self.rows, other.rows]), np.concatenate([self.labels, other.labels]))


def complement_code(X: Rows) -> Rows:
    """Complement-code the rows: A = (a, 1 − a).

    The rows are padded to the kernels' vector width with zeros, which change no sum.
    """
    features = X.shape[1]
    rows = np.zeros((len(X), -(-2 * features // LANES) * LANES), np.float32)
    rows[:, :features] = X
    np.subtract(1, X, out=rows[:, features : 2 * features])
    return rows


@dataclass(frozen=True, eq=False)
class Network:
    """One fuzzy ARTMAP network.

    It never changes, so particles, the archive, ensembles and threads share it without copying.
    """

    hyperparameters: Hyperparameters
    weights: Rows = field(default_factory=lambda: np.empty((0, 0), np.float32))
    norms: Reals = field(default_factory=lambda: np.empty(0))
    labels: Labels = field(default_factory=lambda: np.empty(0, np.int64))
    error: float | None = None
    lineage: int = -1
    """The particle that the network descends from. Networks of one lineage have most of their nodes in common."""

    @property
    def size(self) -> int:
        return len(self.labels)

    def learn(self, block: Block, hyperparameters: Hyperparameters | None = None) -> Self:
        """The network after one presentation of the block, in order, under its own or the given hyperparameters."""
        from facelearn.models.artmap import kernels

        hyperparameters = hyperparameters or self.hyperparameters
        room = self.size + len(block.rows)
        weights = np.empty((room, block.rows.shape[1]), np.float32)
        norms, labels = np.empty(room), np.empty(room, np.int64)
        if self.size:
            weights[: self.size], norms[: self.size], labels[: self.size] = self.weights, self.norms, self.labels
        size = kernels.learn(weights, norms, labels, self.size, block.rows, block.labels, *hyperparameters)
        # A view keeps the unused room alive, and a copy of a large network costs more than its learning did.
        weights = weights[:size] if size > 0.9 * room else weights[:size].copy()
        return replace(self, hyperparameters=hyperparameters, weights=weights, norms=norms[:size], labels=labels[:size])

    def learn_tightly(self, block: Block, rho: float) -> Self:
        """The network after learning the block with a vigilance that neither starts nor falls below `rho`.

        The result keeps this network's own hyperparameters.
        """
        own = self.hyperparameters
        tight = own._replace(epsilon=max(own.epsilon, 0.0), rho=max(own.rho, rho))
        return replace(self.learn(block, tight), hyperparameters=own)

    def memorize(self, block: Block) -> Self:
        """The network with a node of its own added for each row.

        No box has a higher choice value for a row than the row itself.
        """
        if not len(block.labels):
            return self
        points = Network(Hyperparameters(alpha=1.0, beta=0.0, epsilon=0.0, rho=np.inf)).learn(block)
        return replace(
            self,
            weights=np.concatenate([self.weights, points.weights]),
            norms=np.concatenate([self.norms, points.norms]),
            labels=np.concatenate([self.labels, points.labels]),
        )

    def predict(self, rows: Rows) -> Labels:
        from facelearn.models.artmap import kernels

        winners, choices = np.zeros(len(rows), np.int64), np.full(len(rows), -1.0)
        kernels.compete(self.weights, self.norms, rows, self.hyperparameters.alpha, winners, choices)
        return self.labels[winners]

    def scored(self, block: Block, strangers: float | None = None) -> Self:
        """The network with its `error` set to the share of the block's rows that it misnames.

        If a share of `strangers` is given, a row also counts as an error if that share of strangers reach its choice
        value. The rows themselves play the strangers: each is compared with all nodes but its person's, as if that
        person had been held out.
        """
        from facelearn.models.artmap import kernels

        if strangers is None:
            return replace(self, error=float(np.mean(self.predict(block.rows) != block.labels)))
        people = np.union1d(self.labels, block.labels)
        best, groups = np.zeros((len(people), len(block.rows))), np.searchsorted(people, self.labels)
        kernels.support(self.weights, self.norms, groups, block.rows, self.hyperparameters.alpha, best)
        places = np.searchsorted(people, block.labels), np.arange(len(block.rows))
        own, best[places] = best[places], 0
        others = best.max(axis=0)
        return replace(self, error=float(np.mean(own <= np.maximum(others, np.quantile(others, 1 - strangers)))))

    def forget(self, label: int) -> Self:
        kept = self.labels != label
        return replace(self, weights=self.weights[kept], norms=self.norms[kept], labels=self.labels[kept])


def pack(networks: Sequence[Network]) -> dict[str, NDArray[Any]]:
    """Store networks as a few plain arrays, with their nodes end to end."""
    grown = [network for network in networks if network.size]
    return {
        "hyperparameters": np.array([network.hyperparameters for network in networks]).reshape(-1, 4),
        "errors": np.array([np.nan if network.error is None else network.error for network in networks]),
        "lineages": np.array([network.lineage for network in networks], np.int64),
        "sizes": np.array([network.size for network in networks], np.int64),
        "weights": np.concatenate([network.weights for network in grown] or [np.empty((0, 0), np.float32)]),
        "norms": np.concatenate([network.norms for network in grown] or [np.empty(0)]),
        "labels": np.concatenate([network.labels for network in grown] or [np.empty(0, np.int64)]),
    }


def unpack(arrays: Arrays) -> list[Network]:
    ends = np.cumsum(arrays["sizes"])[:-1]
    nodes = ([part.copy() for part in np.split(arrays[name], ends)] for name in ("weights", "norms", "labels"))
    traits = (arrays[name].tolist() for name in ("hyperparameters", "errors", "lineages"))
    return [
        Network(Hyperparameters(*values), weights, norms, labels, None if np.isnan(error) else float(error), lineage)
        for values, error, lineage, weights, norms, labels in zip(*traits, *nodes, strict=False)
    ]
