"""One round: enrolls some people, and puts every test frame and visit to the recognizer and to nearest neighbour."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from facelearn.models.amcs.amcs import Evolution
from facelearn.models.amcs.settings import OPEN_SET
from facelearn.models.projection import unit
from facelearn.pipeline.evaluation.footage import Footage, Glimpse, Probe
from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.conditions import Condition
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.pipeline.visits.loop import Registrar

NEVER = -np.inf

Unit: TypeAlias = Literal["frame", "visit"]
Method: TypeAlias = Literal["facelearn", "nearest_neighbour"]
Answer: TypeAlias = tuple[int | None, float]
"""A label, and the highest setting at which it is given."""


class Trial(NamedTuple):
    """The outcome of testing one frame or visit in one round, at every setting.

    A setting is a strictness, or for nearest neighbour a cosine.
    """

    unit: Unit
    method: Method
    person: str
    enrolled: bool
    right: float
    """The highest setting at which the frame or visit gets the person's own name."""
    wrong: float
    """The highest setting at which it gets somebody else's name."""
    condition: Condition | None = None
    """The frame's condition, if this is a frame in which a face was found."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    space: FeatureSpace
    levels: Sequence[float]
    """The values of strictness to try, in rising order."""
    gap: float
    """Seconds out of sight that end a visit."""
    seed: int


class Round:
    def __init__(self, rules: Rules, footage: Footage, enrolled: Sequence[str]) -> None:
        self._rules = rules
        self._people = {person: label for label, person in enumerate(enrolled)}
        vectors, qualities = zip(*(sample for person in enrolled for sample in footage.samples[person]), strict=True)
        self._samples = np.stack(vectors)
        self._labels = np.repeat(np.arange(len(enrolled)), [len(footage.samples[person]) for person in enrolled])
        evolution = Evolution(seed=rules.seed, settings=OPEN_SET)
        for _ in evolution.update(rules.space.learner_input(self._samples), self._labels):
            pass
        gallery = rules.space, evolution.ensemble, self._samples, self._labels, qualities
        self._recognizers = [Recognizer.of(*gallery, strictness=level) for level in rules.levels]

    def trials(self, probe: Probe) -> Iterator[Trial]:
        person = probe.item.person
        own = self._people.get(person)

        def trial(kind: Unit, method: Method, kept: list[Answer], given: list[Answer]) -> Trial:
            right = max((limit for label, limit in kept if label == own), default=NEVER)
            wrong = max((limit for label, limit in given if label != own), default=NEVER)
            return Trial(kind, method, person, own is not None, right, wrong)

        for frame in probe.frames:
            ours, theirs = ([], []) if frame is None else ([self._identify(frame)], [self._nearest(frame.vector)])
            yield trial("frame", "facelearn", ours, ours)._replace(condition=frame.condition if frame else None)
            yield trial("frame", "nearest_neighbour", theirs, theirs)
        if probe.item.is_clip:
            yield Trial("visit", "facelearn", person, own is not None, *self._visit_limits(probe.reports, own))
            theirs = [self._nearest(unit(np.asarray(s.qualities, np.float32) @ s.vectors)) for s in probe.reports]
            yield trial("visit", "nearest_neighbour", theirs, theirs)

    def _identify(self, frame: Glimpse) -> Answer:
        def name(recognizer: Recognizer) -> int | None:
            return recognizer.identify([frame.vector], [frame.quality])[0].label

        return name(self._recognizers[0]), self._strictest(lambda recognizer: name(recognizer) is not None)

    def _visit_limits(self, reports: Sequence[TrackReport], own: int | None) -> tuple[float, float]:
        """The highest strictness at which a visit gets its own name, and the highest at which it gets a false one.

        The right name has to last. A false one counts even if it is withdrawn, since it was announced.
        """

        @cache
        def names(recognizer: Recognizer) -> tuple[set[int | None], set[int | None]]:
            registrar = Registrar(recognizer, gap=self._rules.gap)
            steps = [entry.step for report in reports for entry in registrar.take([report], report.last_seen)]
            announced = {step.visit.label for step in steps if step}
            return {visit.label for visit in registrar.logbook.visits} - {None}, announced - {None}

        right = self._strictest(lambda recognizer: own in names(recognizer)[0])
        return right, self._strictest(lambda recognizer: bool(names(recognizer)[1] - {own}))

    def _strictest(self, holds: Callable[[Recognizer], bool]) -> float:
        """The highest strictness at which `holds` is true of the recognizer, or NEVER.

        More strictness only ever takes a name away, so a bisection finds it.
        """
        if not holds(self._recognizers[0]):
            return NEVER
        refusing = bisect_left(self._recognizers, True, lo=1, key=lambda recognizer: not holds(recognizer))
        return self._rules.levels[refusing - 1]

    def _nearest(self, face: Vectors) -> Answer:
        cosines = self._samples @ face
        return int(self._labels[cosines.argmax()]), float(cosines.max())
