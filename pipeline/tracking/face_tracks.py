"""Follows faces from frame to frame, and starts a new track where the person changes."""

import math
import uuid
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from facelearn.pipeline.faces import Box, Face
from facelearn.pipeline.shots.conditions import CLEAR, LARGE, SMALL
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.shots.shots import Shot
from facelearn.pipeline.tracking.courses import Course
from facelearn.pipeline.tracking.trails import Trail

BEST, LATEST = 8, 6
"""How many of its best shots, and how many of its latest, a track keeps as evidence."""
CONFIRMED = 3
"""The number of shots before a track counts. A detector's slip or a passing hand gives fewer."""
PERIOD = 0.3
"""Seconds between shots once a track has its first ones."""
SECOND_LOOK, DECIDED_PERIOD = 0.7, 2.0
"""The seconds between shots of a track that is surely named or clearly a stranger's: at first, and at most."""
MOVED, LARGER = 0.6, 1.7
"""A face gets a new shot if its box overlaps the last shot's by less than MOVED, or is LARGER times as wide."""
SHARPER = 0.05
"""A shot whose quality is this much above all before it shows that the view is getting better."""
ROUNDING = 0.02
"""Seconds by which a frame may come early and still be due."""
PATIENCE, PATIENCE_FRAMES = 1.5, 2
"""A track waits this many seconds and frames for its face, since some cameras send a frame every few seconds."""
SILENCE = 6.0
"""The seconds that a track waits if no frames come at all."""

Tie = Literal["firm", "loose", "broken"]


@dataclass(eq=False)
class FaceTrack:
    box: Box
    first_seen: float
    last_seen: float
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    shots: int = 0
    missed: int = 0
    """The number of frames in a row in which the detector did not find the face."""
    shot_at: float = 0.0
    shot_box: Box = field(default=Box(0, 0, 0, 0))
    unbroken: bool = False
    """Whether the picture of the face has changed only slowly, frame by frame, since the last shot."""
    best: list[Shot] = field(default_factory=list)
    latest: deque[Shot] = field(default_factory=lambda: deque(maxlen=LATEST))
    trail: Trail | None = None
    named_until: float = -math.inf
    """The time until which the track is known to be named beyond doubt."""
    decided_shots: int = 0
    """The number of shots that the track had when its decision was last known to be sure.

    Each further shot opens the question again.
    """
    is_eager: bool = False
    """Whether shots are so cheap that each of the track's first frames gives one."""
    first_box: Box = field(init=False)
    course: Course = field(default_factory=Course)

    def __post_init__(self) -> None:
        self.first_box = self.box

    @property
    def is_decided(self) -> bool:
        return self.decided_shots == self.shots

    @property
    def is_improving(self) -> bool:
        """Whether a better view of the face is on its way than the best one so far."""
        best, latest = self.best[0], self.latest[-1]
        if best.quality >= CLEAR and self.box.width >= SMALL:
            return False
        is_sharper = latest is best and latest.quality >= SHARPER + max(
            (shot.quality for shot in self.best[1:]), default=0
        )
        return is_sharper or (self.course.is_approaching and self.box.width < LARGE)

    @property
    def confirmed(self) -> bool:
        return self.shots >= CONFIRMED

    @property
    def evidence(self) -> list[Shot]:
        """The best shots, best first, then the latest ones."""
        return self.best + [shot for shot in self.latest if shot not in self.best]

    @property
    def usable_shots(self) -> list[Shot]:
        return [shot for shot in self.evidence if shot.quality >= USABLE]

    @property
    def is_usable(self) -> bool:
        """Whether the track has enough usable shots for a decision."""
        return len(self.best) >= CONFIRMED and self.best[CONFIRMED - 1].quality >= USABLE

    def reaches(self, box: Box, time: float) -> bool:
        reach = self.box.width * min(0.8 + 2 * (time - self.last_seen), 2.5)
        return 0.6 < box.width / self.box.width < 1.7 and math.dist(box.center, self.box.center) < reach

    def is_due(self, box: Box, time: float) -> bool:
        """Whether the track should take a shot of the face in this box.

        While the decision is open, it takes shots of the first frames, then every so often and whenever the face has
        moved. Once the decision is sure, it takes a shot only to check on it, or when the face is much larger than
        before.
        """
        waited = time - self.shot_at + ROUNDING
        if self.is_decided:
            is_larger = self.shot_box.width < LARGE and box.width >= LARGER * self.shot_box.width
            return is_larger or waited >= min(max(2 * (self.shot_at - self.first_seen), SECOND_LOOK), DECIDED_PERIOD)
        is_beginning = self.shots < BEST and (self.is_eager or not self.is_usable)
        return is_beginning or waited >= PERIOD or box.overlap(self.shot_box) < MOVED

    def resemblance(self, shot: Shot) -> float:
        return max(float(shot.vector @ earlier.vector) for earlier in self.latest)

    def move(self, box: Box, time: float) -> None:
        self.box, self.last_seen = box, time
        self.course.note(time, box)

    def add(self, shot: Shot, box: Box, time: float) -> None:
        self.move(box, time)
        self.shots += 1
        self.unbroken = True
        self.shot_box, self.shot_at = box, time
        self.latest.append(shot)
        self.best = sorted([*self.best, shot], key=lambda kept: -kept.quality)[:BEST]
        self._drop_outgrown(shot)

    def _drop_outgrown(self, newest: Shot) -> None:
        """Forgets the poorer shots from far away, or their number would outvote the few from close by."""
        for shot in reversed(self.evidence):
            is_outgrown = shot.quality < newest.quality and LARGER * shot.crop.box.width <= newest.crop.box.width
            if is_outgrown and (shot.quality < USABLE or len(self.usable_shots) > CONFIRMED + 1):
                self.best = [kept for kept in self.best if kept is not shot]
                self.latest = deque((kept for kept in self.latest if kept is not shot), LATEST)


class FaceTracker:
    """Assigns each frame's faces to tracks.

    A shot joins a track if it resembles the track's latest shots, so that evidence never mixes two people. It also
    joins if the face has stayed put: a hand over the mouth changes the features, but not the person.
    """

    def __init__(self, *, same_track: float, every_frame: bool = False, eager: bool = False) -> None:
        self._eager = eager
        self._same_track = same_track
        self._every_frame = every_frame
        self.tracks: list[FaceTrack] = []

    def update(
        self,
        time: float,
        faces: Sequence[Face],
        take: Callable[[Face], Shot],
        is_steady: Callable[[FaceTrack], bool],
        *,
        followed: Mapping[FaceTrack, Box] | None = None,
        tie: Callable[[FaceTrack, Face], Tie] = lambda *_: "loose",
        leads_to: Callable[[FaceTrack, Face, Shot, float], bool] = lambda *_: False,
    ) -> list[FaceTrack]:
        """Assign a frame's faces and return the tracks that got a new shot. `take` is called only where needed.

        `followed` are tracks that were found without the detector. None of the faces is theirs. `tie` says how surely
        a face's picture continues a track's. `leads_to` has the last word on a shot that does not resemble its track.
        """
        followed = followed or {}
        steady = [track for track in self.tracks if is_steady(track)]
        for track in self.tracks:
            track.unbroken = track.unbroken and track in steady
        for track, box in followed.items():
            track.move(box, time)
        near = {
            face: [track for track in self.tracks if track not in followed and track.reaches(face.box, time)]
            for face in faces
        }
        unread = {} if self._every_frame else _beyond_doubt(near, tie, time)
        for face, track in unread.items():
            track.move(face.box, time)
        shots = {face: take(face) for face in faces if face not in unread}
        near = {face: [track for track in near[face] if track not in unread.values()] for face in shots}
        owners = self._owners(shots, near, leads_to)
        for face, shot in shots.items():
            if face not in owners:
                owners[face] = FaceTrack(face.box, time, time, is_eager=self._eager)
                self.tracks.append(owners[face])
            owners[face].add(shot, face.box, time)
        for track in self.tracks:
            track.missed = 0 if track.last_seen == time else track.missed + 1
            if track.missed and track.confirmed and track in steady:
                # Nothing has changed there, so only the detector wavers: as it does over a poster, for hours.
                track.last_seen = time
        return list(owners.values())

    def _owners(
        self,
        shots: Mapping[Face, Shot],
        near: Mapping[Face, Sequence[FaceTrack]],
        leads_to: Callable[[FaceTrack, Face, Shot, float], bool],
    ) -> dict[Face, FaceTrack]:
        """The track that each shot joins, if any."""
        pairs = [(track.resemblance(shot), face, track) for face, shot in shots.items() for track in near[face]]
        owners: dict[Face, FaceTrack] = {}
        # A confirmed track comes first, or one odd frame would start a rival that inherits the face.
        pairs.sort(key=lambda pair: (not pair[2].confirmed, -pair[0]))
        for resemblance, face, track in pairs:
            stayed = track.unbroken and track.box.overlap(face.box) > 0.5
            if (stayed or resemblance >= self._same_track) and face not in owners and track not in owners.values():
                owners[face] = track
        for resemblance, face, track in pairs:
            is_free = face not in owners and track not in owners.values()
            if is_free and track.confirmed and leads_to(track, face, shots[face], resemblance):
                owners[face] = track
        return owners

    def expire(self, time: float) -> list[FaceTrack]:
        """Remove and return the tracks whose face has been away for too long."""
        return self.remove(
            lambda track: time - track.last_seen > (PATIENCE if track.missed >= PATIENCE_FRAMES else SILENCE)
        )

    def remove(self, is_over: Callable[[FaceTrack], bool]) -> list[FaceTrack]:
        ended = list(filter(is_over, self.tracks))
        self.tracks = [track for track in self.tracks if track not in ended]
        return ended

    @property
    def newest_first(self) -> list[FaceTrack]:
        return sorted(self.tracks, key=lambda track: -track.last_seen)

    @property
    def boxes(self) -> list[Box]:
        return [track.box for track in self.newest_first]


def _beyond_doubt(
    near: Mapping[Face, Sequence[FaceTrack]], tie: Callable[[FaceTrack, Face], Tie], time: float
) -> dict[Face, FaceTrack]:
    """The faces that need no shot, each with its track.

    A face needs none if no shot is due, and no other face or track comes into question.
    """
    ties = {(face, track): tie(track, face) for face, tracks in near.items() for track in tracks}
    firm = [pair for pair, each in ties.items() if each == "firm"]
    sure = {}
    for (face, track), each in ties.items():
        rivals = firm if each == "firm" else ties
        is_alone = sum(face is other_face or track is other_track for other_face, other_track in rivals) == 1
        if is_alone and each != "broken" and not track.is_due(face.box, time):
            sure[face] = track
    return sure
