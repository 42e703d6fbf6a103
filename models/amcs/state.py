"""All that the AMCS keeps from one block to the next: reading it, storing it, and taking somebody out of it."""

from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from facelearn.models.amcs.adnpso import OBJECTIVES, Swarm
from facelearn.models.amcs.archive import error
from facelearn.models.amcs.ensemble import Ensemble
from facelearn.models.amcs.memory import Memory
from facelearn.models.amcs.settings import AmcsSettings
from facelearn.models.arrays import Arrays, Labels, part, prefixed
from facelearn.models.artmap.fam import Block, Network, pack, unpack
from facelearn.models.validation import as_key


class AmcsState:
    ensemble: Ensemble
    """The selected networks. They have learned every row given so far."""
    starts: list[Network]
    """FAM_start: each particle's network as the last block left it."""
    archive: list[Network]
    _bests: list[list[Network]]
    """FAM_n,o: for each objective, the network of each particle's personal best."""
    _memory: Memory
    _swarm: Swarm

    def __init__(self, *, seed: int | None = None, settings: AmcsSettings | None = None) -> None:
        self._settings = settings or AmcsSettings()
        self._key = as_key(seed)
        self._clear()

    def forget(self, label: int) -> None:
        """Remove a label from every network and from the memory."""
        self._memory.forget(label)
        if not self._memory.people:
            self._clear()
            return
        without = cache(lambda network: network.forget(label))  # A network kept in several places stays one.
        self.starts, self.archive = list(map(without, self.starts)), list(map(without, self.archive))
        self._bests = [list(map(without, bests)) for bests in self._bests]
        self.ensemble = self.ensemble.copy()
        self.ensemble.forget(label)

    @property
    def people(self) -> Labels:
        return np.unique(self._memory.witnesses.labels)

    def memory_error(self, ensemble: Ensemble) -> float:
        """The share of the long-term memory's rows that an ensemble misnames."""
        rows, labels = self._memory.witnesses.join(self._memory.held_out)
        return float(np.mean(ensemble.predict(rows[:, : ensemble.width]) != labels)) if len(labels) else 0.0

    def describe_archive(self) -> list[dict[str, Any]]:
        """Each archived network's size and error, and whether the ensemble was chosen from it.

        The figures are those from before a member learned the held-out rows.
        """
        chosen = {(member.lineage, member.hyperparameters) for member in self.ensemble.members}
        return [
            {"nodes": each.size, "error": error(each), "chosen": (each.lineage, each.hyperparameters) in chosen}
            for each in self.archive
        ]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """All that has been learned, and the random state. The settings are not included."""
        kept = [*(best for bests in self._bests for best in bests), *self.archive]
        places = {network: place for place, network in enumerate(dict.fromkeys([*self.starts, *kept]))}
        return {
            **prefixed("networks", pack(list(places))),
            **prefixed("ensemble", self.ensemble.to_arrays()),
            **prefixed("swarm", vars(self._swarm)),
            **prefixed("held_out", self._memory.held_out._asdict()),
            **prefixed("witnesses", self._memory.witnesses._asdict()),
            "key": self._key,
            "kept": np.array([places[network] for network in kept], np.int64),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: AmcsSettings | None = None) -> Self:
        self = cls(settings=settings)
        self._key, self._swarm = arrays["key"], Swarm(**part("swarm", arrays))
        self._memory = Memory(Block(**part("held_out", arrays)), Block(**part("witnesses", arrays)))
        self.ensemble = Ensemble.from_arrays(part("ensemble", arrays))
        networks, particles = unpack(part("networks", arrays)), len(self._swarm.positions)
        kept = [networks[place] for place in arrays["kept"]]
        self.starts, self.archive = networks[:particles], kept[OBJECTIVES * particles :]
        self._bests = [kept[objective * particles : (objective + 1) * particles] for objective in range(OBJECTIVES)]
        return self

    def _clear(self) -> None:
        self.ensemble = Ensemble()
        self._memory = Memory()
        self._swarm = Swarm.scatter(0, np.random.default_rng(self._key))
        self.starts, self._bests, self.archive = [], [], []
