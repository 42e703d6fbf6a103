"""What a face is compared with: each person's samples, singly and as means."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facelearn.models.projection import Floats, unit

CLEAR, POOR = 0.83, 0.66
"""Samples count as clear from the quality CLEAR up, and as poor from the quality POOR down."""
FAIR = 0.75
"""The quality from which a sample is part of its person's clear look."""


def poorness(qualities: NDArray[np.floating], clear: float = CLEAR, poor: float = POOR) -> Floats:
    return np.asarray(np.clip((clear - qualities) / (clear - poor), 0, 1), np.float32)


@dataclass(frozen=True, eq=False)
class Looks:
    """The unit vectors that stand for people, with each person's next to each other."""

    vectors: Floats
    poorness: Floats
    counts: NDArray[np.intp]
    """The number of vectors of each person, which is at least one."""

    @classmethod
    def singly(cls, samples: Floats, qualities: Floats, counts: NDArray[np.intp]) -> Self:
        return cls(samples, poorness(qualities), counts)

    @classmethod
    def means(cls, samples: Floats, qualities: Floats, counts: NDArray[np.intp], among: NDArray[np.bool_]) -> Self:
        """One mean for each person, of their samples that `among` marks, or of all theirs if it marks none.

        Better samples weigh more.
        """
        starts = counts.cumsum() - counts
        weights = (among | ~np.logical_or.reduceat(among, starts).repeat(counts)) * (1 + qualities) ** 2
        spoiled = np.add.reduceat(weights * poorness(qualities), starts) / np.add.reduceat(weights, starts)
        vectors = unit(np.add.reduceat(weights[:, None] * samples, starts))
        return cls(vectors, spoiled.astype(np.float32), np.ones_like(counts))

    def best(self, values: Floats) -> Floats:
        """The highest value among each person's looks. It turns faces × looks into faces × people."""
        if values.shape[1] == len(self.counts):
            return values
        return np.asarray(np.maximum.reduceat(values, self.counts.cumsum() - self.counts, axis=1), np.float32)


class Candidates(NamedTuple):
    """The people whom a gate chooses among, in the order of their labels."""

    labels: NDArray[np.int64]
    samples: Looks
    means: Looks
    clearest: Looks
    """The mean of each person's clear samples."""
    qualities: Floats
    """The quality of each sample."""
    others: int = 0
    """The number of other enrolled people, who are too unlike the face to be listed."""
    others_sum: Floats | None = None
    """The sum of those other people's means."""

    @classmethod
    def of(cls, vectors: Floats, labels: NDArray[np.int64], qualities: Floats | None = None) -> "Candidates":
        """Build the candidates from at least one unit vector. Without qualities, all are taken to be clear."""
        if not len(labels) or len(vectors) != len(labels):
            raise ValueError(f"a gate needs one label for each vector, not {len(labels)} for {len(vectors)}")
        order, (people, counts) = np.argsort(labels, kind="stable"), np.unique(labels, return_counts=True)
        own = vectors[order], given(qualities, len(labels))[order], counts
        everything = np.ones(len(labels), bool)
        means, clearest = Looks.means(*own, everything), Looks.means(*own, own[1] >= FAIR)
        return cls(people, Looks.singly(*own), means, clearest, own[1])

    def without(self, samples: NDArray[np.bool_]) -> "Candidates":
        """The candidates as if the marked samples had never been enrolled. At least one sample must remain."""
        if not samples.any():
            return self
        labels = self.labels.repeat(self.samples.counts)
        rest = Candidates.of(self.samples.vectors[~samples], labels[~samples], self.qualities[~samples])
        return rest._replace(others=self.others, others_sum=self.others_sum)


def given(qualities: ArrayLike | None, count: int) -> Floats:
    """The qualities as an array, or all ones if none are given.

    A face of unknown quality is thus taken for clear, which gives it the highest threshold.
    """
    return np.ones(count, np.float32) if qualities is None else np.asarray(qualities, np.float32)
