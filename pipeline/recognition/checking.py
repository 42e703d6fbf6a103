"""Keeps a gallery's findings up to date, in small steps.

Everybody is compared with everybody once. After that, when a person changes, only that person and those near them are
checked again.
"""

from collections.abc import Collection, Iterable
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from facelearn.models.openset.index import GalleryIndex
from facelearn.models.openset.looks import Candidates
from facelearn.models.openset.misplaced import CROWD_LEAD, agreement
from facelearn.models.openset.sketches import Labels, Sketches
from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.pipeline.recognition.findings import ALIKE, KIN, Finding, FindingKind, findings_of

STEP = 128
"""The most people whom one step checks."""
SLACK = 0.015
"""The allowance for the error in a sketch's cosine. It is more than such a cosine is ever off."""


class _Probes(NamedTuple):
    owners: Labels
    vectors: Vectors


class GalleryCheck:
    """Checks a gallery for findings, one step at a time. Only one thread may use it at a time."""

    def __init__(self, space: FeatureSpace, index: GalleryIndex, *, finds_strays: bool) -> None:
        self._space = space
        self._index = index
        self._finds_strays = finds_strays
        self._means = Sketches(space.dimensions)
        self._odd_samples = Sketches(space.dimensions)
        self._changed: dict[int, None] = {}
        """The people whose sketches are out of date."""
        self._due: dict[int, None] = {}
        """The people whose findings are out of date.

        The last is taken first, so that a change need not wait for the first round to finish.
        """
        self._has_judged = False
        self._by_label: dict[int, list[Finding]] = {}
        self._sorted: list[Finding] | None = None

    @property
    def left(self) -> int:
        """How many people have yet to be checked."""
        return len(self._due)

    def note(self, labels: Collection[int]) -> None:
        """Takes note that these people are new, changed or gone, and withdraws the findings that name them."""
        self._changed.update(changed := dict.fromkeys(labels))
        named = [who for who, own in self._by_label.items() if any({f.label, f.other} & changed.keys() for f in own)]
        for label in named:
            del self._by_label[label]
        self._sorted = None
        self._check_again(chain(named, labels))

    def step(self) -> None:
        if self._changed:
            self._sketch(_last_of(self._changed))
        elif self._due:
            self._judge(_last_of(self._due))

    def findings(self) -> list[Finding]:
        """All current findings, sorted by kind, and within a kind with the latest people first."""
        if self._sorted is None:
            ranks = {kind: rank for rank, kind in enumerate(FindingKind)}
            once = {(f.kind, f.label, f.other): f for own in self._by_label.values() for f in own}
            self._sorted = sorted(once.values(), key=lambda f: (ranks[f.kind], -f.label, f.serials))
        return self._sorted

    def _check_again(self, labels: Iterable[int]) -> None:
        for label in labels:
            self._due[label] = self._due.pop(label, None)

    def _sketch(self, labels: list[int]) -> None:
        means, odd_samples = self._probes(labels)
        earlier = self._means.replace(labels, *means)
        self._odd_samples.replace(labels, *odd_samples)
        if self._has_judged:
            places, least = np.vstack([earlier, means.vectors]), self._space.calibration.floor - SLACK
            self._check_again(self._means.near(places, least) | self._odd_samples.near(places, least))
        for label in labels:
            del self._changed[label]

    def _judge(self, labels: list[int]) -> None:
        calibration, (means, odd_samples) = self._space.calibration, self._probes(labels)
        near = self._near(means, calibration.floor + ALIKE * calibration.margin)
        near |= self._near(odd_samples, calibration.floor)
        found: dict[int, list[Finding]] = {}
        if len((samples := self._index.samples_of(near.union(labels))).labels):
            for label, finding in findings_of(set(labels), samples, calibration, finds_strays=self._finds_strays):
                found.setdefault(label, []).append(finding)
        for label in labels:
            del self._due[label]
            self._by_label.pop(label, None)
        self._by_label |= found
        self._sorted = None
        self._has_judged = True

    def _probes(self, labels: list[int]) -> tuple[_Probes, _Probes]:
        """These people's means, and those of their samples that disagree with the rest."""
        if not len((own := self._index.samples_of(labels)).labels):
            return _Probes(own.labels, own.vectors), _Probes(own.labels, own.vectors)
        people = Candidates.of(own.vectors, own.labels, own.qualities)
        is_odd = agreement(people.samples, people.means) < self._space.calibration.floor
        owners = people.labels.repeat(people.samples.counts)
        return _Probes(people.labels, people.means.vectors), _Probes(owners[is_odd], people.samples.vectors[is_odd])

    def _near(self, probes: _Probes, least: float) -> set[int]:
        """The people to compare these probes with.

        For each probe that has a cosine of `least` to somebody other than its owner, they are that person and their
        nearest rivals.
        """
        rivals_least = least - CROWD_LEAD * self._space.calibration.margin
        rows, labels, cosines = self._means.nearest(probes.vectors, rivals_least - SLACK, KIN + 2)
        is_hit = (cosines >= least - SLACK) & (labels != probes.owners[rows])
        return set(labels[np.isin(rows, rows[is_hit])].tolist())


def _last_of(labels: dict[int, None]) -> list[int]:
    return list(islice(reversed(labels), STEP))
