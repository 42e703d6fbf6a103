"""One camera's frames to reports, and when each is due."""

from collections.abc import Collection, Sequence
from itertools import combinations

from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import Picture
from facelearn.pipeline.tracking.face_tracks import PATIENCE_FRAMES, FaceTrack, FaceTracker
from facelearn.pipeline.tracking.reports import TrackReport, reports_of
from facelearn.pipeline.tracking.tracks import Track, Tracking
from facelearn.pipeline.tracking.trails import Trail
from facelearn.pipeline.tracking.turns import Need
from facelearn.pipeline.tracking.zones import Zone

REPORT_EVERY = 1.0
NAMED_SECONDS = 3.0
UPRIGHT_SECONDS = 60.0
"""A camera that has named somebody is trusted for so long to hang the right way up."""
BLINK = 0.5
CLOCK_SLACK = 2.0
CLOSE = 0.75
"""Two faces are close if their boxes would touch with this margin."""


class TrackReporter:
    def __init__(self, front_end: FrontEnd, *, min_face: int) -> None:
        self._front_end, self._min_face = front_end, min_face
        self._tracking = Tracking(front_end, min_face=min_face)
        self._reported_at = self._seen_at = 0.0
        self._link = front_end.space.same_visit
        self._zones: Sequence[Zone] = ()

    def see(self, image: Image | Picture, time: float, zones: Sequence[Zone] = ()) -> list[TrackReport]:
        """The tracks that have ended, and the others if this frame bettered their evidence or a second has passed."""
        ended, self._seen_at = self._expire(time), time
        if tuple(zones) != self._zones:
            self._zones = tuple(zones)
            self._tracking.faces.changes.forget()
        changed = self._tracking.follow(image if isinstance(image, Picture) else Picture.of(image), time, zones)
        self._extend_trails(changed)
        is_news = any(track.latest[-1] in track.best for track in changed)
        if is_due := is_news or time - self._reported_at >= REPORT_EVERY:
            self._reported_at = time
        return reports_of(ended, ended=True) + reports_of(self._tracking.tracks if is_due else [], ended=False)

    @property
    def boxes(self) -> dict[str, Box]:
        """Of the faces in view, by the id of their track."""
        return {track.id: track.box for track in self._tracker.tracks if track.last_seen >= self._seen_at - BLINK}

    def name(self, track_ids: Collection[str]) -> None:
        """These are named beyond doubt, so fewer shots will do for a while."""
        for track in self._tracker.tracks:
            if track.id in track_ids:
                track.named_until = self._seen_at + NAMED_SECONDS
                self._tracking.faces.upright_until = self._seen_at + UPRIGHT_SECONDS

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
        return not self._tracker.tracks

    @property
    def suggested_turn(self) -> int | None:
        """Degrees clockwise, if the faces that come are upside down or sideways."""
        return self._tracking.faces.mounting.suggestion

    def wait(self, time: float) -> list[TrackReport]:
        """The tracks that end because no frame has come."""
        return reports_of(self._expire(time), ended=True)

    def end(self, begun_before: float) -> list[TrackReport]:
        return reports_of(self._tracking.end(begun_before), ended=True)

    @property
    def _tracker(self) -> FaceTracker:
        return self._tracking.faces.tracker

    def _expire(self, time: float) -> list[Track]:
        """Ends the tracks that are over: all of them if the clock has gone back, or every wait would last as long."""
        if time >= self._seen_at - CLOCK_SLACK:
            return self._tracking.expire(time)
        ended = self._tracking.tracks
        self._tracking = Tracking(self._front_end, min_face=self._min_face)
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
