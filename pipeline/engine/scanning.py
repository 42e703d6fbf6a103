"""Who appears in a recording and when, by the tracking and the rules of a camera."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import count

import av

from facelearn.pipeline.engine.defaults import FPS, MIN_FACE, VISIT_GAP
from facelearn.pipeline.faces import Box
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.media.frames import FrameConverter
from facelearn.pipeline.media.videos import Video, ahead
from facelearn.pipeline.recognition.judging import judge
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.recognition.visit_rules import Step, VisitRules
from facelearn.pipeline.recognition.visits import VisitState
from facelearn.pipeline.tracking.reports import TrackReport, TrackReporter


@dataclass(frozen=True, kw_only=True)
class Scanner:
    front_end: FrontEnd
    recognizer: Recognizer
    min_face: int = MIN_FACE
    fps: float = FPS
    gap: float = VISIT_GAP

    def visits(
        self,
        video: Video,
        on_frame: Callable[[float, dict[str, Box]], object] = lambda *_: None,
        on_step: Callable[[Step], object] = lambda _: None,
    ) -> Iterator[VisitState]:
        """Each once nothing can change it any more. `on_frame` gets each analysed frame's time and tracks."""
        watcher, convert = TrackReporter(self.front_end, min_face=self.min_face), FrameConverter()
        rules, numbers = VisitRules(gap=self.gap, same_visit=self.front_end.space.same_visit), count()
        visits: list[VisitState] = []

        def take(reports: list[TrackReport], time: float) -> None:
            for judged in judge(self.recognizer, next(numbers), reports):
                if judged.decision.is_beyond_doubt:
                    watcher.name([judged.report.track_id])
                if step := rules.step(visits, judged, time, new_id=str(next(numbers))):
                    visits[:] = step.applied_to(visits)
                    on_step(step)

        time = 0.0
        with closing(ahead(self._due(video))) as frames:
            for time, frame in frames:
                take(watcher.see(convert.picture(frame, video.pixel_aspect), time), time)
                on_frame(time, watcher.boxes)
                # A later visit may still get a name, and so turn out to be part of one that is over.
                for over in [visit for visit in visits if rules.is_over(visit, time - self.gap)]:
                    visits.remove(over)
                    yield over
        take(watcher.end(math.inf), time)
        yield from sorted(visits, key=lambda visit: visit.first_seen)

    def _due(self, video: Video) -> Iterator[tuple[float, av.VideoFrame]]:
        due = 0.0
        for time, frame in video.frames():
            if time >= due - 0.002:  # Matroska rounds times to milliseconds.
                due = max(due + 1 / self.fps, time + 0.5 / self.fps)
                yield time, frame
