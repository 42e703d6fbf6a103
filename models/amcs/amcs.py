"""The adaptive multi-classifier system: Algorithm 1 of Connolly, Granger and Sabourin (ICPRAM 2013)."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from facelearn.models.amcs.adnpso import OBJECTIVES, Swarm, pull_weights
from facelearn.models.amcs.archive import archived, error
from facelearn.models.amcs.ensemble import Ensemble, Vote, starter
from facelearn.models.amcs.selection import select
from facelearn.models.amcs.state import AmcsState
from facelearn.models.amcs.training import Trainer
from facelearn.models.arrays import Reals
from facelearn.models.artmap.fam import Block, Network, complement_code
from facelearn.models.validation import as_features, as_ids


class Evolution(AmcsState):
    """A swarm of networks that evolves block by block. Its labels are non-negative integers.

    `update` is the algorithm, and the methods after it are its steps, in order. published.py overrides the steps in
    which the paper's own procedure differs.
    """

    def update(self, X: ArrayLike, y: ArrayLike) -> Iterator[None]:
        """Learn a block, yielding between iterations. An update that is abandoned leaves the object unusable."""
        features = as_features(X, self.ensemble.width)
        block, width = Block(complement_code(features), as_ids(y, len(features))), features.shape[1]
        if not len(features):
            return
        settings, rng = self._settings, np.random.default_rng(self._key)

        # Line 1.
        if not self.starts:
            self._initialize(width, rng)

        # Lines 2-13: the personal bests and the archive catch up with the block, and are scored again.
        trainer = self._trainer(block, width, rng)
        self._catch_up(trainer, rng)
        self._score_bests_again()

        # Lines 14-27: the particles move, and each learns the block under its new position.
        estimates, record, stalled = list(self.starts), self._swarm.best_values.min(axis=1), 0
        for _ in range(settings.iterations):
            yield
            self._move(width, rng)
            self._estimate(estimates, trainer, width, rng)
            lowest = self._keep_the_best(estimates, rng)
            stalled = 0 if (lowest < record)[: settings.objectives].any() else stalled + 1
            record = np.minimum(record, lowest)
            if stalled == settings.patience:
                break
        yield

        # Lines 28-29: the next block starts from these networks.
        self.starts = self._next_starts(estimates, trainer, rng)

        # Section 3.3: the ensemble is selected from the archive.
        self.ensemble = Ensemble(self._vote(block, width))
        self._key = rng.integers(2**32, size=4, dtype=np.uint32)

    def _initialize(self, width: int, rng: Generator) -> None:
        """Scatter the swarm, and give each particle an empty network (line 1).

        The archive starts with a nearest-neighbour network, which the swarm's networks compete with.
        """
        self._swarm = Swarm.scatter(self._settings.particles, rng)
        self.starts = [
            Network(self._settings.hyperparameters(position, width), lineage=n)
            for n, position in enumerate(self._swarm.positions)
        ]
        self._bests = [list(self.starts) for _ in range(OBJECTIVES)]
        self.archive = [starter(width)]

    def _trainer(self, block: Block, width: int, rng: Generator) -> Trainer:
        settings, training = self._settings, self._memory.admit(block, rng)
        fitness = self._memory.fitness_set(settings.held_out, settings.probes, width, rng)
        return Trainer(training, fitness, threads=settings.threads, strangers=settings.strangers)

    def _catch_up(self, trainer: Trainer, rng: Generator) -> None:
        kept = dict.fromkeys([*(best for bests in self._bests for best in bests), *self.archive])
        taught = dict(
            zip(kept, trainer.teach([(network, network.hyperparameters) for network in kept], rng), strict=True)
        )
        self._bests = [[taught[best] for best in bests] for bests in self._bests]
        self.archive = [taught[network] for network in self.archive]

    def _score_bests_again(self) -> None:
        values = np.array([objectives(bests)[objective] for objective, bests in enumerate(self._bests)])
        self._swarm.best_values = np.where(np.isfinite(self._swarm.best_values), values, np.inf)
        self.archive = self._archived([*self.archive, *(best for bests in self._bests for best in bests)])

    def _archived(self, networks: list[Network]) -> list[Network]:
        return archived(networks)

    def _move(self, width: int, rng: Generator) -> None:
        if self._settings.moves:
            self._swarm.move(rng, self._weights)

    @property
    def _weights(self) -> Reals:
        return pull_weights(len(self.starts), subpopulations=self._settings.subpopulations)

    def _estimate(self, estimates: list[Network], trainer: Trainer, width: int, rng: Generator) -> None:
        """Replace the estimate of each particle inside the cube with a network that has learned the block.

        The particle's network from before this block learns it, under the hyperparameters of the current position.
        """
        inside = np.flatnonzero(self._swarm.inside)
        jobs = [(self.starts[n], self._settings.hyperparameters(self._swarm.positions[n], width)) for n in inside]
        for n, network in zip(inside, trainer.teach(jobs, rng), strict=True):
            estimates[n] = network

    def _keep_the_best(self, estimates: list[Network], rng: Generator) -> Reals:
        """Keep the best of the estimates as personal bests and in the archive.

        Returns this iteration's lowest value of each objective.
        """
        values: Reals = np.where(self._swarm.inside, objectives(estimates), np.inf)
        for objective, n in np.argwhere(self._record(values, rng)):
            self._bests[objective][n] = estimates[n]
        self.archive = self._archived([*self.archive, *(estimates[n] for n in np.flatnonzero(self._swarm.inside))])
        return np.asarray(values.min(axis=1))

    def _record(self, values: Reals, rng: Generator) -> NDArray[np.bool_]:
        return self._swarm.record(values)

    def _next_starts(self, estimates: list[Network], trainer: Trainer, rng: Generator) -> list[Network]:
        """The network from which each particle will start the next block.

        A particle that stayed outside the cube learns this block here, or its networks would lack the block for ever.
        """
        idle = [start for start, estimate in zip(self.starts, estimates, strict=True) if start is estimate]
        taught = dict(zip(idle, trainer.teach([(start, start.hyperparameters) for start in idle], rng), strict=True))
        return [taught.get(estimate, estimate) for estimate in estimates]

    def _vote(self, block: Block, width: int) -> Vote:
        memory, settings = self._memory, self._settings
        members = select(self.archive, memory.held_out, settings.budget(memory.people), width, settings)
        return Vote(members, width).naming(memory.witnesses.join(block))


def objectives(networks: list[Network]) -> Reals:
    """The error and the size of each network, as objectives × networks (equation 1).

    A trace of each objective is added to the other, to break its ties.
    """
    errors, sizes = np.array([(error(network), network.size) for network in networks]).T
    return np.stack([errors + sizes * 1e-12, sizes + errors / 2])
