"""Turns one camera's frames into reports on its tracks, and decides when each report is due."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

from facelearn.pipeline.bodies.protocols import BodyDetector
from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import Picture
from facelearn.pipeline.media.aspects import aspect_of
from facelearn.pipeline.tracking.face_tracks import PATIENCE_FRAMES, FaceTrack, FaceTracker
from facelearn.pipeline.tracking.moments import Moments
from facelearn.pipeline.tracking.reports import TrackReport, reports_of
from facelearn.pipeline.tracking.tracking import Tracking
from facelearn.pipeline.tracking.tracks import LONGEST_HOLD, SHORTEST_HOLD, Track, may_improve
from facelearn.pipeline.tracking.trails import Trail
from facelearn.pipeline.tracking.turns import Need
from facelearn.pipeline.tracking.zones import Zone

REPORT_EVERY = 1.0
NAMED_SECONDS = 3.0
UPRIGHT_SECONDS = 60.0
"""The seconds for which a camera that has named somebody is trusted to hang the right way up."""
BLINK = 0.5
CLOCK_SLACK = 2.0
CLOSE = 0.75
"""Two faces are close if their boxes would touch with this margin."""


class Outline(NamedTuple):
    """Somebody in the latest frame."""

    track_id: str
    """The id of the report that stands for this person."""
    box: Box
    is_face: bool
    """Whether the box is a face. It is False if only the person's body shows."""
    body_id: str | None


class TrackReporter:
    def __init__(self, front_end: FrontEnd, *, min_face: int, bodies: BodyDetector | None = None) -> None:
        self._begin = partial(Tracking, front_end, min_face=min_face, bodies=bodies)
        self._tracking = self._begin()
        self._reported_at = self._seen_at = 0.0
        self._states: set[tuple[object, ...]] = set()
        self._link = front_end.space.same_visit
        self._zones: Sequence[Zone] = ()
        self._moments = Moments()
        self.keeps_scenes = False

    def see(self, image: Image | Picture, time: float, zones: Sequence[Zone] = ()) -> list[TrackReport]:
        """Take the next frame, and return the reports that are due.

        Tracks that have ended are always reported. All others are reported too if there is any news, or a second has
        passed.
        """
        reports, self._seen_at = self.wait(time), time
        if tuple(zones) != self._zones:
            self._zones = tuple(zones)
            self._tracking.faces.changes.forget()
        picture = image if isinstance(image, Picture) else Picture.of(image)
        changed = self._tracking.follow(picture, time, self._zones)
        self._moments.note(picture, time, self._zones, self._tracking.tracks if self.keeps_scenes else ())
        self._extend_trails(changed)
        states = {state for track in self._tracking.tracks for state in _states_of(track, time)}
        if reports or states - self._states or time - self._reported_at >= REPORT_EVERY:
            self._reported_at = time
            reports += self._reports(self._tracking.tracks, time, ended=False)
        self._states = states
        return reports

    @property
    def outlines(self) -> list[Outline]:
        outlines = []
        for track in self._tracking.tracks:
            faces = [face for face in track.faces if face.last_seen >= self._seen_at - BLINK]
            if faces:
                face = max(faces, key=lambda face: face.last_seen)
                outlines.append(Outline(face.id, face.box, True, track.body_id))
            elif track.body and track.body.confirmed and track.body_seen_at >= self._seen_at - BLINK:
                id = track.usable_faces[-1].id if track.usable_faces else track.id
                outlines.append(Outline(id, track.body.box, False, track.body_id))
        return outlines

    @property
    def followed_ids(self) -> set[str | None]:
        """Every id that a later outline may have."""
        tracks = self._tracking.tracks
        return {id for track in tracks for id in (track.id, track.body_id, *(face.id for face in track.faces))}

    def name(self, track_ids: Collection[str]) -> None:
        """Note that these tracks are named beyond doubt, so that fewer shots will do and their camera can wait."""
        for track in self._tracker.tracks:
            if track.id in track_ids:
                track.decided_shots = track.shots
                track.named_until = self._seen_at + NAMED_SECONDS
                self._tracking.faces.upright_until = self._seen_at + UPRIGHT_SECONDS

    def spare(self, track_ids: Collection[str]) -> None:
        """Note that the decision on these tracks is sure, so that their next shot can wait if shots are costly."""
        for track in self._tracker.tracks:
            if track.id in track_ids and not track.is_eager:
                track.decided_shots = track.shots

    @property
    def need(self) -> Need:
        tracks = [track for track in self._tracker.tracks if track.missed < PATIENCE_FRAMES]
        if not all(track.confirmed for track in tracks):
            return Need.NEW_FACE
        if not tracks:
            return Need.NO_FACE
        return Need.NAMED if all(self._seen_at < track.named_until for track in tracks) else Need.NAMELESS

    @property
    def is_empty(self) -> bool:
        return not self._tracking.tracks

    @property
    def suggested_turn(self) -> int | None:
        """The degrees clockwise to turn the frames by, if the faces in them are upside down or sideways."""
        return self._tracking.faces.mounting.suggestion

    def suggested_aspect(self, rotate: int = 0) -> str | None:
        """The picture's true shape, if the faces in it are squeezed.

        It is the shape before the frames were turned by `rotate`.
        """
        ratio = self._tracking.faces.mounting.squeezing.suggestion
        return None if ratio is None else aspect_of(1 / ratio if rotate % 180 else ratio)

    def wait(self, time: float) -> list[TrackReport]:
        """Let time pass without a frame, and return the reports of the tracks that end because of it."""
        return self._reports(self._expire(time), time, ended=True)

    def end(self, begun_before: float) -> list[TrackReport]:
        return self._reports(self._tracking.end(begun_before), self._seen_at, ended=True)

    @property
    def _tracker(self) -> FaceTracker:
        return self._tracking.faces.tracker

    def _reports(self, tracks: Sequence[Track], time: float, *, ended: bool) -> list[TrackReport]:
        reports = (report for track in tracks for report in reports_of(track, time, ended=ended))
        return [self._moments.added_to(report, time) for report in reports]

    def _expire(self, time: float) -> list[Track]:
        """End the tracks that are over, and return them.

        If the clock has gone back, all tracks end. Otherwise every wait would last as long as the clock's jump.
        """
        if time >= self._seen_at - CLOCK_SLACK:
            return self._tracking.expire(time)
        ended = self._tracking.tracks
        self._tracking = self._begin()
        self._reported_at = self._seen_at = 0.0
        return ended

    def _extend_trails(self, changed: Sequence[FaceTrack]) -> None:
        for track in changed:
            *before, shot = track.latest
            track.trail = track.trail or Trail(self._link)
            track.trail.add(shot, max((float(shot.vector @ each.vector) for each in before), default=1))
        for pair in combinations(self._tracker.tracks, 2):
            # Side by side, or one in the other's place: either way a frame of one could pass for the other's.
            if pair[0].box.grown(CLOSE).shared_area(pair[1].box.grown(CLOSE)) and all(
                track.confirmed for track in pair
            ):
                for trail in filter(None, (track.trail for track in pair)):
                    trail.spoil()


def _states_of(track: Track, time: float) -> list[tuple[object, ...]]:
    """The states of a track that an announcement may be waiting for. Any change in them is news."""
    states: list[tuple[object, ...]] = []
    if track.is_faceless and track.is_given_up:
        states.append((track,))
    for face in track.usable_faces:
        age = max(face.last_seen, track.body_seen_at) - face.first_seen
        is_improving = may_improve(face, time) and age < LONGEST_HOLD
        visibility = track.visibility_of(face, time)
        states.append((face, face.shots, visibility, is_improving, age >= SHORTEST_HOLD, age >= LONGEST_HOLD))
    return states
