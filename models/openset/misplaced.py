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
"""The lead by which a sample must be like the other person.

It is a lead over the likeness that the rest of its own person's samples have to the sample or to that other person.
"""
CROWD_LEAD = 2
"""The lead that the other person must have over everybody else.

Children's faces, and poor faces, are close to many people at once.
"""
POOR_RISE = 2
"""How far above the floor a poor sample's cosine to the other person must be."""
MAJORITY_RISE = 4
"""How far above the floor the cosine must be if most of a person's samples would go to the other person.

A sibling's samples do not come so close.
"""
BLENDED = 2
"""How far above the floor the cosine between two people's means must be to make their samples suspect.

One of two such means may be largely made of the other person's samples.
"""


def misplaced(samples: Looks, means: Looks, calibration: Calibration) -> NDArray[np.intp]:
    """For each sample, the position of the person whom it belongs to instead, or −1 if it is not misplaced.

    Everybody keeps at least one sample. Samples that are like the same other person do not vouch for each other, so a
    whole misplaced clip is found too.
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
    """Which samples may be misplaced, and so are worth a closer look.

    A few wrong samples disagree with the rest of their person's. Many wrong samples agree with each other, but they
    draw their person's mean toward somebody else's.
    """
    between = means.vectors @ means.vectors.T
    np.fill_diagonal(between, -1)
    is_blended = between.max(axis=1) >= calibration.floor + BLENDED * calibration.margin
    return np.asarray((agreement(samples, means) < calibration.floor) | is_blended.repeat(samples.counts))


def _nearest_two(vectors: Floats, owners: NDArray[np.intp], means: Floats) -> tuple[NDArray[np.intp], Floats, Floats]:
    """For each vector: the nearest person other than its owner, that person's cosine, and the next person's cosine."""
    cosines, each = vectors @ means.T, np.arange(len(vectors))
    cosines[each, owners] = -1
    nearest = cosines.argmax(axis=1)
    highest = cosines[each, nearest]
    cosines[each, nearest] = -1
    return nearest, highest, cosines.max(axis=1)


def _are_theirs(group: Floats, own: Floats, other: Floats, calibration: Calibration) -> NDArray[np.bool_]:
    """Which of the samples in `group` belong to the other person.

    `group` is a part of somebody's `own` samples, all of which are like the `other` person's mean. A sample belongs to
    the other person if it is also unlike the remainder of `own`.
    """
    theirs = group @ other
    is_beyond_kin = theirs.mean() >= calibration.floor + MAJORITY_RISE * calibration.margin
    if 2 * len(group) > len(own) and not is_beyond_kin:
        return np.zeros(len(group), bool)
    rest = unit(own.sum(axis=0) - group.sum(axis=0))
    return np.asarray(theirs >= np.maximum(group @ rest, other @ rest) + OWN_LEAD * calibration.margin)
