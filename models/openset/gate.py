"""Verifies that a face is close enough to somebody's samples to be theirs.

A classifier always answers with somebody, and neither fuzzy ARTMAP's match value nor its share of the vote tells a
stranger apart. The gate does, from cosines between unit vectors. A poor face comes less close to its own person, but
also less close to that person's look-alikes. So its threshold is lower, down to what chance alone gives a stranger.
Where many people's faces crowd together, as children's do, the threshold is higher.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facelearn.models.openset.calibration import Calibration
from facelearn.models.openset.looks import Candidates, Looks, given, poorness
from facelearn.models.projection import Floats, unit

ROOM_WEIGHT = 0.5
"""How much of a face's likeness to everybody else is put down to the camera and the room, and taken off."""
ROOM_PRIOR = 2
"""The usual likeness of strangers counts as this many enrolled people, so that a small gallery cannot swing it."""
FACE_QUALITIES = (0.87, 0.53)
"""The qualities of a face between which its threshold falls: from the floor at the first, to chance at the second."""
MOST_SPOILED = 0.45
"""The share of poor samples in a person's mean from which a poor face gets no lower threshold against that mean."""
CHANCE_CROWD = 40
"""The number of people up to which the `chance` threshold hardly grows.

That threshold is already set for strangers from the same room.
"""
HOUSEHOLD = 10
"""The most people that count as a household.

Among so few, a look-alike is usually a relative, and no sign that strangers come close too.
"""
CLOSE = 0.1
"""A face that falls short of somebody's threshold by no more than this is a near miss."""


class Likeness(NamedTuple):
    """How like each person each face is. The arrays are faces × people."""

    cosines: Floats
    """The cosines, less the part that crowding explains."""
    worth: Floats
    """What each cosine is worth.

    That is the cosine between a clear face and clear samples that a stranger would be as unlikely to reach.
    """
    crowding: Floats
    """How much higher `worth` would be without crowding."""
    total: Floats
    """Each face's cosines to everybody who is enrolled, summed."""


class Gate:
    """Scores faces against the enrolled people, by whether they are close enough to be named.

    A gate never changes once it is built. Qualities run from 0 to 1. Where none are given, every face is taken to be
    clear.
    """

    def __init__(
        self,
        calibration: Calibration,
        candidates: Candidates,
        *,
        strictness: float = 0.0,
        impostors: Sequence[tuple[int, Floats]] = (),
    ) -> None:
        """Work out each candidate's threshold.

        `impostors` are labels, each with faces that are known not to be that person's.
        """
        self._calibration, self._candidates, self.people = calibration, candidates, candidates.labels
        counts, others = candidates.samples.counts, len(self.people) + candidates.others - 1
        self._rivals = others
        doublings = np.log2(1 + others / calibration.crowd)
        thresholds = calibration.floor + calibration.growth * doublings + calibration.maturity * (1 - counts**-0.5)
        self._thresholds = thresholds + strictness * calibration.reach
        chance = (calibration.chance or np.inf) + calibration.chance_growth * np.log2(1 + others / CHANCE_CROWD)
        self._relief = np.maximum(thresholds - chance, 0).astype(np.float32)
        self._impostors = [(self.people == label, faces) for label, faces in impostors]
        self._wariness = self._lookalike_rise(thresholds)

    def scores(self, faces: Floats, qualities: Floats | None = None) -> Floats:
        """Score each face for each person from 0 to 1, as faces × people.

        A face passes at 0.5, and passes for one person at most.
        """
        return self._squashed(self._slack(faces, self._likeness(faces, qualities)))

    def track_scores(self, frames: Floats, qualities: Floats, *, doubt: float = 0.0) -> Floats:
        """Score one track for each person, on the scale of `scores`.

        The mean of the track's frames must pass, and most of the frames must come close by themselves. The noise of
        poor frames cancels in their mean, so the mean comes closer than any of them. `doubt` runs from 0 for good
        frames to 1 for barely usable ones.
        """
        calibration, weights = self._calibration, qualities / qualities.sum()
        faces, gain = (
            np.vstack([unit(weights @ frames), frames]),
            1 / max(float(np.linalg.norm(weights @ frames)), 1e-6),
        )
        likeness = self._likeness(faces, np.append(weights @ qualities, qualities))
        together = self._slack(faces, likeness)[0] - calibration.pooling * (gain - 1)
        typical = np.quantile(self._excess(likeness)[1:], 0.5, axis=0, method="lower")
        return self._squashed(np.minimum(together, typical + calibration.frame_allowance) - doubt * calibration.caution)

    def excess(self, faces: Floats, qualities: Floats | None = None, *, allows_for_crowding: bool = True) -> Floats:
        """How far each face is past each person's threshold, as faces × people.

        It does not ask for a lead over the other people whom the face resembles.
        """
        likeness = self._likeness(faces, qualities)
        return self._excess(likeness) + (0 if allows_for_crowding else likeness.crowding)

    def is_near(self, faces: Floats, qualities: Floats | None = None) -> NDArray[np.bool_]:
        """Whether each face is too like each person to be called a stranger, as faces × people.

        Crowding is a reason to withhold a name, and no evidence that this is somebody else. Nor does a likeness to
        the rest of a family make a stranger of a face that reaches the threshold.
        """
        return self.excess_and_nearness(faces, qualities)[1]

    def excess_and_nearness(self, faces: Floats, qualities: Floats | None) -> tuple[Floats, NDArray[np.bool_]]:
        """The results of both `excess` and `is_near`, for the cost of one call."""
        likeness = self._likeness(faces, qualities)
        excess = self._excess(likeness)
        return excess, np.maximum(excess + CLOSE, likeness.worth - self._thresholds) + likeness.crowding >= 0

    def _lookalike_rise(self, thresholds: Floats) -> Floats:
        """How far each person's threshold rises because they have an enrolled look-alike.

        Where one other person comes within two margins of somebody's threshold, a stranger may come closer still.
        """
        if not self._calibration.lookalike or (self._calibration.crowding and self._rivals < HOUSEHOLD):
            return np.zeros_like(thresholds)
        means = self._candidates.means.vectors
        cosines, onset = means @ means.T, thresholds - 2 * self._calibration.margin
        np.fill_diagonal(cosines, -1)
        alike = cosines.max(axis=1) > onset  # Few are, and crowding only lowers a cosine.
        cosines[alike] -= self._crowding(means[alike], means)
        return np.asarray(np.clip(cosines.max(axis=1) - onset, 0, self._calibration.lookalike))

    def _likeness(self, faces: Floats, qualities: Floats | None) -> Likeness:
        """Compare each face with each person, by the best of that person's looks.

        The looks are the mean of all their samples, the mean of their clear samples, and each single sample.
        """
        calibration, candidates = self._calibration, self._candidates
        poor = poorness(given(qualities, len(faces)), *FACE_QUALITIES)[:, None]
        kinship = calibration.kinship * (1 + poor) / 2

        def by(looks: Looks, discount: float, allowance: Floats | float) -> list[Floats]:
            """For one kind of look: the cosines, their worth, and their worth without crowding."""
            near, crowding = faces @ looks.vectors.T - discount, self._crowding(faces, looks.vectors)
            uncrowded = near + allowance - kinship * looks.poorness
            # Faces that are spoiled alike are a crowd too, so the two corrections are not added up.
            worth = np.minimum(uncrowded, near + allowance - crowding)
            return [looks.best(np.asarray(each, np.float32)) for each in (near - crowding, worth, uncrowded)]

        means, clearest = candidates.means, candidates.clearest
        # One sample that seems clear may be spoiled as the face is, so only means let a poor face off.
        ways = [
            by(means, 0, poor * np.maximum(1 - means.poorness / MOST_SPOILED, 0) * self._relief),
            by(candidates.samples, calibration.sample_discount, 0),
        ]
        if calibration.chance:
            ways.append(by(clearest, 0, poor * (1 - clearest.poorness) * self._relief))
        cosines, worth, uncrowded = np.max(ways, axis=0)
        total = cosines.sum(axis=1) + (0 if candidates.others_sum is None else faces @ candidates.others_sum)
        return Likeness(cosines, worth, uncrowded - worth, total[:, None])

    def _crowding(self, faces: Floats, others: Floats) -> Floats | float:
        crowding = self._calibration.crowding
        return crowding.between(faces, others) if crowding else 0

    def _excess(self, likeness: Likeness) -> Floats:
        above_usual = likeness.total - likeness.cosines - self._rivals * self._calibration.usual
        room = above_usual / (self._rivals + ROOM_PRIOR)
        # Looking unlike everybody else is no evidence of being this person, so the threshold only ever rises.
        return np.asarray(likeness.worth - ROOM_WEIGHT * np.maximum(room, 0) - self._thresholds, np.float32)

    def _slack(self, faces: Floats, likeness: Likeness) -> Floats:
        """How far each face is from failing for each person, as faces × people. It is negative where the face fails.

        A face must pass the threshold and lead the runner-up. It also fails for a person if it is more like one of
        their impostors than like the person.
        """
        slack = self._slack_among_people(likeness)
        for person, impostor in self._impostors:
            theirs = faces @ impostor.T - self._crowding(faces, impostor)
            lead = likeness.cosines[:, person] - theirs.max(axis=1)[:, None]
            slack[:, person] = np.minimum(slack[:, person], lead)
        return slack

    def _slack_among_people(self, likeness: Likeness) -> Floats:
        if len(self.people) == 1:
            return self._excess(likeness)
        second, first = np.split(np.sort(likeness.cosines, axis=1)[:, -2:], 2, axis=1)
        rival = np.where(likeness.cosines == first, second, first)
        lead = likeness.cosines - rival - self._calibration.margin
        wariness = np.maximum(self._wariness - likeness.crowding, 0)  # Both are for people who look alike.
        return np.asarray(np.minimum(self._excess(likeness) - wariness, lead), np.float32)

    def _squashed(self, slack: Floats) -> Floats:
        return np.asarray(0.5 + 0.5 * np.tanh(slack / (2 * self._calibration.spread)), np.float32)
