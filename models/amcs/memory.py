"""The long-term memory (section 3.1): a few rows of each person, on which fitness is estimated."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from facelearn.models.arrays import Labels
from facelearn.models.artmap.fam import Block, complement_code

HELD_OUT_EACH = 20
WITNESSES_EACH = 4
PROBE_SIGNAL = 4.5
"""A probe's correlation with its row, times √features. This scaling makes probes about as hard at any width."""
PROBE_MOST_KEPT = 0.95


@dataclass
class Memory:
    held_out: Block = field(default_factory=Block.empty)
    """Rows that no network of the swarm has learned, oldest first."""
    witnesses: Block = field(default_factory=Block.empty)
    """One learned row from each of a person's latest blocks, so that somebody with one photo counts too."""

    @property
    def people(self) -> int:
        return len(np.unique(self.witnesses.labels))

    def admit(self, block: Block, rng: np.random.Generator) -> Block:
        """Take a block into the memory, and return the rows that the networks should learn.

        A sixth of each person's rows is held out. The rest is returned, together with the oldest held-out rows of
        anybody who then has too many.
        """
        held, witnesses = np.zeros(len(block.labels), bool), []
        for label in np.unique(block.labels):
            own = np.flatnonzero(block.labels == label)
            # One stretch, because a frame whose neighbours were learned tests nothing.
            own, count = np.roll(own, rng.integers(len(own))), (len(own) + 2) // 6
            held[own[:count]] = True
            witnesses.append(own[-1])
        seen = self.witnesses.join(block.take(np.array(witnesses)))
        self.witnesses = seen.take(latest(seen.labels, WITNESSES_EACH))
        queue = self.held_out.join(block.take(held))
        staying = latest(queue.labels, HELD_OUT_EACH)
        self.held_out = queue.take(staying)
        return block.take(~held).join(queue.take(~staying))

    def fitness_set(self, held_out: int, probes: int, width: int, rng: np.random.Generator) -> Block:
        """The rows to score networks on: at most `held_out` held-out rows, and `probes` probes.

        With only one person, it is that person's witnesses.
        """
        if self.people == 1:
            return self.witnesses
        sample = self.held_out.take(rng.permutation(len(self.held_out.labels))[:held_out])
        return sample.join(self._probes(probes, width, rng))

    def forget(self, label: int) -> None:
        self.held_out = self.held_out.take(self.held_out.labels != label)
        self.witnesses = self.witnesses.take(self.witnesses.labels != label)

    def _probes(self, count: int, width: int, rng: np.random.Generator) -> Block:
        """Make rows that stand in for a person on another day: each is one of their rows, partly replaced by noise.

        Every network names frames of the clip that it learned. Probes expose a network whose boundaries favour large
        boxes or small ones. The noise has the gallery's own spread, so it suits features of any scale.
        """
        known = self.witnesses.join(self.held_out)
        known = known.take(np.argsort(known.labels, kind="stable"))
        people, starts, counts = np.unique(known.labels, return_index=True, return_counts=True)
        who = np.resize(rng.permutation(len(people)), count)
        origins = known.rows[starts[who] + rng.integers(counts[who]), :width]
        center, spread = origins.mean(axis=0), np.sqrt(origins.var(axis=0).mean())
        kept = min(PROBE_SIGNAL / np.sqrt(width), PROBE_MOST_KEPT)
        probes = center + kept * (origins - center) + rng.normal(0, spread * np.sqrt(1 - kept**2), origins.shape)
        return Block(complement_code(probes.clip(0, 1).astype(np.float32)), people[who])


def latest(labels: Labels, count: int) -> NDArray[np.bool_]:
    """Which entries are among the last `count` of their label."""
    order = np.argsort(labels, kind="stable")
    ends = np.searchsorted(labels[order], labels[order], side="right")
    kept = np.empty(len(labels), bool)
    kept[order] = ends - np.arange(len(labels)) <= count
    return kept
