"""Runs the front end over each file once: as an enrollment would, or as a camera would."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, BinaryIO, NamedTuple, cast

from facelearn.pipeline.enrollment.samples import TICK, from_file, from_frames
from facelearn.pipeline.evaluation.splitting import Split
from facelearn.pipeline.evaluation.survey import WHOLE, Item, Skipped, skipped
from facelearn.pipeline.faces import Box, Face, Image, Reading, Vectors
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.media.clips import read_clip
from facelearn.pipeline.media.photos import read_photo, reshaped
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.rejections import Reason, Rejected
from facelearn.pipeline.shots.conditions import Condition, condition_of
from facelearn.pipeline.shots.photos import faces_in
from facelearn.pipeline.shots.variety import SAME_FRAME
from facelearn.pipeline.tracking.dense import DenseTracking
from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.pipeline.tracking.reports import TrackReport


class Glimpse(NamedTuple):
    vector: Vectors
    quality: float
    condition: Condition


@dataclass(frozen=True)
class Probe:
    """What the front end saw in one test file. The largest face in the file is taken for its person's."""

    item: Item
    frames: list[Glimpse | None]
    """That face in each frame, or None where no face was found."""
    reports: list[TrackReport]
    """Every state of that face's tracks that a match worker would decide on."""
    crowded: bool


@dataclass
class Footage:
    samples: dict[str, list[Reading]] = field(default_factory=dict)
    """The samples of each person who could be enrolled."""
    probes: list[Probe] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


@dataclass(frozen=True)
class Reader:
    front_end: FrontEnd
    limits: UploadLimits
    min_face: int
    aspect: str | None = None

    def read(self, splits: Sequence[Split], advance: Callable[[], object] = lambda: None) -> Footage:
        """Read every enrollment file and test file of the splits. `advance` is called after each file."""
        footage = Footage()
        for split in splits:
            samples: list[Reading] = []
            for item in (*split.enrollment, *split.test):
                try:
                    with item.path.open("rb") as file:
                        if item in split.enrollment:
                            samples += self._samples(item, file)
                        elif item.is_clip:
                            footage.probes.append(self._watch(item, self._frames(item, file)))
                        else:
                            photo = reshaped(read_photo(file, self.limits), self.aspect)
                            footage.probes.append(self._photo(item, photo, samples))
                except (Rejected, OSError) as error:
                    footage.skipped.append(skipped(item.path, error))
                advance()
            if samples:
                footage.samples[split.person] = samples
        return footage

    def _samples(self, item: Item, file: BinaryIO) -> list[Reading]:
        if item.span == WHOLE:
            chosen = from_file(file, self.front_end, self.limits, min_face=self.min_face, aspect=self.aspect)
        else:
            chosen = from_frames(self._frames(item, file), self.front_end, self.limits, min_face=self.min_face)
        return [Reading(shot.vector, shot.quality) for shot in chosen.shots]

    def _frames(self, item: Item, file: BinaryIO) -> Iterator[Image]:
        read = partial(read_clip, file, self.limits, aspect=self.aspect)
        if item.span == WHOLE:
            return read()
        count = sum(1 for _ in read())
        start, stop = (round(share * count) for share in item.span)
        if start == stop:
            raise Rejected(Reason.UNREADABLE, "The clip is too short to split.")
        return islice(read(), start, stop)

    def _photo(self, item: Item, photo: Image, samples: list[Reading]) -> Probe:
        if not (faces := faces_in(self.front_end, photo, min_face=self.min_face)):
            return Probe(item, [None], [], crowded=False)
        shot = faces[0].take()
        if any(shot.vector @ sample.vector >= SAME_FRAME for sample in samples):
            raise Rejected(Reason.DUPLICATE, "It is all but the same picture as one that enrolls this person.")
        return Probe(item, [Glimpse(shot.vector, shot.quality, faces[0].condition(shot.quality))], [], len(faces) > 1)

    def _watch(self, item: Item, images: Iterable[Image]) -> Probe:
        """Follow the faces through a test clip as a camera would, and return the clip's probe.

        A camera's reporter reads only some frames, so a second follower beside it supplies the figures per frame.
        """
        shared = _SharedWork(self.front_end)
        watcher = TrackReporter(cast(FrontEnd, shared), min_face=self.min_face)
        follower = DenseTracking(cast(FrontEnd, shared), min_face=self.min_face)
        frames: list[Glimpse | None] = []
        reports: list[TrackReport] = []
        own, crowded = set(), False
        for number, image in enumerate(images):
            shared.next_frame(image)
            follower.tracker.expire(number * TICK)
            tracks = follower.follow(image, number * TICK, ())
            largest = max(tracks, key=lambda track: track.box.area, default=None)
            frames.append(shared.glimpse(image, largest.box) if largest else None)
            crowded |= sum(track.confirmed for track in tracks) > 1
            for report in watcher.see(image, number * TICK):
                reports.append(replace(report, crops=[]))
                if largest and not report.ended and report.box.overlap(largest.box) > 0.5:
                    own.add(report.track_id)
        reports += watcher.wait(float("inf"))
        return Probe(item, frames, [report for report in reports if report.track_id in own], crowded)


class _SharedWork:
    """A front end that two followers of one clip can share, without either repeating the other's work."""

    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self._image: Image | None = None
        self._faces: dict[object, list[Face]] = {}
        self._readings: dict[Box, tuple[Face, Reading]] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._front_end, name)

    def next_frame(self, image: Image) -> None:
        self._image = image
        self._faces.clear()
        self._readings.clear()

    def detect(
        self,
        image: Image,
        *,
        min_size: int,
        max_size: int | None = None,
        hastily: bool = False,
        besides: Sequence[Box] = (),
    ) -> list[Face]:
        detect = partial(
            self._front_end.detect, image, min_size=min_size, max_size=max_size, hastily=hastily, besides=besides
        )
        if image.base is None:  # A copy's address may be that of an earlier one.
            return detect()
        # A window is a view of the frame, so its address and shape say which one it is.
        window = image.ctypes.data, image.shape, min_size, max_size, hastily, tuple(besides)
        if window not in self._faces:
            self._faces[window] = detect()
        return self._faces[window]

    def read(self, image: Image, face: Face) -> Reading:
        if image is not self._image:
            return self._front_end.read(image, face)
        if face.box not in self._readings:
            self._readings[face.box] = face, self._front_end.read(image, face)
        return self._readings[face.box][1]

    def glimpse(self, image: Image, box: Box) -> Glimpse:
        """The glimpse of a face that has already been read in this frame."""
        face, (vector, quality) = self._readings[box]
        return Glimpse(vector, quality, condition_of(image, face, quality))
