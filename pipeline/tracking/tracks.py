"""Everybody in one camera's view. A track is a person, whatever has been seen of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import Picture
from facelearn.pipeline.tracking.face_tracks import FaceTrack
from facelearn.pipeline.tracking.sparse import SparseTracking
from facelearn.pipeline.tracking.zones import Zone


@dataclass(eq=False)
class Track:
    """Somebody in view."""

    faces: list[FaceTrack]


class Tracking:
    def __init__(self, front_end: FrontEnd, *, min_face: int) -> None:
        self.faces = SparseTracking(front_end, min_face=min_face)
        self.tracks: list[Track] = []

    def follow(self, picture: Picture, time: float, zones: Sequence[Zone]) -> list[FaceTrack]:
        """Takes the next frame, and returns the faces that got a new shot."""
        changed = self.faces.follow(picture, time, zones)
        self.tracks += [Track([face]) for face in changed if not any(face in track.faces for track in self.tracks)]
        return changed

    def expire(self, time: float) -> list[Track]:
        """Removes and returns the tracks that are over."""
        return self._take(self.faces.tracker.expire(time))

    def end(self, begun_before: float) -> list[Track]:
        """Removes and returns the tracks that began before this time. Whoever is still there gets a new one."""
        if faces := self.faces.tracker.remove(lambda face: face.first_seen < begun_before):
            self.faces.changes.forget()  # They may not move.
        return self._take(faces)

    def _take(self, faces: Sequence[FaceTrack]) -> list[Track]:
        ended = [track for track in self.tracks if track.faces[-1] in faces]
        self.tracks = [track for track in self.tracks if track not in ended]
        return ended
