"""Finds the samples that lie with the wrong person: those unlike the rest of their person, and like somebody else.

Being unlike the rest is not enough, since a profile, a mask or a childhood photo is that too.
"""

import numpy as np
from numpy.typing import NDArray

from facelearn.models.openset.calibration import Calibration
from facelearn.models.openset.looks import Looks
from facelearn.models.projection import Floats, unit

# All of these count in the calibration's margins.
OWN_LEAD = 4
"""By which a sample must be more like the other person than the rest of its own person is like either."""
CROWD_LEAD = 2
"""By which that person must lead all others. Children's faces, and poor ones, are close to many people at once."""
POOR_RISE = 2
"""Above the floor, for a poor sample."""
MAJORITY_RISE = 4
"""Above the floor, where most of a person's samples would go. A sibling's do not come so close."""
BLENDED = 2
"""Above the floor, between two means of which one may be largely made of the other person's samples."""


def misplaced(samples: Looks, means: Looks, calibration: Calibration) -> NDArray[np.intp]:
    """For each sample, the position of the person whom it belongs to instead, or −1. Everybody keeps at least one.

    Samples that are like the same other person do not vouch for each other, so a whole clip is found too.
    """
    floor, margin, counts = calibration.floor, calibration.margin, samples.counts
    owners, ends = np.arange(len(counts)).repeat(counts), counts.cumsum()
    rows = np.flatnonzero(_suspects(samples, means, calibration))
    others, theirs, runner_up = _nearest_two(samples.vectors[rows], owners[rows], means.vectors)
    passes = theirs >= np.maximum(floor + POOR_RISE * margin * samples.poorness[rows], runner_up + CROWD_LEAD * margin)
    rows, others = rows[passes], others[passes]

    belongs = np.full(len(owners), -1, np.intp)
    for owner, other in set(zip(owners[rows].tolist(), others.tolist(), strict=True)):
        own = slice(ends[owner] - counts[owner], ends[owner])
        group = rows[(owners[rows] == owner) & (others == other)]
        is_wrong = _are_theirs(samples.vectors[group], samples.vectors[own], means.vectors[other], calibration)
        belongs[group[is_wrong]] = other
        if (belongs[own] >= 0).all():
            belongs[own] = -1
    return belongs


def agreement(samples: Looks, means: Looks) -> Floats:
    """Each sample's mean cosine to its person's other samples, or 1 if there are none.

    It is worked out from the means, and so is exact only where a person's samples weigh the same.
    """
    counts = samples.counts
    to_mean = np.einsum("ij,ij->i", samples.vectors, means.vectors.repeat(counts, axis=0))
    to_all = to_mean * np.add.reduceat(to_mean, counts.cumsum() - counts).repeat(counts)
    fellows = (counts - 1).repeat(counts)
    return np.asarray(np.where(fellows, (to_all - 1) / np.maximum(fellows, 1), 1), np.float32)


def _suspects(samples: Looks, means: Looks, calibration: Calibration) -> NDArray[np.bool_]:
    """A few wrong samples disagree with the rest. Many agree with each other, but draw the mean to somebody else's."""
    between = means.vectors @ means.vectors.T
    np.fill_diagonal(between, -1)
    is_blended = between.max(axis=1) >= calibration.floor + BLENDED * calibration.margin
    return np.asarray((agreement(samples, means) < calibration.floor) | is_blended.repeat(samples.counts))


def _nearest_two(vectors: Floats, owners: NDArray[np.intp], means: Floats) -> tuple[NDArray[np.intp], Floats, Floats]:
    """Apart from each vector's owner: the nearest person, their cosine, and that of the next."""
    cosines, each = vectors @ means.T, np.arange(len(vectors))
    cosines[each, owners] = -1
    nearest = cosines.argmax(axis=1)
    highest = cosines[each, nearest]
    cosines[each, nearest] = -1
    return nearest, highest, cosines.max(axis=1)


def _are_theirs(group: Floats, own: Floats, other: Floats, calibration: Calibration) -> NDArray[np.bool_]:
    """Which of a group of somebody's `own` samples, all like the `other` person's mean, are unlike the remainder."""
    theirs = group @ other
    is_beyond_kin = theirs.mean() >= calibration.floor + MAJORITY_RISE * calibration.margin
    if 2 * len(group) > len(own) and not is_beyond_kin:
        return np.zeros(len(group), bool)
    rest = unit(own.sum(axis=0) - group.sum(axis=0))
    return np.asarray(theirs >= np.maximum(group @ rest, other @ rest) + OWN_LEAD * calibration.margin)
