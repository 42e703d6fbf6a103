"""The AMCS by the paper's own procedure, and the paper's two baselines. They are here to be compared with.

docs/benchmarks/papers.md has the details that the paper leaves to its references.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facelearn.models.amcs.adnpso import PULL, distances, subswarms
from facelearn.models.amcs.amcs import Evolution
from facelearn.models.amcs.archive import archived, domains, error
from facelearn.models.amcs.ensemble import Vote
from facelearn.models.amcs.settings import AmcsSettings
from facelearn.models.amcs.training import Trainer
from facelearn.models.arrays import Labels, Reals, Rows
from facelearn.models.artmap.fam import Block, Hyperparameters, Network

DOMAIN_WIDTH, DOMAIN_CAPACITY = 100, 8
GRID = 10


def paper_settings(width: int) -> AmcsSettings:
    """The paper's settings (its Table 1), with the whole range of each hyperparameter."""
    lowest, highest = Hyperparameters(0.001 / width, 0, -1, 0), Hyperparameters(100 / width, 1, 1, 1)
    return AmcsSettings(particles=60, iterations=100, patience=10, lowest=lowest, highest=highest)


class MajorityVote(Vote):
    """A vote in which each member has one voice.

    A tie goes to the side with more summed accuracy, and then to the side with fewer nodes.
    """

    def predict(self, rows: Rows, among: Labels | None = None) -> Labels:
        total = np.zeros((len(rows), len(self._people)))
        for member in self.members:
            say = 1 + 1e-3 * (1 - error(member)) - 1e-12 * member.size
            total[np.arange(len(rows)), np.searchsorted(self._people, member.predict(rows))] += say
        if among is not None:
            total[:, ~np.isin(self._people, among)] = -1
        return np.asarray(self._people[total.argmax(axis=1)])


class Adnpso(Evolution):
    def __init__(self, *, seed: int, settings: AmcsSettings, validates: bool = False) -> None:
        super().__init__(seed=seed, settings=settings)
        self._validates = validates

    def _initialize(self, width: int, rng: Generator) -> None:
        super()._initialize(width, rng)
        self.archive = []

    def _trainer(self, block: Block, width: int, rng: Generator) -> Trainer:
        """Split the block into ten folds: eight to train on, one to validate on and one to score on.

        The validation set and the fitness set each also get half of the memory's held-out rows.
        """
        rest = self._memory.admit(block.take(rng.permutation(len(block.labels))), rng)
        # Counted within each person, from a fold that trains, so that somebody with one row is learned.
        rest = rest.take(np.argsort(rest.labels, kind="stable"))
        folds = (np.arange(len(rest.labels)) - np.searchsorted(rest.labels, rest.labels)) % 10
        memory = self._memory.held_out
        halves = np.arange(len(memory.labels)) % 2
        training = rest.take(folds < 8)
        validation, fitness = (rest.take(folds == 8 + half).join(memory.take(halves == half)) for half in (0, 1))
        validation, fitness = (part if len(part.labels) else training for part in (validation, fitness))
        return Trainer(training, fitness, self._settings.threads, validation if self._validates else None)

    def _catch_up(self, trainer: Trainer, rng: Generator) -> None:
        """Teach the block to the personal bests only. The archive is scored again, and learns nothing (line 6)."""
        scored, self.archive = [network.scored(trainer.fitness) for network in self.archive], []
        super()._catch_up(trainer, rng)
        self.archive = scored

    def _move(self, width: int, rng: Generator) -> None:
        if self._settings.moves:
            self._swarm.move(rng, self._weights, walls=False)

    def _archived(self, networks: list[Network]) -> list[Network]:
        return archived(networks, _domain, DOMAIN_CAPACITY)

    def _vote(self, block: Block, width: int) -> Vote:
        local_bests = [domain[0] for domain in domains(self.archive, _domain)]
        return MajorityVote(self._diversified(local_bests, self.archive, width), width)

    def _diversified(self, members: list[Network], pool: Sequence[Network], width: int) -> list[Network]:
        """The members, with networks from the pool added to make them more diverse.

        Each step adds the network that most raises the mean distance between hyperparameters, until none raises it.
        """
        networks = list(dict.fromkeys([*members, *pool]))
        points = self._positions(networks, width)
        apart, chosen = distances(points, points), np.arange(len(networks)) < len(set(members))
        while not chosen.all():
            gains = np.where(chosen, -1, apart[chosen].mean(axis=0))
            if gains.max() <= apart[np.ix_(chosen, chosen)].sum() / max(chosen.sum() * (chosen.sum() - 1), 1):
                break
            chosen[gains.argmax()] = True
        return [networks[n] for n in np.flatnonzero(chosen)]

    def _positions(self, networks: Sequence[Network], width: int) -> Reals:
        return np.array([self._settings.position(network.hyperparameters, width) for network in networks])


class Dnpso(Adnpso):
    """The baseline DNPSO (Nickabadi and others, 2008).

    Error is its only objective, and its ensemble starts from the local bests.
    """

    def _move(self, width: int, rng: Generator) -> None:
        self._swarm.move(rng, np.outer([PULL, 0], np.ones(len(self.starts))), walls=False, forgetting=False)

    def _vote(self, block: Block, width: int) -> Vote:
        leaders = subswarms(self._swarm.best_positions[0], self._swarm.best_values[0])
        local_bests = [best for n, best in enumerate(self._bests[0]) if leaders[n] == n] or self._bests[0][:1]
        return MajorityVote(self._diversified(local_bests, self._bests[0], width), width)


class Mopso(Adnpso):
    """The baseline MOPSO (Coello and others, 2004).

    Its particles follow the Pareto front, which is the archive and also the ensemble.
    """

    def _move(self, width: int, rng: Generator) -> None:
        swarm, front = self._swarm, np.array([(error(network), network.size) for network in self.archive])
        cells = np.minimum((front - front.min(axis=0)) / np.maximum(np.ptp(front, axis=0), 1e-12) * GRID, GRID - 1)
        _, cell, crowds = np.unique(cells.astype(int), axis=0, return_inverse=True, return_counts=True)
        # A cell is drawn in inverse proportion to its crowd, and then one of that crowd.
        chances = 1 / crowds[cell.ravel()] ** 2
        leaders = rng.choice(len(front), len(self.starts), p=chances / chances.sum())
        targets = np.stack([self._positions(self.archive, width)[leaders], swarm.best_positions[0]])
        swarm.step(targets, np.full(targets.shape[:2], PULL), rng, walls=False)

    def _record(self, values: Reals, rng: Generator) -> NDArray[np.bool_]:
        """Update the personal bests, of which each particle has a single one for both objectives.

        Where neither the old position nor the new one dominates, a coin decides.
        """
        swarm, better = self._swarm, values < self._swarm.best_values
        replaced = better.all(axis=0) | (better.any(axis=0) & (rng.random(better.shape[1]) < 0.5))
        swarm.best_values[:, replaced] = np.inf
        return swarm.record(np.where(replaced, values, np.inf))

    def _archived(self, networks: list[Network]) -> list[Network]:
        return archived(networks, lambda size: 0, len(networks))

    def _vote(self, block: Block, width: int) -> Vote:
        return MajorityVote(self.archive, width)


def _domain(size: int) -> int:
    return size // DOMAIN_WIDTH
