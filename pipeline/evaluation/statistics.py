"""Shares of trials, with intervals that take the person, not the frame, as the independent observation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from facelearn.pipeline.evaluation.running import Trial

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


@dataclass(frozen=True)
class Share:
    share: float
    low: float
    high: float
    people: int


def estimate(shares: Sequence[float], tests: int, *, corrected: bool = False) -> Share | None:
    """Estimate a share and its interval, as the mean of each person's own share.

    `tests` is the number of different frames or visits that the shares rest on in all.

    The interval is Wilson's, on an effective number of trials (Kish): as many independent ones as would make the mean
    vary as much as the differences between people do. Two made-up people, one at 0 and one at 1, are added to those
    differences. So where everybody scores 0, or 1, and the data say nothing about them, each person is one trial.

    With a handful of people, Wilson's interval misses a rare event's share too often. One that is `corrected` for
    continuity allows for half a trial more on each side.
    """
    if not shares:
        return None
    share, padded = float(np.mean(shares)), np.array([*shares, 0, 1])
    trials = min(tests, len(shares) * float(padded.mean() * (1 - padded.mean()) / padded.var()))
    slack = 0.5 / trials if corrected else 0
    low, _ = _wilson(max(share - slack, 0), trials)
    _, high = _wilson(min(share + slack, 1), trials)
    return Share(share, min(low, share), max(high, share), len(shares))


def _wilson(share: float, trials: float) -> tuple[float, float]:
    centre = (share + Z**2 / (2 * trials)) / (1 + Z**2 / trials)
    reach = Z * math.sqrt(share * (1 - share) / trials + Z**2 / (4 * trials**2)) / (1 + Z**2 / trials)
    return max(centre - reach, 0), min(centre + reach, 1)


class Tally:
    """The trials of one method on one unit, to be read at any setting."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self._people, self._who = np.unique([trial.person for trial in trials], return_inverse=True)
        self._enrolled = np.array([trial.enrolled for trial in trials])
        self._right = np.array([trial.right for trial in trials])
        self._wrong = np.array([trial.wrong for trial in trials])

    def by_person(self, setting: float) -> dict[str, dict[str, float]]:
        """Each person's shares of `named`, `wrongly_named` and `strangers_named` at one setting.

        A visit that gets both the right name and a false one counts as wrongly named, and not as named.
        """
        wrong = self._wrong >= setting
        return {
            "named": self._shares((self._right >= setting) & ~wrong, self._enrolled),
            "wrongly_named": self._shares(wrong, self._enrolled),
            "strangers_named": self._shares(wrong, ~self._enrolled),
        }

    def means(self, setting: float) -> dict[str, float | None]:
        return {
            measure: float(np.mean(list(shares.values()))) if shares else None
            for measure, shares in self.by_person(setting).items()
        }

    def laxest_setting(self, strangers_named: float) -> float:
        """The lowest setting at which no more than this share of strangers is named."""
        stranger = ~self._enrolled
        who, limits = self._who[stranger], self._wrong[stranger]
        if not len(who):
            return -1.0
        counts, order = np.bincount(who), np.argsort(-limits)
        admitted = np.cumsum(1 / counts[who[order]]) / np.count_nonzero(counts)
        too_many = limits[order][admitted > strangers_named + 1e-12]
        return math.nextafter(max(float(too_many.max(initial=-1)), -1), math.inf)

    def _shares(self, hits: NDArray[np.bool_], among: NDArray[np.bool_]) -> dict[str, float]:
        counts, sums = np.bincount(self._who[among]), np.bincount(self._who[among], hits[among])
        return {str(self._people[n]): float(sums[n] / counts[n]) for n in np.flatnonzero(counts)}
