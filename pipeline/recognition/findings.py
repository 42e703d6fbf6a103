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
"""Above the floor: between the means of two look-alikes, and between the average two samples of one face."""
SAME = 3
"""Above the floor, between the means of one face. It matters for people with one photo each."""
IDENTICAL = 2
"""Below 1, between two means that are one face's, however varied its samples and however many names it has."""
STRAY = 2
"""Above what is usual between strangers. A clear sample that agrees less with its person's others is not theirs."""
KIN = 3
"""So many people may resemble somebody, as in a family. More are a crowd, as children are, and no look-alikes."""


class FindingKind(StrEnum):
    """The most harmful first."""

    MISPLACED_SAMPLE = "misplaced_sample"
    SAME_FACE = "same_face"
    LOOKALIKES = "lookalikes"
    WEAK_SAMPLES = "weak_samples"


class Finding(NamedTuple):
    kind: FindingKind
    label: int
    """Of a pair, the one who was enrolled later."""
    other: int | None
    serials: tuple[int, ...]
    """The samples in question. Of a pair, each one's most typical, with this person's first."""


def findings_of(
    labels: Collection[int], samples: SampleTable, calibration: Calibration, *, finds_strays: bool
) -> Iterator[tuple[int, Finding]]:
    """These people's findings, each with whose it is. `samples` are theirs, and those of the people near them.

    A stray is a sample of somebody who is not enrolled. Weak features cannot tell one from another camera's view.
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
    """Only where most of a person's samples agree with each other, so that it is clear which face is theirs."""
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
    """Each person with the one who is most like them, so that a gallery has no more pairs than people."""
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
    """The serial of the sample nearest to their mean. A pair's most alike samples would suggest a merge unduly."""
    return int(own.serials[(own.vectors @ own.vectors.sum(axis=0)).argmax()])


def _coherence(vectors: Vectors) -> float:
    """The mean cosine between two of them."""
    return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())


def _candidates(samples: SampleTable) -> Candidates:
    return Candidates.of(samples.vectors, samples.labels, samples.qualities)


def _of(samples: SampleTable, label: int) -> SampleTable:
    return samples.take(samples.labels == label)


def _serials(samples: SampleTable) -> tuple[int, ...]:
    return tuple(samples.serials.tolist())
