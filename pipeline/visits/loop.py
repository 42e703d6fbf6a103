"""The whole way from a frame to a visit: report on the tracks, judge the reports, and enter them in a logbook.

The service runs the same three stages, with its bus after the first and a transaction around the last.
"""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from facelearn.pipeline.images import Picture
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.pipeline.visits.judging import Judged, firm_among, judge, surely_named_among
from facelearn.pipeline.visits.logbooks import MemoryLogbook
from facelearn.pipeline.visits.rules import Step, VisitRules


class Entry(NamedTuple):
    judged: Judged
    step: Step | None
    """What the report changed, or None if it changed no visit."""


class Registrar:
    """Judges reports and enters them in a logbook.

    These are the last two stages of the loop, for reports that were made elsewhere or earlier.
    """

    def __init__(self, recognizer: Recognizer, *, gap: float, closed_set: bool = False) -> None:
        self._recognizer = recognizer
        self._closed_set = closed_set
        self._sequences = count()
        self.logbook = MemoryLogbook(VisitRules.of(recognizer.space, gap=gap))

    def take(self, reports: Sequence[TrackReport], now: float) -> list[Entry]:
        """Judges and enters the reports of one frame."""
        decided = judge(self._recognizer, next(self._sequences), reports, closed_set=self._closed_set)
        return [Entry(judged, self.logbook.enter(judged, now)) for judged in decided]


class VisitLoop:
    """Runs all three stages, from frames to visits, for one video."""

    def __init__(
        self, reporter: TrackReporter, recognizer: Recognizer, *, gap: float, closed_set: bool = False
    ) -> None:
        self.reporter = reporter
        self._registrar = Registrar(recognizer, gap=gap, closed_set=closed_set)
        self.logbook = self._registrar.logbook
        self._time = 0.0

    def see(self, picture: Picture, time: float) -> list[Entry]:
        self._time = time
        entries = self._registrar.take(self.reporter.see(picture, time), time)
        self.reporter.name(surely_named_among(entry.judged for entry in entries))
        self.reporter.spare(firm_among(entry.judged for entry in entries))
        return entries

    def end(self) -> list[Entry]:
        """Ends every track, since no frame will follow."""
        return self._registrar.take(self.reporter.end(math.inf), self._time)
