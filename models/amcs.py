"""The adaptive multi-classifier system: Algorithm 1 of Connolly, Granger and Sabourin (ICPRAM 2013)."""

from collections.abc import Callable, Iterator
from functools import cache
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facelearn.models.adnpso import OBJECTIVES, Swarm
from facelearn.models.archive import archived, error
from facelearn.models.ensemble import Ensemble, Vote, starter
from facelearn.models.fam import Arrays, Block, Network, complement_code, pack, unpack
from facelearn.models.inputs import as_features, as_ids
from facelearn.models.kernels import Reals
from facelearn.models.memory import Memory
from facelearn.models.selection import select
from facelearn.models.settings import Settings


class Evolution:
    """A swarm of networks that evolves block by block, over non-negative integer labels."""

    ensemble: Ensemble
    """The selected networks. They have learned every row given so far."""
    _memory: Memory
    _swarm: Swarm
    _starts: list[Network]
    """FAM_start: each particle's network as the last block left it."""
    _bests: list[list[Network]]
    """FAM_n,o: for each objective, the network of each particle's personal best."""
    _archive: list[Network]

    def __init__(self, *, seed: int | None = None, settings: Settings | None = None) -> None:
        if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
            raise ValueError(f"seed must be a non-negative integer or None, not {seed!r}")
        self._settings = settings or Settings()
        self._key = np.random.SeedSequence(seed).generate_state(4)
        self._clear()

    def update(self, X: ArrayLike, y: ArrayLike) -> Iterator[None]:
        """Learn a block, yielding between iterations. An update that is abandoned leaves the object unusable."""
        features = as_features(X, self.ensemble.width)
        block, width = Block(complement_code(features), as_ids(y, len(features))), features.shape[1]
        if not len(features):
            return
        settings, rng = self._settings, np.random.default_rng(self._key)
        if not self._starts:
            self._initialize(width, rng)
        swarm, memory = self._swarm, self._memory
        training = memory.admit(block, rng)
        fitness = memory.fitness_set(settings.held_out, settings.probes, width, rng)

        def trained(network: Network, position: Reals | None = None) -> Network:
            hyperparameters = None if position is None else settings.hyperparameters(position, width)
            return network.learn(training.take(rng.permutation(len(training.labels))), hyperparameters).scored(fitness)

        # Lines 2-13: the personal bests and the archive learn the block and are scored again.
        self._replace_kept(cache(trained))
        values = np.array([objectives(bests)[objective] for objective, bests in enumerate(self._bests)])
        swarm.best_values = np.where(np.isfinite(swarm.best_values), values, np.inf)
        self._archive = archived([*self._archive, *(best for bests in self._bests for best in bests)])

        # Lines 14-27: each particle learns the block from where it stood before, under its new position.
        record, stalled = swarm.best_values.min(axis=1), 0
        for _ in range(settings.iterations):
            yield
            swarm.move(rng)
            estimates = [trained(*particle) for particle in zip(self._starts, swarm.positions, strict=True)]
            values = objectives(estimates)
            for objective, n in np.argwhere(swarm.record(values)):
                self._bests[objective][n] = estimates[n]
            self._archive = archived([*self._archive, *estimates])
            stalled = 0 if (values.min(axis=1) < record).any() else stalled + 1
            record = np.minimum(record, values.min(axis=1))
            if stalled == settings.patience:
                break

        # Lines 28-29, then selection.
        yield
        self._starts = estimates
        members = select(self._archive, memory.held_out, settings.budget(memory.people), width, settings)
        self.ensemble = Ensemble(Vote(members, width).naming(memory.witnesses.join(block)))
        self._key = rng.integers(2**32, size=4, dtype=np.uint32)

    def forget(self, label: int) -> None:
        """Remove a label from every network and from the memory."""
        self._memory.forget(label)
        if not self._memory.people:
            self._clear()
            return
        without = cache(lambda network: network.forget(label))
        self._starts = [without(start) for start in self._starts]
        self._replace_kept(without)
        self.ensemble = self.ensemble.copy()
        self.ensemble.forget(label)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """All that has been learned, and the random state. The settings are not included."""
        kept = [*(best for bests in self._bests for best in bests), *self._archive]
        places = {network: place for place, network in enumerate(dict.fromkeys([*self._starts, *kept]))}
        parts = {
            "networks": pack(list(places)),
            "ensemble": self.ensemble.to_arrays(),
            "swarm": vars(self._swarm),
            "held_out": self._memory.held_out._asdict(),
            "witnesses": self._memory.witnesses._asdict(),
        }
        arrays = {f"{part}.{name}": array for part, named in parts.items() for name, array in named.items()}
        return arrays | {"key": self._key, "kept": np.array([places[network] for network in kept], np.int64)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: Settings | None = None) -> Self:
        def part(prefix: str) -> dict[str, NDArray[Any]]:
            return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}

        self = cls(settings=settings)
        self._key, self._swarm = arrays["key"], Swarm(**part("swarm."))
        self._memory = Memory(Block(**part("held_out.")), Block(**part("witnesses.")))
        self.ensemble = Ensemble.from_arrays(part("ensemble."))
        networks, particles = unpack(part("networks.")), len(self._swarm.positions)
        kept = [networks[place] for place in arrays["kept"]]
        self._starts, self._archive = networks[:particles], kept[OBJECTIVES * particles :]
        self._bests = [kept[objective * particles : (objective + 1) * particles] for objective in range(OBJECTIVES)]
        return self

    def _clear(self) -> None:
        self.ensemble = Ensemble()
        self._memory = Memory()
        self._swarm = Swarm.scatter(0, np.random.default_rng(self._key))
        self._starts, self._bests, self._archive = [], [], []

    def _initialize(self, width: int, rng: np.random.Generator) -> None:
        """Line 1. The archive starts with nearest neighbour, for the swarm to improve on."""
        self._swarm = Swarm.scatter(self._settings.particles, rng)
        self._starts = [
            Network(self._settings.hyperparameters(position, width), lineage=n)
            for n, position in enumerate(self._swarm.positions)
        ]
        self._bests = [list(self._starts) for _ in range(OBJECTIVES)]
        self._archive = [starter(width)]

    def _replace_kept(self, change: Callable[[Network], Network]) -> None:
        """Callers cache `change`, so that a network kept in several places is changed, and stored, once."""
        self._bests = [[change(best) for best in bests] for bests in self._bests]
        self._archive = [change(network) for network in self._archive]


def objectives(networks: list[Network]) -> Reals:
    """Equation 1, objectives × networks: error, then size. A trace of each breaks the other's ties."""
    errors, sizes = np.array([(error(network), network.size) for network in networks]).T
    return np.stack([errors + sizes * 1e-12, sizes + errors / 2])
