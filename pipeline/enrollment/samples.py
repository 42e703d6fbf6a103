"""Chooses what to learn from a photo, a clip or a recording, and refuses to guess whose face is meant."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np

from facelearn.pipeline.faces import Box, Image, Vectors
from facelearn.pipeline.frontends.orientation import turn_of_clip
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import turned
from facelearn.pipeline.media.clips import is_reduced, read_clip
from facelearn.pipeline.media.photos import NotAPhoto, read_photo, reshaped
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.rejections import Reason, Rejected
from facelearn.pipeline.shots.photos import faces_in
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.shots.shots import Shot, likeness
from facelearn.pipeline.shots.variety import varied
from facelearn.pipeline.tracking.dense import DenseTracking
from facelearn.pipeline.tracking.face_tracks import CONFIRMED, FaceTrack
from facelearn.pipeline.tracking.zones import Zone

RIVAL = 0.7
"""A clip is ambiguous if somebody else is in it for this share of the main person's frames."""
RIVAL_AREA = 0.8
TICK = 0.1
"""The tracker counts examined frames as this many seconds apart, however far apart they are in a long clip."""
STILLS = 4
POOR = "The face is too small, blurred, dark or turned away to learn from."


@dataclass(frozen=True)
class Samples:
    shots: list[Shot]
    is_photo: bool = False
    bystanders: int = 0


def from_file(
    file: BinaryIO,
    front_end: FrontEnd,
    limits: UploadLimits,
    *,
    min_face: int,
    box: Box | None = None,
    largest: bool = False,
    aspect: str | None = None,
    between_frames: Callable[[], None] = lambda: None,
) -> Samples:
    """The samples in a photo or a clip. Raises Rejected if it gives none.

    `between_frames` is called before each frame of a clip, and may raise to end the work.
    """
    try:
        photo = read_photo(file, limits, animations=box is not None)
    except NotAPhoto:
        if box is not None:
            raise Rejected(Reason.UNREADABLE, "A box picks a face in a photo, and this is not a photo.") from None
    else:
        return from_photo(reshaped(photo, aspect), front_end, min_face=min_face, box=box, largest=largest)
    return _from_clip(file, front_end, limits, min_face, aspect, between_frames)


def _from_clip(
    file: BinaryIO,
    front_end: FrontEnd,
    limits: UploadLimits,
    min_face: int,
    aspect: str | None,
    between_frames: Callable[[], None],
) -> Samples:
    """The samples in a clip. If it shows no face, it is tried again turned, or else at its full size."""
    stills: list[Image] = []
    try:
        return from_frames(
            _noting(read_clip(file, limits, aspect=aspect), stills),
            front_end,
            limits,
            min_face=min_face,
            between_frames=between_frames,
        )
    except Rejected as rejected:
        if rejected.reason is not Reason.NO_FACE:
            raise
        if not (degrees := turn_of_clip(front_end, stills, min_size=min_face)) and not is_reduced(file, limits):
            raise
    images = (turned(image, degrees) for image in read_clip(file, limits, reduced=bool(degrees), aspect=aspect))
    return from_frames(images, front_end, limits, min_face=min_face, between_frames=between_frames)


def _noting(images: Iterable[Image], stills: list[Image]) -> Iterator[Image]:
    """Passes the images on, and keeps a few that are evenly spread."""
    step = 1
    for number, image in enumerate(images):
        if number % step == 0:
            stills.append(image)
        if len(stills) > STILLS:
            stills[:], step = stills[::2], 2 * step
        yield image


def from_frames(
    images: Iterable[Image],
    front_end: FrontEnd,
    limits: UploadLimits,
    *,
    min_face: int,
    between_frames: Callable[[], None] = lambda: None,
) -> Samples:
    collector = Collector(front_end, min_face=min_face)
    for image in images:
        between_frames()
        collector.add(image)
    return collector.samples(limits.clip_samples)


def from_photo(
    photo: Image, front_end: FrontEnd, *, min_face: int, box: Box | None = None, largest: bool = False
) -> Samples:
    faces = {face.box: face for face in faces_in(front_end, photo, min_face=min_face)}
    boxes = list(faces)
    if not boxes:
        raise _no_face(min_face)
    if box is not None:
        boxes = [each for each in faces if box.overlap(each) > 0.5] or [
            each for each in faces if box.shared_area(each) > min(box.area, each.area) / 2
        ]
        if not boxes:
            raise Rejected(Reason.NO_FACE, "The box holds none of the photo's faces.", list(faces))
    if largest:  # Unless another is nearly as large, which would be a guess.
        boxes = [each for each in boxes if each.area > RIVAL_AREA * max(other.area for other in boxes)]
    if len(boxes) > 1:
        detail = f"The {'photo' if box is None else 'box'} holds {len(boxes)} faces. Send it alone, with one's box."
        raise Rejected(Reason.SEVERAL_FACES, detail, boxes)
    shot = faces[boxes[0]].take()
    if shot.quality < USABLE:
        raise Rejected(Reason.LOW_QUALITY, POOR, boxes)
    return Samples([shot], is_photo=True)


@dataclass
class _Subject:
    """Tracks that seem to show one person."""

    box: Box
    shots: dict[int, Shot] = field(default_factory=dict)

    @property
    def vectors(self) -> Vectors:
        return np.stack([shot.vector for shot in self.shots.values()])

    @property
    def presence(self) -> int:
        """The number of frames in which this person was there, whether or not their face was found.

        Counting only the finds would be unfair, since the detector misses some people far more than others.
        """
        return min(max(self.shots) - min(self.shots) + 1, 2 * len(self.shots))

    def interrupts(self, other: "_Subject") -> bool:
        """Whether this subject only covers the other's face for a while, with the other there before and after."""
        within = min(other.shots) < min(self.shots) and max(self.shots) < max(other.shots)
        return within and self.shots.keys().isdisjoint(other.shots) and self.box.overlap(other.box) > 0


class Collector:
    """Takes the frames of a clip or a recording, then gives varied samples of its main person."""

    def __init__(self, front_end: FrontEnd, *, min_face: int, zones: Sequence[Zone] = ()) -> None:
        self._front_end = front_end
        self._zones = zones
        self._min_face = min_face
        self._follower = DenseTracking(front_end, min_face=min_face)
        self._by_track: dict[FaceTrack, _Subject] = {}
        self.frames = 0

    def add(self, image: Image) -> None:
        time = self.frames * TICK
        self._follower.tracker.expire(time)
        for track in self._follower.follow(image, time, self._zones):
            self._by_track.setdefault(track, _Subject(track.box)).shots[self.frames] = track.latest[-1]
        self.frames += 1

    def samples(self, limit: int) -> Samples:
        subjects = self._subjects()
        lasting = [subject for subject in subjects if len(subject.shots) >= min(CONFIRMED, self.frames)]
        if not lasting and self._follower.search.has_ignored:
            raise Rejected(
                Reason.NO_FACE, "The only faces were outside the camera's zones. Stand inside one, or change them."
            )
        if not lasting:
            raise _no_face(self._min_face)
        main = lasting[0]
        rivals = [s for s in subjects if s.presence >= RIVAL * main.presence - CONFIRMED and not s.interrupts(main)]
        if len(rivals) > 1:
            detail = f"{len(rivals)} people show for about as long as each other. Film the person alone."
            raise Rejected(Reason.SEVERAL_FACES, detail, [subject.box for subject in rivals])
        usable = [shot for shot in main.shots.values() if shot.quality >= USABLE]
        if not usable:
            raise Rejected(Reason.LOW_QUALITY, POOR)
        return Samples(varied(usable, limit), bystanders=sum(not other.interrupts(main) for other in lasting[1:]))

    def _subjects(self) -> list[_Subject]:
        """The people in the frames, with the one who is there longest first.

        Tracks are joined into one person if they look alike and never share a frame.
        """
        subjects: list[_Subject] = []
        for part in sorted(self._by_track.values(), key=lambda part: -len(part.shots)):
            for subject in subjects:
                apart = subject.shots.keys().isdisjoint(part.shots)
                if apart and likeness(subject.vectors, part.vectors) >= self._front_end.space.same_visit:
                    subject.shots.update(part.shots)
                    break
            else:
                subjects.append(_Subject(part.box, dict(part.shots)))
        return sorted(subjects, key=lambda subject: -subject.presence)


def _no_face(min_face: int) -> Rejected:
    return Rejected(
        Reason.NO_FACE, f"No face of {min_face} pixels or more that is upright and looks toward the camera was found."
    )
