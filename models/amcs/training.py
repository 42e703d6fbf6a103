"""One block as the swarm's networks get it: rows to learn and rows to be scored on."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from numpy.random import Generator

from facelearn.models.arrays import Labels
from facelearn.models.artmap.fam import Block, Hyperparameters, Network

WORTH_A_THREAD = 5e6
"""The number of values that one network must compare before threads are used.

With fewer, threads spend more time waiting for the interpreter than they save.
"""


@dataclass(frozen=True)
class Trainer:
    training: Block
    fitness: Block
    threads: int = 1
    validation: Block | None = None
    """Rows on which to choose among several attempts at learning the block.

    With them, each network is the best of the paper's five orders and two epochs. Without them, there is one pass.
    """
    strangers: float | None = None

    def teach(self, jobs: Sequence[tuple[Network, Hyperparameters]], rng: Generator) -> list[Network]:
        """Teach the block to each network under its job's hyperparameters, and return the scored networks.

        The result does not depend on the number of threads.
        """
        rows, tries = len(self.training.labels), 1 if self.validation is None else 5
        drawn = [(*job, [rng.permutation(rows) for _ in range(tries)]) for job in jobs]
        nodes = max((network.size for network, _ in jobs), default=0) + rows / 2
        if self.threads == 1 or nodes * (self.training.rows.size + self.fitness.rows.size) < WORTH_A_THREAD:
            return [self._taught(*job) for job in drawn]
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(lambda job: self._taught(*job), drawn))

    def _taught(self, network: Network, hyperparameters: Hyperparameters, orders: list[Labels]) -> Network:
        if self.validation is None:
            return network.learn(self.training.take(orders[0]), hyperparameters).scored(self.fitness, self.strangers)
        candidates = []
        for block in map(self.training.take, orders):
            once = network.learn(block, hyperparameters)
            candidates += [once.scored(self.validation), once.learn(block).scored(self.validation)]
        return min(candidates, key=lambda each: (each.error, each.size)).scored(self.fitness, self.strangers)
