"""The swarm's snapshot, and whether its ensemble may take over."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from sqlalchemy import Connection

from facelearn.models.amcs.amcs import Evolution
from facelearn.models.amcs.archive import error
from facelearn.models.amcs.change import Change, change_in
from facelearn.models.amcs.ensemble import Ensemble
from facelearn.models.amcs.settings import OPEN_SET
from facelearn.models.arrays import part, prefixed
from facelearn.models.cores import core_budget
from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.service.learners import SEED
from facelearn.service.model.snapshot import NOTHING, ModelSnapshot, listing_in, outdated_labels, rows_of
from facelearn.service.store import snapshots
from facelearn.service.store.samples import Listing

SETTINGS = replace(OPEN_SET, threads=max(core_budget() - 1, 1))
"""The swarm's settings. They leave one core to matching."""
OWN_SHARE = 0.9


@dataclass(eq=False)
class OptimizerState:
    evolution: Evolution = field(default_factory=lambda: Evolution(seed=SEED, settings=SETTINGS))
    listing: Listing = NOTHING
    """The samples that the swarm has learned."""

    @classmethod
    def load(cls, connection: Connection, space: FeatureSpace) -> Self:
        if (arrays := snapshots.load(connection, "swarm", space.id)) is None:
            return cls()
        return cls(Evolution.from_arrays(part("learner", arrays), SETTINGS), listing_in(arrays))

    def pack(self) -> bytes:
        return snapshots.pack({**prefixed("learner", self.evolution.to_arrays()), **self.listing._asdict()})

    def forget_outdated(self, current: Listing) -> bool:
        """Makes the swarm forget the people who have lost a sample, and returns whether there were any."""
        labels = outdated_labels(self.listing, current)
        for label in labels:
            self.evolution.forget(int(label))
        self.listing = rows_of(self.listing, ~np.isin(self.listing.labels, labels))
        return bool(len(labels))

    def change(self, serving: ModelSnapshot, space: FeatureSpace, serials: Sequence[int]) -> Change | None:
        """Returns the reason why these samples call for an update, or None if they can wait for the next update."""
        self.forget_outdated(serving.listing)
        if not isinstance(serving.ensemble, Ensemble) or not serving.cohort:
            return None
        block, labels = np.isin(serving.listing.serials, serials), serving.listing.labels
        waiting = len(labels) - len(self.listing.labels)
        return change_in(self.evolution, serving.ensemble, serving.inputs(space, block), labels[block], waiting)

    def update(self, serving: ModelSnapshot, space: FeatureSpace) -> Iterator[None]:
        """Run ADNPSO on one block: all that the serving ensemble has learned and the swarm has not."""
        self.forget_outdated(serving.listing)
        block = ~serving.listing.held_out & ~np.isin(serving.listing.serials, self.listing.serials)
        if block.any():
            yield from self.evolution.update(serving.inputs(space, block), serving.listing.labels[block])
        self.listing = rows_of(serving.listing, ~serving.listing.held_out)

    def figures(self) -> dict[str, Any]:
        evolution, labels = self.evolution, self.listing.labels
        return {
            "people": len(np.unique(labels)),
            "samples": len(labels),
            "nodes": evolution.ensemble.n_nodes,
            "error": float(np.mean([error(member) for member in evolution.ensemble.members])),
            "archive": evolution.describe_archive(),
        }

    def challenger(self, basis: ModelSnapshot, cohort: tuple[int, ...]) -> ModelSnapshot:
        """Returns a copy of `basis` that has the swarm's ensemble in place of its own.

        `basis` is the snapshot that the swarm was last updated on.
        """
        return replace(basis, ensemble=self.evolution.ensemble.copy(), cohort=cohort)


def may_take_over(challenger: ModelSnapshot, holder: ModelSnapshot, space: FeatureSpace) -> bool:
    """Whether the challenger's ensemble may replace the holder's. Both must know the same samples.

    The challenger must do no worse on the held-out samples. Of each person's other samples, it must name at least
    `OWN_SHARE` times as many correctly as the holder does.
    """
    _, labels, held_out = holder.listing
    if not len(labels):
        return False
    inputs = holder.inputs(space)
    new, old = (serving.ensemble.predict(inputs) == labels for serving in (challenger, holder))
    if new[held_out].sum() < old[held_out].sum():
        return False
    person = np.unique(labels, return_inverse=True)[1]
    return bool(np.all(np.bincount(person, new & ~held_out) >= OWN_SHARE * np.bincount(person, old & ~held_out)))
