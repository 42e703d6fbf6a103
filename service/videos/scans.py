"""Turns a video file or a stream into its visits, and a file also into an annotated copy."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import av
import numpy as np

from facelearn.models.openset.index import SampleTable
from facelearn.pipeline.cameras.addresses import Address
from facelearn.pipeline.cameras.broadcasts import Broadcast
from facelearn.pipeline.engine.annotating import Annotator
from facelearn.pipeline.engine.results import Visit, visit_of
from facelearn.pipeline.engine.scanning import Scanner
from facelearn.pipeline.media.videos import Video
from facelearn.pipeline.rejections import Rejected
from facelearn.pipeline.tracking.reporter import Outline
from facelearn.service.context import Context
from facelearn.service.errors import Unavailable
from facelearn.service.store import passes, people, samples


@dataclass
class Scanned:
    visits: list[Visit] = field(default_factory=list)
    fault: str | None = None
    suggested_aspect: str | None = None

    def suggest(self, aspect: str) -> None:
        self.suggested_aspect = aspect


class Scans:
    """Scans videos with the gallery as it is when this object is made."""

    def __init__(
        self, context: Context, *, bodies: bool = False, closed_set: bool = False, aspect: str | None = None
    ) -> None:
        with context.database.read() as connection:
            recognizer = context.model.without_ensemble(connection)
            with suppress(Unavailable):
                recognizer = context.model.current(connection).recognizer
            everybody = people.by_label(connection, people.labels(connection))
            self.names = {label: row.name for label, row in everybody.items()}
            self._ends = {row.label: row.valid_until for row in everybody.values() if row.valid_until}
            # No worker has read these crops with this front end yet.
            for label, crop in samples.undescribed_crops(connection, context.front_end.space.id):
                if reading := crop.read(context.front_end):
                    own, new = (
                        recognizer.index.samples_of([label]),
                        SampleTable.of(reading.vector[None], [label], [reading.quality]),
                    )
                    recognizer.index.replace(
                        (), SampleTable._make(np.concatenate([a, b]) for a, b in zip(own, new, strict=True))
                    )
        settings = context.settings
        self._scanner = Scanner(
            front_end=context.front_end,
            recognizer=recognizer,
            bodies=context.body_detector() if bodies else None,
            min_face=settings.min_face,
            fps=settings.fps,
            gap=settings.visit_gap,
            closed_set=closed_set,
            aspect=aspect,
        )
        self._end_passes()

    def _end_passes(self, *_: object) -> None:
        """Takes the people whose pass has ended by now out of the gallery that is scanned with."""
        index, now = self._scanner.recognizer.index, time.time()
        if ended := [label for label, end in self._ends.items() if passes.has_ended(end, now)]:
            index.replace(ended, index.samples_of([]))

    def scan_stream(self, address: Address, is_stopped: Callable[[], bool]) -> Scanned:
        """Scans a stream until it ends or `is_stopped` says so, and returns its visits."""
        stream = Broadcast(address, fps=self._scanner.fps, is_stopped=is_stopped)
        scanned = Scanned()
        try:
            states = self._scanner.visits(stream, self._end_passes, on_squeezed=scanned.suggest)
            visits = [visit_of(visit, self.names) for visit in states]
        except Rejected as rejected:
            return Scanned(fault=rejected.detail)
        return replace(scanned, visits=sorted(visits, key=lambda visit: visit.start), fault=stream.fault)

    def scan(self, path: Path, copy: Path | None, *, threads: int, on_progress: Callable[[int], object]) -> Scanned:
        """Scans a video file and returns its visits. With `copy`, it also writes an annotated copy to that path.

        `on_progress` is called with the number of bytes that have been read. For a damaged file, the result holds the
        visits that could be read, and the fault.
        """
        scanned, names = Scanned(), {}
        try:
            with path.open("rb") as file, TemporaryFile("w+") as spool:
                annotator = Annotator(spool)

                def on_frame(seconds: float, outlines: list[Outline]) -> None:
                    on_progress(file.tell())
                    if copy:
                        annotator.note_frame(seconds, outlines)

                with Video(file, threads=threads) as video:
                    for visit in self._scanner.visits(
                        video, on_frame, annotator.note_entries if copy else lambda _: None, scanned.suggest
                    ):
                        scanned.visits.append(shown := visit_of(visit, self.names))
                        names[visit.id] = f"{shown.name} (unverified)" if shown.verified is False else shown.name
                scanned.fault = video.fault
                if copy:
                    with Video(file, threads=threads) as video, TemporaryDirectory(dir=copy.parent) as scratch:
                        annotator.write(video, names, Path(scratch, "copy"), self._scanner.aspect)
                        Path(scratch, "copy").replace(copy)
        except Rejected as rejected:
            scanned.fault = rejected.detail
        except (OSError, av.FFmpegError) as error:
            scanned.fault = f"{error.strerror}."
        scanned.visits.sort(key=lambda visit: visit.start)
        return scanned
