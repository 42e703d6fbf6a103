"""Logbooks, which hold one camera's visits as the rules change them.

The service keeps its visits in its store. Everything else keeps them in memory.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import count

from facelearn.pipeline.visits.judging import Judged
from facelearn.pipeline.visits.rules import Step, VisitRules
from facelearn.pipeline.visits.states import VisitState


class Logbook(ABC):
    def __init__(self, rules: VisitRules) -> None:
        self.rules = rules

    def enter(self, judged: Judged, now: float) -> Step | None:
        """Apply the rules to a judged report, keep the result, and return it. None if the report changes nothing."""
        if step := self.rules.step(self._near(judged), judged, now, new_id=self._new_id()):
            self._keep(step, judged)
        return step

    @abstractmethod
    def _near(self, judged: Judged) -> Sequence[VisitState]:
        """The visits that this report can bear on, and perhaps others."""

    @abstractmethod
    def _new_id(self) -> str: ...

    @abstractmethod
    def _keep(self, step: Step, judged: Judged) -> None: ...


class MemoryLogbook(Logbook):
    def __init__(self, rules: VisitRules) -> None:
        super().__init__(rules)
        self.visits: list[VisitState] = []
        self._numbers = count()

    def take_finished(self, now: float) -> list[VisitState]:
        """Removes and returns the visits that nothing can change any more, in the order in which they began."""
        # A later visit may still get a name, and so turn out to be part of one that is over.
        finished = [visit for visit in self.visits if self.rules.is_over(visit, now - self.rules.gap)]
        self.visits = [visit for visit in self.visits if visit not in finished]
        return sorted(finished, key=lambda visit: visit.first_seen)

    def _near(self, judged: Judged) -> Sequence[VisitState]:
        return self.visits

    def _new_id(self) -> str:
        return str(next(self._numbers))

    def _keep(self, step: Step, judged: Judged) -> None:
        self.visits = step.applied_to(self.visits)
