"""Everybody in one camera's view: runs the searches for faces and bodies, and begins and ends the tracks."""

from collections.abc import Sequence

import numpy as np

from facelearn.pipeline.bodies.protocols import BodyDetector
from facelearn.pipeline.faces import Image
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import Picture
from facelearn.pipeline.tracking.body_search import BodySearch
from facelearn.pipeline.tracking.emerging import find_the_hidden
from facelearn.pipeline.tracking.face_tracks import FaceTrack
from facelearn.pipeline.tracking.motion import CELL, FEWEST_CELLS, differing
from facelearn.pipeline.tracking.pairing import pair
from facelearn.pipeline.tracking.sparse import SparseTracking
from facelearn.pipeline.tracking.tracks import AWAY, LONGEST_HOLD, Track
from facelearn.pipeline.tracking.zones import Zone, is_watched


class Tracking:
    def __init__(self, front_end: FrontEnd, *, min_face: int, bodies: BodyDetector | None = None) -> None:
        self.faces = SparseTracking(front_end, min_face=min_face)
        self._bodies = BodySearch(bodies) if bodies else None
        self._min_face = min_face
        self._cells = self.faces.changes.cells
        self.tracks: list[Track] = []

    def follow(self, picture: Picture, time: float, zones: Sequence[Zone]) -> list[FaceTrack]:
        """Takes the next frame, and returns the faces that got a new shot."""
        changed = self.faces.follow(picture, time, zones)
        self.tracks += (new := [Track([face]) for face in changed if face.shots == 1])
        if self._bodies:
            has_looked = self._bodies.follow(picture, self.faces.changes.cells, time, zones)
            if has_looked or new:
                pair(self.tracks, self.faces.tracker.tracks, self._bodies.tracker.tracks, time)
            self._note_bodies(self._bodies)
        self._note_stirring(picture.luma, time, zones)
        for track in self.tracks:
            track.review(time)
        return changed

    def expire(self, time: float) -> list[Track]:
        """Remove and return the tracks that are over.

        A face that another has replaced on its body ends as a track of its own.
        """
        self.faces.tracker.expire(time)
        if self._bodies:
            self._bodies.tracker.expire(time)
        over = self._take([track for track in self.tracks if not (self._is_followed(track) or track.is_awaited(time))])
        return over + [each for track in self.tracks if track.body for each in self._replaced_faces(track, time)]

    def end(self, begun_before: float) -> list[Track]:
        """Removes and returns the tracks that began before this time. Whoever is still there gets a new one."""
        ended = self._take([track for track in self.tracks if track.first_seen < begun_before])
        if self.faces.tracker.remove(lambda face: any(face in track.faces for track in ended)):
            self.faces.changes.forget()  # They may not move.
        if self._bodies:
            self._bodies.tracker.remove(lambda body: any(body is track.body for track in ended))
        return ended

    def _note_bodies(self, search: BodySearch) -> None:
        for track in self.tracks:
            if track.body and track.body in search.tracker.tracks:
                track.body_seen_at = track.body.last_seen
                track.body_crop = search.crop_of(track.body)
        find_the_hidden(self.tracks, self._min_face)

    def _note_stirring(self, luma: Image, time: float, zones: Sequence[Zone]) -> None:
        """Note the time on each track whose face was lost where things still move.

        That person is behind somebody, turned away or in the dark.
        """
        before, self._cells = self._cells, self.faces.changes.cells
        lost = [track for track in self.tracks if track.faces and all(face.missed for face in track.faces)]
        if not lost or before.shape != self._cells.shape:
            return
        changed = differing(self._cells, before)
        for track in lost:
            face = max(track.faces, key=lambda face: face.last_seen)
            ahead, around = face.course.ahead(AWAY), face.box.grown(1).scaled(1 / CELL).within(changed)
            is_leaving = ahead.within(luma) != ahead or not is_watched(zones, ahead, luma)
            if not is_leaving and np.count_nonzero(changed[around.slices]) >= FEWEST_CELLS:
                track.stirred_at = time

    def _take(self, ended: list[Track]) -> list[Track]:
        self.tracks = [track for track in self.tracks if track not in ended]
        return ended

    def _is_followed(self, track: Track) -> bool:
        is_body_followed = self._bodies is not None and track.body in self._bodies.tracker.tracks
        return is_body_followed or any(face in self.faces.tracker.tracks for face in track.faces)

    def _replaced_faces(self, track: Track, time: float) -> list[Track]:
        """Take the lost faces off a body once they have waited long enough, and return each as a track of its own.

        The latest usable face stays on the body.
        """
        lost = [face for face in track.faces if face not in (*self.faces.tracker.tracks, *track.usable_faces[-1:])]
        over = [face for face in lost if not face.is_usable or time - face.first_seen >= LONGEST_HOLD]
        track.faces = [face for face in track.faces if face not in over]
        return [Track([face], body_id=track.body_id) for face in over]
