"""Runs the scanner and the tracker over a camera's frames, and only where a frame shows something new."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from facelearn.pipeline.faces import Box, Face, Image, Vectors
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import Picture
from facelearn.pipeline.shots.shots import Shot
from facelearn.pipeline.tracking.chains import Chain
from facelearn.pipeline.tracking.face_tracks import (
    BEST,
    LATEST,
    PATIENCE_FRAMES,
    PERIOD,
    ROUNDING,
    FaceTrack,
    FaceTracker,
)
from facelearn.pipeline.tracking.motion import CameraMotion
from facelearn.pipeline.tracking.mounting import Mounting
from facelearn.pipeline.tracking.search import Search, is_among
from facelearn.pipeline.tracking.templates import NEXT_FRAME, SAME_PICTURE, Template, glance, is_steady
from facelearn.pipeline.tracking.zones import Zone, is_watched

ENOUGH = BEST + LATEST
"""The number of shots before a track may rest. The first ones show a single moment, which may be a poor one."""
LONGEST_REST = 2.0
"""A face that looks as in its last shot is left alone for half of its track's age, and at most this many seconds."""
DETECT_EVERY = 0.45
"""The most seconds between two detections of a face that changes.

In between, the face is followed by its picture in the frame before, which drifts and keeps its size.
"""


@dataclass
class _Memory:
    template: Template
    """The template of the last shot.

    It is never cut from a later frame, so that it cannot drift onto something else.
    """
    chain: Chain
    eyes: Vectors
    """The picture of the eyes where the face was last found."""
    looked_at: float
    detected_at: float
    searched_at: float = 0.0
    """When the face was last searched for in vain."""
    velocity: tuple[float, float] = (0, 0)
    """The face's speed across and down, in pixels a second."""


class SparseTracking:
    def __init__(self, front_end: FrontEnd, *, min_face: int) -> None:
        self._front_end = front_end
        self._scanner = Search(front_end, min_face=min_face)
        self._memories: dict[FaceTrack, _Memory] = {}
        self.upright_until = -math.inf
        """The time until which no face is tried in other turns."""
        self.changes = CameraMotion(min_face=min_face)
        self.mounting = Mounting(front_end, min_face=min_face)
        self.tracker = FaceTracker(same_track=front_end.space.same_track, eager=front_end.reads_cheaply)

    def follow(self, picture: Picture, time: float, zones: Sequence[Zone]) -> list[FaceTrack]:
        """Takes the next frame, and returns the tracks that got a new shot."""
        luma, memories = picture.luma, self._memories
        followed = self._followed(luma, time, zones)
        faces = self._detected(picture, time, zones, followed)
        before = {track: (track.box, track.last_seen) for track in self.tracker.tracks}
        changed = self.tracker.update(
            time,
            faces,
            lambda face: Shot.take(self._front_end, picture.image, face),
            lambda t: is_steady(memories[t].eyes, glance(luma, t.box)) and is_watched(zones, t.box, luma),
            followed=followed,
            tie=lambda t, face: "broken" if t.missed else memories[t].chain.tie_to(luma, face.box),
            leads_to=lambda t, face, *shot: memories[t].chain.leads_to(self._front_end, picture, face.box, *shot),
        )
        for track in self.tracker.tracks:
            box = track.box
            if track in changed:
                chain = memories[track].chain if track in memories else Chain(picture, box)
                chain.extend(picture, box, track.latest[-1])
                memories[track] = _Memory(Template.cut(luma, box), chain, glance(luma, box), time, time)
            elif track.missed:
                memories[track].looked_at = time
            else:
                memories[track].eyes = glance(luma, box)
                memories[track].chain.extend(picture, box)
                if track not in followed:
                    memories[track].detected_at = time
            memories[track].velocity = _velocity(*before.get(track, (box, time)), box, time)
        self._memories = {track: memories[track] for track in self.tracker.tracks}
        return changed

    def _detected(
        self, picture: Picture, time: float, zones: Sequence[Zone], followed: Mapping[FaceTrack, Box]
    ) -> list[Face]:
        """Detect the faces other than the followed ones: near the other tracks, and where something has changed."""
        tracks, known = self.tracker.newest_first, list(followed.values())
        ahead = {track: self._ahead(track, time) for track in tracks if track not in followed}
        expected = []
        for track, box in ahead.items():
            # One that has been lost is looked for less often. If it returns, that is a change and is searched too.
            is_inside = box.shared_area(box.within(picture.luma)) == box.area
            if track.missed < PATIENCE_FRAMES or (
                is_inside and time - self._memories[track].searched_at >= PERIOD - ROUNDING
            ):
                self._memories[track].searched_at = time
                if not is_among(box, known):
                    expected.append(box)
        present = {t: followed.get(t, t.box) for t in tracks if t in followed or t.missed < PATIENCE_FRAMES}
        are_named = bool(present) and all(time < track.named_until for track in present)
        regions = self.changes.regions(picture.luma, time, list(present.values()), are_named=are_named)
        faces = []
        if expected or regions:
            confirmed = known + [box for track, box in ahead.items() if track.confirmed]
            if time < self.upright_until:
                confirmed = [Box(0, 0, picture.luma.shape[1], picture.luma.shape[0])]
            fresh = [box for track, box in ahead.items() if not track.missed]
            faces = self._scanner.scan(
                picture.image,
                expected,
                regions,
                zones,
                confirmed=confirmed,
                fresh=fresh,
                known=known,
                hastily=are_named,
            )
        self.mounting.see(picture, time, [] if self.changes.is_routine(time) else [each.box for each in regions], faces)
        return faces

    def _ahead(self, track: FaceTrack, time: float) -> Box:
        """Where the face is now if it has kept its speed."""
        seconds = min(time - track.last_seen, PERIOD)
        return track.box.moved(*(round(speed * seconds) for speed in self._memories[track].velocity))

    def _followed(self, luma: Image, time: float, zones: Sequence[Zone]) -> dict[FaceTrack, Box]:
        """The tracks that need neither the detector nor a shot in this frame, and where their faces are."""
        followed: dict[FaceTrack, Box] = {}
        for track in filter(lambda track: track.confirmed, self.tracker.newest_first):
            ahead = self._ahead(track, time)
            if not (box := self._resting(track, luma, ahead, time) or self._gliding(track, luma, ahead, time)):
                continue
            is_whole = box.within(luma) == box or box.overlap(track.shot_box) > 0.8
            if is_whole and not is_among(box, followed.values()) and is_watched(zones, box, luma):
                followed[track] = box.within(luma)
        return followed

    def _resting(self, track: FaceTrack, luma: Image, ahead: Box, time: float) -> Box | None:
        """Where the face is, if it looks as in its last shot and can be left alone."""
        memory, rest = self._memories[track], min(max((time - track.first_seen) / 2, PERIOD), LONGEST_REST)
        if (track.shots >= ENOUGH or track.is_decided or track.missed) and time - memory.looked_at < rest:
            box, correlation = memory.template.match(luma, ahead)
            if correlation >= SAME_PICTURE:
                return box
        return None

    def _gliding(self, track: FaceTrack, luma: Image, ahead: Box, time: float) -> Box | None:
        """Where the face is, if it looks as in the frame before and the detector has seen it lately."""
        memory = self._memories[track]
        if track.missed or time - memory.detected_at >= DETECT_EVERY:
            return None
        box, correlation = memory.chain.match(luma, ahead)
        return box if correlation >= NEXT_FRAME and not track.is_due(box, time) else None


def _velocity(before: Box, then: float, box: Box, time: float) -> tuple[float, float]:
    seconds = max(time - then, 1e-3)
    return (box.center[0] - before.center[0]) / seconds, (box.center[1] - before.center[1]) / seconds
