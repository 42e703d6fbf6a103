"""Aggregated dynamical niching PSO (section 3.2): particles in the unit cube, with subswarms for each objective."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facelearn.models.arrays import Labels, Reals

OBJECTIVES = 2
DIMENSIONS = 4
INERTIA = 0.73
PULL = 2.9 / 2
"""The strength of a pull. The objectives share it, once for the social pull and once for the cognitive pull."""
NEIGHBOURHOOD = 5
SUBSWARM = 4
SEPARATION = 0.1
DELTA = 0.1
SLOWEST = 1e-4
FREE = -1


@dataclass
class Swarm:
    positions: Reals
    velocities: Reals
    best_positions: Reals
    """Each particle's personal best position for each objective, as objectives × particles × dimensions."""
    best_values: Reals
    """The values of the personal bests, as objectives × particles.

    Lower is better. A value is infinite where a particle has no memory of an objective.
    """

    @classmethod
    def scatter(cls, particles: int, rng: np.random.Generator) -> Self:
        positions, targets = rng.random((2, particles, DIMENSIONS))
        unknown = np.full((OBJECTIVES, particles), np.inf)
        return cls(positions, (targets - positions) / 2, np.stack([positions] * OBJECTIVES), unknown)

    @property
    def inside(self) -> NDArray[np.bool_]:
        return np.asarray(((self.positions >= 0) & (self.positions <= 1)).all(axis=1))

    def record(self, values: Reals) -> NDArray[np.bool_]:
        """Take the values (objectives × particles) at the current positions, and say which are personal bests."""
        improved = values < self.best_values
        self.best_values = np.where(improved, values, self.best_values)
        self.best_positions = np.where(improved[..., None], self.positions, self.best_positions)
        return improved

    def move(self, rng: np.random.Generator, weights: Reals, *, walls: bool = True, forgetting: bool = True) -> None:
        """Move every particle one step, by equation 3.

        Free particles that have stalled are then restarted. With `forgetting`, the Δ rule follows: a particle that
        comes within DELTA of a local best forgets its own best for that objective, unless it is a local best itself.

        `weights` is objectives × particles, and serves the social and the cognitive pull alike.
        """
        leaders = np.stack([subswarms(*best) for best in zip(self.best_positions, self.best_values, strict=True)])
        social = np.take_along_axis(self.best_positions, leaders[..., None], axis=1)
        felt = np.concatenate([weights * (leaders != FREE), weights * np.isfinite(self.best_values)])
        self.step(np.concatenate([social, self.best_positions]), felt, rng, walls=walls)

        is_free = ((leaders == FREE) | (weights == 0)).all(axis=0)
        stalled = is_free & (np.linalg.norm(self.velocities, axis=1) < SLOWEST)
        if stalled.any():
            fresh = Swarm.scatter(int(stalled.sum()), rng)
            self.positions[stalled], self.velocities[stalled] = fresh.positions, fresh.velocities

        for objective, leader in enumerate(leaders if forgetting else ()):
            local_best = leader == np.arange(len(leader))
            near = distances(self.positions, self.best_positions[objective, local_best]) < DELTA
            self.best_values[objective, near.any(axis=1) & ~local_best] = np.inf

    def step(self, targets: Reals, weights: Reals, rng: np.random.Generator, *, walls: bool) -> None:
        """Move each particle by its inertia and by a random pull toward each of its targets.

        `targets` is influences × particles × dimensions.
        """
        pulls = weights[..., None] * rng.random(targets.shape) * (targets - self.positions)
        positions = self.positions + INERTIA * self.velocities + pulls.sum(axis=0)
        positions = positions.clip(0, 1) if walls else positions
        self.positions, self.velocities = positions, positions - self.positions


def pull_weights(particles: int, *, subpopulations: bool = False) -> Reals:
    """How strongly each objective pulls each particle, as objectives × particles.

    With sub-populations, the first particle seeks accuracy, the second small size, the third both, and so on.
    """
    for_error = np.resize((0.75, 0.25, 0.5) if subpopulations else 0.5, particles)
    return np.asarray(PULL * np.stack([for_error, 1 - for_error]))


def subswarms(positions: Reals, values: Reals) -> Labels:
    """The local best that each particle follows, or FREE, given the personal bests of one objective."""
    leaders = np.full(len(values), FREE)
    ranked = np.argsort(values, kind="stable")[: np.isfinite(values).sum()]
    if not len(ranked):
        return leaders
    # From here a particle goes by its rank, so the best of a group is its lowest number.
    apart = distances(positions[ranked], positions[ranked])
    heads = np.argsort(apart, axis=1, kind="stable")[:, :NEIGHBOURHOOD].min(axis=1)
    local_bests: list[int] = []
    for n in range(len(ranked)):
        if heads[n] != n:
            heads[n] = heads[heads[n]]
        else:
            heads[n] = next((better for better in local_bests if apart[n, better] < SEPARATION), n)
            if heads[n] == n:
                local_bests.append(n)
    for head in local_bests:
        followers = np.flatnonzero(heads == head)
        nearest = followers[np.argsort(apart[head, followers], kind="stable")[:SUBSWARM]]
        leaders[ranked[nearest]] = ranked[head]
    return leaders


def distances(left: Reals, right: Reals) -> Reals:
    return np.asarray(np.linalg.norm(left[:, None] - right, axis=2))
