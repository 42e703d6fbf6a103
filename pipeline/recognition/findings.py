"""What is wrong in a gallery: misplaced samples, one face under two names, look-alikes, and only weak samples."""

from collections.abc import Collection, Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from facelearn.models.openset.calibration import Calibration
from facelearn.models.openset.index import SampleTable
from facelearn.models.openset.looks import FAIR, POOR, Candidates
from facelearn.models.openset.misplaced import CROWD_LEAD, agreement, misplaced
from facelearn.pipeline.faces import Vectors

# These four count in the calibration's margins.
ALIKE = 2
"""How far above the floor the cosine between the means of two look-alikes is.

For two people to be one face, the average cosine between their samples must be as high.
"""
SAME = 3
"""How far above the floor the cosine between two means of one face is. It matters for people with one photo each."""
IDENTICAL = 2
"""Two means whose cosine is within this of 1 show one face.

That holds however varied the face's samples are, and however many names it has.
"""
STRAY = 2
"""How far above the usual cosine between strangers a clear sample must agree with its person's other samples.

A sample that agrees less is not theirs.
"""
KIN = 3
"""The most people who may resemble somebody, as in a family.

More than that are a crowd, as children are, and do not count as look-alikes.
"""


class FindingKind(StrEnum):
    """The kinds of finding, the most harmful first."""

    MISPLACED_SAMPLE = "misplaced_sample"
    SAME_FACE = "same_face"
    LOOKALIKES = "lookalikes"
    WEAK_SAMPLES = "weak_samples"


class Finding(NamedTuple):
    kind: FindingKind
    label: int
    """The person whom the finding is about. Of a pair, it is the one who was enrolled later."""
    other: int | None
    serials: tuple[int, ...]
    """The samples in question. For a pair, they are each person's most typical sample, with this person's first."""


def findings_of(
    labels: Collection[int], samples: SampleTable, calibration: Calibration, *, finds_strays: bool
) -> Iterator[tuple[int, Finding]]:
    """Yield the findings about these people, each with the label of the person whose check gave it.

    `samples` are their samples, and those of the people near them. `finds_strays` also looks for strays, which are
    samples of somebody who is not enrolled. Weak features cannot tell a stray from another camera's view of the person.
    """
    samples = samples.take(np.lexsort((samples.serials, samples.labels)))
    everybody = _candidates(samples)
    belongs = misplaced(everybody.samples, everybody.means, calibration)
    for label, position in sorted(set(zip(samples.labels[belongs >= 0], belongs[belongs >= 0], strict=True))):
        if label in labels:
            serials = _serials(samples.take((samples.labels == label) & (belongs == position)))
            yield (
                int(label),
                Finding(FindingKind.MISPLACED_SAMPLE, int(label), int(everybody.labels[position]), serials),
            )

    kept = samples.take(belongs < 0)
    people = _candidates(kept)
    if finds_strays:
        yield from _strays(labels, kept, people, calibration)
    yield from _pairs(labels, kept, people, calibration)
    for label in set(labels).intersection(people.labels.tolist()).difference(kept.labels[kept.qualities >= POOR]):
        yield label, Finding(FindingKind.WEAK_SAMPLES, label, None, _serials(_of(kept, label)))


def _strays(
    labels: Collection[int], samples: SampleTable, people: Candidates, calibration: Calibration
) -> Iterator[tuple[int, Finding]]:
    """Yield findings for the clear samples that are unlike the rest of their person's.

    It does so only where most of a person's samples agree with each other, so that it is clear which face is theirs.
    """
    is_unlike = agreement(people.samples, people.means) < calibration.usual + STRAY * calibration.margin
    is_stray = is_unlike & (samples.qualities >= FAIR)
    for label in set(labels).intersection(samples.labels[is_stray].tolist()):
        is_own = samples.labels == label
        rest = samples.vectors[is_own & ~is_unlike]
        if 2 * len(rest) > is_own.sum() and _coherence(rest) >= calibration.floor:
            yield label, Finding(FindingKind.MISPLACED_SAMPLE, label, None, _serials(samples.take(is_own & is_stray)))


def _pairs(
    labels: Collection[int], samples: SampleTable, people: Candidates, calibration: Calibration
) -> Iterator[tuple[int, Finding]]:
    """Yield findings for pairs of people who have the same face or look alike.

    Each person is paired only with the one who is most like them, so that a gallery has no more pairs than people.
    """
    floor, margin = calibration.floor, calibration.margin
    asked = np.flatnonzero(np.isin(people.labels, list(labels)))
    cosines = people.means.vectors[asked] @ people.means.vectors.T
    cosines[np.arange(len(asked)), asked] = -1
    for row in np.flatnonzero(cosines.max(axis=1) >= floor + ALIKE * margin):
        nearest, *others = np.argsort(-cosines[row])[: KIN + 1]
        closeness = cosines[row, nearest]
        is_identical = closeness >= 1 - IDENTICAL * margin
        if len(others) == KIN and closeness < cosines[row, others[-1]] + CROWD_LEAD * margin and not is_identical:
            continue
        label = int(people.labels[asked[row]])
        earlier, later = sorted((label, int(people.labels[nearest])))
        own, theirs = _of(samples, later), _of(samples, earlier)
        between = own.vectors.mean(axis=0) @ theirs.vectors.mean(axis=0)
        is_same = is_identical or (closeness >= floor + SAME * margin and between >= floor + ALIKE * margin)
        kind = FindingKind.SAME_FACE if is_same else FindingKind.LOOKALIKES
        yield label, Finding(kind, later, earlier, (_most_typical(own), _most_typical(theirs)))


def _most_typical(own: SampleTable) -> int:
    """The serial of the sample that is nearest to its person's mean.

    Showing a pair's most alike samples instead would suggest a merge unduly.
    """
    return int(own.serials[(own.vectors @ own.vectors.sum(axis=0)).argmax()])


def _coherence(vectors: Vectors) -> float:
    """The mean cosine over all pairs of these vectors."""
    return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())


def _candidates(samples: SampleTable) -> Candidates:
    return Candidates.of(samples.vectors, samples.labels, samples.qualities)


def _of(samples: SampleTable, label: int) -> SampleTable:
    return samples.take(samples.labels == label)


def _serials(samples: SampleTable) -> tuple[int, ...]:
    return tuple(samples.serials.tolist())
