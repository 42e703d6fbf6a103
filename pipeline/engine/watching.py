"""`Gallery.watch`: the loop of a camera, for frames that a program reads by itself."""

import math
from itertools import count
from time import monotonic

import numpy as np

from facelearn.pipeline.engine.inputs import Photo, image_of
from facelearn.pipeline.engine.results import Match, Matches, Names, Visit, suspects, visit_of
from facelearn.pipeline.images import Picture
from facelearn.pipeline.recognition.decisions import THRESHOLD, WhyNameless
from facelearn.pipeline.tracking.reporter import CLOCK_SLACK, Outline
from facelearn.pipeline.visits.judging import Judged
from facelearn.pipeline.visits.loop import VisitLoop
from facelearn.pipeline.visits.states import VisitState

TICK = 1e-3
"""The seconds by which time advances for a frame that is stamped no later than the one before."""


class Watcher:
    """Follows the people in one video, frame by frame. It serves one thread at a time."""

    def __init__(self, loop: VisitLoop, names: Names, *, bgr: bool) -> None:
        self._loop, self._names, self._bgr = loop, names, bgr
        self._began: float | None = None
        self._time = -math.inf
        self._visits: list[Visit] = []
        self._latest: dict[str, Judged] = {}
        self._numbers: dict[str, int] = {}
        self._next_number = count(1)
        self._is_closed = False

    def see(self, frame: Photo, time: float | None = None) -> list[Match]:
        """Take the next frame, and return a `Match` for everybody in it, largest first.

        `time` is the frame's time in seconds. Without it, the watcher counts the clock's seconds since the first frame.
        A name comes with a face's third frame at the earliest, and then stays while the person turns away or is
        blurred. A name that is not `verified` may change as the votes add up.
        """
        if self._is_closed:
            raise ValueError("This watcher is closed. Make another with gallery.watch().")
        image, time = image_of(frame), self._time_of(time)
        if self._bgr and isinstance(frame, np.ndarray):
            image = np.ascontiguousarray(image[..., ::-1])
        entries = self._loop.see(Picture.of(image), time)
        self._latest |= {entry.judged.report.track_id: entry.judged for entry in entries}
        outlines = sorted(self._loop.reporter.outlines, key=lambda outline: -outline.box.area)
        states = [self._visit_of(outline) for outline in outlines]
        taken, matches = {self._names.get(state.given.label) for state in states if state}, Matches()
        for outline, state in zip(outlines, states, strict=True):
            matches.append(self._match(outline, state, taken))
            taken.add(matches[-1].name)
        self._collect(time)
        return matches

    def close(self) -> list[Visit]:
        """Ends the video, and returns each `Visit` in it, in the order in which they began."""
        self._is_closed = True
        self._loop.end()
        self._collect(math.inf)
        return sorted(self._visits, key=lambda visit: visit.start)

    def _time_of(self, given: float | None) -> float:
        if given is None:
            self._began = self._began or monotonic()
            given = monotonic() - self._began
        if not math.isfinite(given):
            raise ValueError(f"The time must be a number of seconds, not {given}.")
        self._time = self._time + TICK if self._time - CLOCK_SLACK <= given <= self._time else float(given)
        return self._time

    def _collect(self, time: float) -> None:
        """Collect the visits that are over, and forget the tracks that have ended."""
        self._visits += [visit_of(state, self._names) for state in self._loop.logbook.take_finished(time)]
        followed = self._loop.reporter.followed_ids
        self._latest = {id: judged for id, judged in self._latest.items() if id in followed}
        self._numbers = {id: number for id, number in self._numbers.items() if id in followed}

    def _visit_of(self, outline: Outline) -> VisitState | None:
        return next((v for v in self._loop.logbook.visits if any(p.id == outline.track_id for p in v.parts)), None)

    def _match(self, outline: Outline, state: VisitState | None, taken: set[str | None]) -> Match:
        """The `Match` for one track in this frame. `taken` are the names that others in the frame have."""
        box, track, judged = outline.box, self._number_of(outline), self._latest.get(outline.track_id)
        jpeg = judged.report.crops[0].jpeg if judged else b""
        if state and (state.given.label is None or state.given.label in self._names):
            visit = visit_of(state, self._names)
            shown = box, visit.name, visit.score, jpeg
            candidates = list(visit.candidates)
            return Match(*shown, verified=visit.verified, reason=visit.reason, candidates=candidates, track=track)
        # Nothing has been announced yet, so nobody is called a stranger.
        decision = judged and judged.decision.refused()
        if decision and (guess := self._names.get(decision.given.label)) and guess not in taken:
            return Match(box, guess, THRESHOLD, jpeg, verified=False, track=track)
        candidates = suspects(decision.candidates, self._names) if decision else []
        reason: WhyNameless = "unsure" if candidates else "poor_face" if outline.is_face or judged else "no_face"
        return Match(
            box, None, decision.score if decision else 0.0, jpeg, reason=reason, candidates=candidates, track=track
        )

    def _number_of(self, outline: Outline) -> int:
        """The track number for an outline. A face keeps its number, and a new face takes the number of its body."""
        ids = [id for id in (outline.track_id, outline.body_id) if id]
        number = next((self._numbers[id] for id in ids if id in self._numbers), None) or next(self._next_number)
        self._numbers |= dict.fromkeys(ids, number)
        return number
