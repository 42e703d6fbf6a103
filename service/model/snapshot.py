"""The serving snapshot: an ensemble, and a record of exactly which samples it knows.

What is left to learn or forget is whatever differs between that record and the samples in the store. So a crash at any
point can neither lose an enrollment nor have one learned twice.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from facelearn.models.arrays import Arrays, part, prefixed
from facelearn.models.protocols import ServingLearner
from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.service.learners import LEARNERS
from facelearn.service.store import samples, snapshots
from facelearn.service.store.samples import Listing

MOST_PEOPLE, MOST_SAMPLES = 100, 4000
"""The most people and samples that the ensemble and the swarm know.

So neither their work nor their state grows with the gallery.
"""
NOTHING = Listing(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, bool))


def outdated_labels(known: Listing, current: Listing) -> NDArray[np.int64]:
    """Returns the labels of the people who have lost a sample that `known` lists.

    A network cannot unlearn one sample, so it forgets such a person and learns the samples that are left.
    """
    return np.unique(known.labels[~np.isin(known.serials, current.serials)])


def rows_of(listing: Listing, chosen: NDArray[np.bool_]) -> Listing:
    return Listing(listing.serials[chosen], listing.labels[chosen], listing.held_out[chosen])


def listing_in(arrays: Arrays) -> Listing:
    return Listing(arrays["serials"], arrays["labels"], arrays["held_out"])


@dataclass(frozen=True, eq=False)
class ModelSnapshot:
    ensemble: ServingLearner
    listing: Listing = NOTHING
    """The samples that the snapshot knows. The ensemble has learned all of them but the held-out ones."""
    vectors: Vectors | None = None
    """The listed samples' vectors, once the snapshot has caught up. They are not stored with it."""
    cohort: tuple[int, ...] = ()
    """The labels of the people whom the ensemble is to know, latest first."""

    @classmethod
    def empty(cls, connection: Connection) -> Self:
        return cls(LEARNERS[snapshots.learner(connection)].empty())

    @classmethod
    def load(cls, connection: Connection, space: FeatureSpace) -> Self | None:
        if (arrays := snapshots.load(connection, "serving", space.id)) is None:
            return None
        ensemble = cls.empty(connection).ensemble.from_arrays(part("learner", arrays))
        return cls(ensemble, listing_in(arrays), cohort=tuple(arrays["cohort"].tolist()))

    def save(self, connection: Connection, space: FeatureSpace, revision: int) -> None:
        own = {**self.listing._asdict(), "cohort": np.array(self.cohort, np.int64)}
        arrays = {**prefixed("learner", self.ensemble.to_arrays()), **own}
        snapshots.save(connection, "serving", space.id, snapshots.pack(arrays), revision)

    def inputs(self, space: FeatureSpace, chosen: NDArray[np.bool_] | slice = slice(None)) -> Vectors:
        assert self.vectors is not None
        return space.learner_input(self.vectors[chosen])

    def caught_up(self, connection: Connection, space: FeatureSpace, joining: Sequence[int] = ()) -> Self:
        """Returns a snapshot that knows the samples which the store holds now for its cohort, and no others.

        The people who are `joining` enter the cohort, and may displace those who joined earliest.
        """
        cohort, current = _bounded(connection, space, list(dict.fromkeys([*joining, *self.cohort])))
        ensemble, outdated = self.ensemble.copy(), outdated_labels(self.listing, current)
        for label in outdated:
            ensemble.forget(int(label))
        had = np.isin(current.serials, self.listing.serials) & (self.vectors is not None)
        vectors = np.empty((len(had), space.dimensions), np.float32)
        if self.vectors is not None:
            vectors[had] = self.vectors[np.isin(self.listing.serials, current.serials)]
        vectors[~had] = np.reshape(samples.vectors(connection, current.serials[~had]), (-1, space.dimensions))
        learned = self.listing.serials[~self.listing.held_out & ~np.isin(self.listing.labels, outdated)]
        if (due := ~current.held_out & ~np.isin(current.serials, learned)).any():
            ensemble.partial_fit(space.learner_input(vectors[due]), current.labels[due])
        return type(self)(ensemble, current, vectors, cohort)


def _bounded(connection: Connection, space: FeatureSpace, wanted: list[int]) -> tuple[tuple[int, ...], Listing]:
    """Returns as many of the `wanted` people as the ensemble has room for, from the first on, and their samples."""
    current = samples.listing(connection, space.id, wanted)
    counts = Counter(current.labels.tolist())
    people = [label for label in wanted if counts[label]][:MOST_PEOPLE]
    room = np.searchsorted(np.cumsum([counts[label] for label in people]), MOST_SAMPLES, side="right")
    cohort = tuple(people[: max(int(room), 1)])
    return cohort, rows_of(current, np.isin(current.labels, cohort))
