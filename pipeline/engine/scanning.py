"""Who appears in a recording and when, by the tracking and the rules of a camera."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

import av

from facelearn.pipeline.bodies.protocols import BodyDetector
from facelearn.pipeline.engine.defaults import FPS, MIN_FACE, VISIT_GAP
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.media.frames import FrameConverter
from facelearn.pipeline.media.videos import ahead
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.tracking.reporter import Outline, TrackReporter
from facelearn.pipeline.visits.loop import Entry, VisitLoop
from facelearn.pipeline.visits.states import VisitState


class FrameSource(Protocol):
    """A source of timed frames: a video file or a stream."""

    fault: str | None

    @property
    def pixel_aspect(self) -> Fraction | None: ...

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]: ...


@dataclass(frozen=True, kw_only=True)
class Scanner:
    front_end: FrontEnd
    recognizer: Recognizer
    bodies: BodyDetector | None = None
    min_face: int = MIN_FACE
    fps: float = FPS
    gap: float = VISIT_GAP
    closed_set: bool = False
    aspect: str | None = None

    def visits(
        self,
        video: FrameSource,
        on_frame: Callable[[float, list[Outline]], object] = lambda *_: None,
        on_entries: Callable[[list[Entry]], object] = lambda _: None,
        on_squeezed: Callable[[str], object] = lambda _: None,
    ) -> Generator[VisitState, None, None]:
        """Yield each visit in the video, once nothing can change it any more.

        `on_frame` is called with each analysed frame's time and tracks. At the end, `on_squeezed` is called with the
        picture's true shape, if the faces suggest that it was squeezed.
        """
        reporter = TrackReporter(self.front_end, min_face=self.min_face, bodies=self.bodies)
        loop = VisitLoop(reporter, self.recognizer, gap=self.gap, closed_set=self.closed_set)
        convert = FrameConverter(aspect=self.aspect)
        with closing(ahead(self._due(video))) as frames:
            for time, frame in frames:
                on_entries(loop.see(convert.picture(frame, video.pixel_aspect), time))
                on_frame(time, loop.reporter.outlines)
                yield from loop.logbook.take_finished(time)
        on_entries(loop.end())
        if aspect := reporter.suggested_aspect():
            on_squeezed(aspect)
        yield from loop.logbook.take_finished(math.inf)

    def _due(self, video: FrameSource) -> Iterator[tuple[float, av.VideoFrame]]:
        due = 0.0
        for time, frame in video.frames():
            if time >= due - 0.002:  # Matroska rounds times to milliseconds.
                due = max(due + 1 / self.fps, time + 0.5 / self.fps)
                yield time, frame
