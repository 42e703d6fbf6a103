"""Runs the scanner and the tracker over a clip, and describes every face in every frame."""

from collections.abc import Sequence
from functools import partial

from facelearn.pipeline.faces import Image, Vectors
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.shots.shots import Shot
from facelearn.pipeline.tracking.face_tracks import FaceTrack, FaceTracker
from facelearn.pipeline.tracking.motion import ClipMotion
from facelearn.pipeline.tracking.search import Search
from facelearn.pipeline.tracking.templates import glance, is_steady
from facelearn.pipeline.tracking.zones import Zone, is_watched


class DenseTracking:
    def __init__(self, front_end: FrontEnd, *, min_face: int) -> None:
        self._front_end = front_end
        self.search = Search(front_end, min_face=min_face)
        self._changes = ClipMotion(min_face=min_face)
        self._eyes: dict[FaceTrack, Vectors] = {}
        """The picture of each track's eyes where the detector last found it."""
        self.tracker = FaceTracker(same_track=front_end.space.same_track, every_frame=True)

    def follow(self, image: Image, time: float, zones: Sequence[Zone]) -> list[FaceTrack]:
        """Take the next frame, and return the tracks that got a new shot."""
        regions, confirmed = self._changes.regions(image, time), [t.box for t in self.tracker.tracks if t.confirmed]
        faces = self.search.scan(image, self.tracker.boxes, regions, zones, confirmed=confirmed)

        def stays(track: FaceTrack) -> bool:
            return is_steady(self._eyes[track], glance(image, track.box)) and is_watched(zones, track.box, image)

        changed = self.tracker.update(time, faces, partial(Shot.take, self._front_end, image), stays)
        self._eyes = {t: self._eyes[t] if t.missed else glance(image, t.box) for t in self.tracker.tracks}
        return changed
