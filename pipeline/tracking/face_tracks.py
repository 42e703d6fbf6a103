"""Follows faces from frame to frame, and starts a new track where the person changes."""

import math
import uuid
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from facelearn.pipeline.faces import Box, Face
from facelearn.pipeline.shots.shots import Shot
from facelearn.pipeline.tracking.trails import Trail

BEST, LATEST = 8, 6
"""How many shots a track keeps as evidence."""
CONFIRMED = 3
"""Shots before a track counts; a detector's slip or a passing hand gives fewer."""
PERIOD = 0.3
"""Seconds between shots once a track has its first ones."""
NAMED_PERIOD = 0.5
"""The same, from the start, for one that is surely named."""
PATIENCE, PATIENCE_FRAMES = 1.5, 2
"""A track waits this many seconds and frames for its face, since some cameras send a frame every few seconds."""
SILENCE = 6.0
"""Seconds that it waits if no frames come at all."""


@dataclass(eq=False)
class FaceTrack:
    box: Box
    first_seen: float
    last_seen: float
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    shots: int = 0
    missed: int = 0
    """Frames in a row in which the detector did not find it."""
    shot_at: float = 0.0
    shot_box: Box = field(default=Box(0, 0, 0, 0))
    unbroken: bool = False
    """Whether the picture of the face has changed only slowly, frame by frame, since the last shot."""
    best: list[Shot] = field(default_factory=list)
    latest: deque[Shot] = field(default_factory=lambda: deque(maxlen=LATEST))
    trail: Trail | None = None
    named_until: float = -math.inf
    """Until then it is known to be named beyond doubt."""

    @property
    def confirmed(self) -> bool:
        return self.shots >= CONFIRMED

    @property
    def evidence(self) -> list[Shot]:
        """The best shots, best first, then the latest ones."""
        return self.best + [shot for shot in self.latest if shot not in self.best]

    def reaches(self, box: Box, time: float) -> bool:
        reach = self.box.width * min(0.8 + 2 * (time - self.last_seen), 2.5)
        return 0.6 < box.width / self.box.width < 1.7 and math.dist(box.center, self.box.center) < reach

    def is_due(self, box: Box, time: float) -> bool:
        """Whether this frame is among the first, is periodic, or shows the face anew: larger, moved or back."""
        if box.overlap(self.shot_box) < 0.6:
            return True
        if time < self.named_until:
            return time - self.shot_at >= NAMED_PERIOD
        return self.shots < BEST or time - self.shot_at >= PERIOD

    def resemblance(self, shot: Shot) -> float:
        return max(float(shot.vector @ earlier.vector) for earlier in self.latest)

    def add(self, shot: Shot, box: Box, time: float) -> None:
        self.shots += 1
        self.unbroken = True
        self.box = self.shot_box = box
        self.last_seen = self.shot_at = time
        self.latest.append(shot)
        self.best = sorted([*self.best, shot], key=lambda kept: -kept.quality)[:BEST]


class FaceTracker:
    """A shot joins a track if it resembles the track's latest ones, so that evidence never mixes two people.

    It also joins if the face has stayed put: a hand over the mouth changes the features, but not the person.
    """

    def __init__(self, *, same_track: float, every_frame: bool = False) -> None:
        self._same_track = same_track
        self._every_frame = every_frame
        self.tracks: list[FaceTrack] = []

    def update(
        self,
        time: float,
        faces: Sequence[Face],
        take: Callable[[Face], Shot],
        is_steady: Callable[[FaceTrack], bool],
        followed: Mapping[FaceTrack, Box] | None = None,
    ) -> list[FaceTrack]:
        """Assign a frame's faces and return the tracks that got a new shot. `take` is called only where needed.

        `followed` are tracks that were found without the detector. None of the faces is theirs.
        """
        followed = followed or {}
        steady = [track for track in self.tracks if is_steady(track)]
        for track in self.tracks:
            track.unbroken = track.unbroken and track in steady
        for track, box in followed.items():
            track.box, track.last_seen = box, time
        near = [
            [track for track in self.tracks if track not in followed and track.reaches(face.box, time)]
            for face in faces
        ]
        shots: dict[int, Shot] = {}
        for index, (face, tracks) in enumerate(zip(faces, near, strict=True)):
            beyond_doubt = len(tracks) == 1 and sum(tracks[0] in others for others in near) == 1
            if beyond_doubt and not self._every_frame and not tracks[0].is_due(face.box, time):
                tracks[0].box, tracks[0].last_seen = face.box, time
            else:
                shots[index] = take(face)

        pairs = [(track.resemblance(shot), index, track) for index, shot in shots.items() for track in near[index]]
        owners: dict[int, FaceTrack] = {}
        # A confirmed track comes first, or one odd frame would start a rival that inherits the face.
        for resemblance, index, track in sorted(pairs, key=lambda pair: (not pair[2].confirmed, -pair[0])):
            stayed = track.unbroken and track.box.overlap(faces[index].box) > 0.5
            if (stayed or resemblance >= self._same_track) and index not in owners and track not in owners.values():
                owners[index] = track
        for index, shot in shots.items():
            if index not in owners:
                owners[index] = FaceTrack(faces[index].box, time, time)
                self.tracks.append(owners[index])
            owners[index].add(shot, faces[index].box, time)
        for track in self.tracks:
            track.missed = 0 if track.last_seen == time else track.missed + 1
            if track.missed and track.confirmed and track in steady:
                # Nothing has changed there, so only the detector wavers: as it does over a poster, for hours.
                track.last_seen = time
        return list(owners.values())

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
