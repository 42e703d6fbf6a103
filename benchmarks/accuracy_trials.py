"""Enrolls people, shows faces to the real recognizer, and counts who gets named."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from benchmarks.accuracy_data import Seen, Split, joined
from benchmarks.accuracy_parts import HELD_OUT
from facelearn.models.amcs.amcs import Evolution
from facelearn.models.amcs.ensemble import Ensemble
from facelearn.models.amcs.settings import OPEN_SET
from facelearn.models.isvm_learnpp.fusion import Fusion
from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.recognition.decisions import Decision
from facelearn.pipeline.recognition.recognizer import Namer, Recognizer


def unasked(X: Vectors, y: NDArray[np.int64]) -> Namer:
    """Leaves the gate alone with the decision, by answering with the whole shortlist."""
    return SimpleNamespace(predict=lambda X, among: among)


def evolved(X: Vectors, y: NDArray[np.int64]) -> Namer:
    evolution = Evolution(seed=0, settings=OPEN_SET)
    list(evolution.update(X, y))
    return evolution.ensemble


LEARNERS: dict[str, Callable[[Vectors, NDArray[np.int64]], Namer]] = {
    "none": unasked,
    "serving": lambda X, y: Ensemble().partial_fit(X, y),
    "evolved": evolved,
    "isvm-learnpp": lambda X, y: Fusion(seed=0).partial_fit(X, y),
}


@dataclass(frozen=True)
class Bench:
    front_end: FrontEnd
    cache: Path | None = None
    draws: int = 20
    learner: str = "serving"
    strictness: float = 0.0
    part: slice = field(default_factory=lambda: HELD_OUT)
    """The people to load from each set."""
    is_flat: bool = False
    """Whether every photo and sample is taken for clear."""

    def recognizer(self, samples: dict[str, Seen]) -> Recognizer:
        """Its labels count the people in their order here."""
        space, everything = self.front_end.space, joined(list(samples.values()))
        labels = np.repeat(np.arange(len(samples)), [len(seen) for seen in samples.values()])
        learner = LEARNERS[self.learner](space.learner_input(everything.vectors), labels)
        qualities = None if self.is_flat else everything.qualities
        return Recognizer.of(space, learner, everything.vectors, labels, qualities, strictness=self.strictness)

    def decisions(self, recognizer: Recognizer, seen: Seen) -> list[Decision]:
        """One for a photo or a track, or none if no face was found."""
        if len(seen) > 1:
            return [recognizer.decide(seen.vectors, seen.qualities)]
        return recognizer.identify(seen.vectors, None if self.is_flat else seen.qualities)

    @staticmethod
    def counted(people: list[str], person: str, decisions: list[Decision]) -> Counter[str]:
        names = [people[decision.label] for decision in decisions if decision.label is not None]
        if person in people:
            alarms = sum(decision.reason == "stranger" for decision in decisions)
            misnamed = int(names not in ([], [person]))
            return Counter(known=1, named=int(names == [person]), misnamed=misnamed, alarms=alarms)
        return Counter(strangers=1, admitted=len(names))

    def trial(self, samples: dict[str, Seen], tests: Iterable[tuple[str, Seen]]) -> Counter[str]:
        """Somebody in whose samples no face was found is still expected, and can only be missed or misnamed."""
        recognizer, people = self.recognizer(samples), list(samples)
        return sum((self.counted(people, who, self.decisions(recognizer, seen)) for who, seen in tests), Counter())

    def galleries(self, people: list[str], enrolled: int | None) -> list[list[str]]:
        """Seeded draws of whom to enroll. `None` enrolls everybody, once."""
        if not enrolled:
            return [people]
        random = np.random.default_rng(0)
        return [random.choice(people, enrolled, replace=False).tolist() for _ in range(self.draws)]

    def drawn(self, split: Split, enrolled: int | None) -> Counter[str]:
        """Summed over the draws, among the people who have samples."""
        draws = self.galleries(sorted(split.samples), enrolled)
        return sum((self.trial({who: split.samples[who] for who in drawn}, split.tests) for drawn in draws), Counter())

    def in_turn(self, clips: list[tuple[str, Seen]]) -> list[Counter[str]]:
        """Each person is the stranger, against every choice of one enrolled clip for each of the others."""
        people = {person: [seen for who, seen in clips if who == person] for person, _ in clips}
        trials = []
        for stranger in people:
            enrolled = {person: own for person, own in people.items() if person != stranger}
            for chosen in product(*enrolled.values()):
                samples = {person: seen.spread(24) for person, seen in zip(enrolled, chosen, strict=True)}
                tests = [(who, seen.spread(12)) for who, seen in clips if not any(seen is used for used in chosen)]
                trials.append(self.trial(samples, tests))
        return trials
