"""Runs the scanner and the tracker over a camera's frames, and only where a frame shows something new."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from facelearn.pipeline.faces import Box, Image, Vectors
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import Picture
from facelearn.pipeline.shots.shots import Shot
from facelearn.pipeline.tracking.face_tracks import (
    BEST,
    LATEST,
    NAMED_PERIOD,
    PATIENCE_FRAMES,
    PERIOD,
    FaceTrack,
    FaceTracker,
)
from facelearn.pipeline.tracking.motion import CameraMotion
from facelearn.pipeline.tracking.mounting import Mounting
from facelearn.pipeline.tracking.search import Search, is_among
from facelearn.pipeline.tracking.templates import SAME_PICTURE, SAME_PLACE, Template, glance, is_steady
from facelearn.pipeline.tracking.zones import Zone, is_watched

ENOUGH = BEST + LATEST
"""Shots before a track may rest. The first ones show a single moment, which may be a poor one."""
LONGEST_REST = 2.0
"""A face that looks as in its last shot is left alone for half of its track's age, and at most this many seconds."""


@dataclass
class _Memory:
    template: Template
    """Of the last shot, and never of a later frame, so that it cannot drift onto something else."""
    eyes: Vectors
    """Where the face was last found."""
    looked_at: float
    searched_at: float = 0.0
    """In vain."""
    velocity: tuple[float, float] = (0, 0)
    """In pixels a second."""


class SparseTracking:
    def __init__(self, front_end: FrontEnd, *, min_face: int) -> None:
        self._front_end = front_end
        self._scanner = Search(front_end, min_face=min_face)
        self._memories: dict[FaceTrack, _Memory] = {}
        self.upright_until = -math.inf
        """Until then no face is tried in other turns."""
        self.changes = CameraMotion(min_face=min_face)
        self.mounting = Mounting(front_end, min_face=min_face)
        self.tracker = FaceTracker(same_track=front_end.space.same_track)

    def follow(self, picture: Picture, time: float, zones: Sequence[Zone]) -> list[FaceTrack]:
        """The tracks that got a new shot."""
        luma, memories = picture.luma, self._memories
        followed = self._followed(luma, time, zones)
        known = list(followed.values())
        ahead = {t: self._ahead(t, time) for t in self.tracker.newest_first if t not in followed}
        # One that has been lost is looked for less often. If it returns, that is a change and is searched too.
        lost = {t for t in ahead if t.missed > PATIENCE_FRAMES and time - memories[t].searched_at < PERIOD}
        expected = [box for track, box in ahead.items() if track not in lost and not is_among(box, known)]
        fresh = [box for track, box in ahead.items() if not track.missed]
        present = [followed.get(t, t.box) for t in self.tracker.tracks if t in followed or t.missed < PATIENCE_FRAMES]
        are_named = bool(present) and all(
            time < t.named_until for t in self.tracker.tracks if t.missed < PATIENCE_FRAMES
        )
        regions = self.changes.regions(luma, time, present, are_named=are_named)
        faces = []
        if expected or regions:
            confirmed = known + [box for track, box in ahead.items() if track.confirmed]
            if time < self.upright_until:
                confirmed = [Box(0, 0, luma.shape[1], luma.shape[0])]
            faces = self._scanner.scan(
                picture.image, expected, regions, zones, confirmed=confirmed, fresh=fresh, hastily=are_named
            )
        self.mounting.see(picture, time, [] if self.changes.is_routine(time) else regions, faces)

        before = {track: (track.box, track.last_seen) for track in self.tracker.tracks}
        changed = self.tracker.update(
            time,
            [face for face in faces if not is_among(face.box, known)],
            lambda face: Shot.take(self._front_end, picture.image, face),
            lambda t: is_steady(memories[t].eyes, glance(luma, t.box)) and is_watched(zones, t.box, luma),
            followed,
        )
        for track in self.tracker.tracks:
            if track in changed:
                memories[track] = _Memory(Template.cut(luma, track.box), glance(luma, track.box), time)
            elif not track.missed:
                memories[track].eyes = glance(luma, track.box)
            else:
                memories[track].looked_at = time
                memories[track].searched_at = memories[track].searched_at if track in lost else time
            memories[track].velocity = _velocity(*before.get(track, (track.box, time)), track.box, time)
        self._memories = {track: memories[track] for track in self.tracker.tracks}
        return changed

    def _ahead(self, track: FaceTrack, time: float) -> Box:
        """Where the face is now if it has kept its speed."""
        seconds = min(time - track.last_seen, PERIOD)
        return track.box.moved(*(round(speed * seconds) for speed in self._memories[track].velocity))

    def _followed(self, luma: Image, time: float, zones: Sequence[Zone]) -> dict[FaceTrack, Box]:
        """The tracks that need neither the detector nor a shot in this frame, and where their faces are."""
        followed: dict[FaceTrack, Box] = {}
        for track in self.tracker.newest_first:
            memory, rest = self._memories[track], min(max((time - track.first_seen) / 2, PERIOD), LONGEST_REST)
            has_enough = track.shots >= ENOUGH or (track.confirmed and track.missed)
            is_named = time < track.named_until and time - track.shot_at < NAMED_PERIOD
            if is_named or (has_enough and time - memory.looked_at < rest):
                box, correlation = memory.template.match(luma, self._ahead(track, time))
                is_whole = box.within(luma) == box or box.overlap(track.shot_box) > 0.8
                is_free = not is_among(box, list(followed.values()))
                if (
                    correlation >= (SAME_PLACE if is_named else SAME_PICTURE)
                    and is_whole
                    and is_free
                    and is_watched(zones, box, luma)
                ):
                    followed[track] = box.within(luma)
        return followed


def _velocity(before: Box, then: float, box: Box, time: float) -> tuple[float, float]:
    seconds = max(time - then, 1e-3)
    return (box.center[0] - before.center[0]) / seconds, (box.center[1] - before.center[1]) / seconds
