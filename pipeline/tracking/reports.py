"""One camera's frames to reports: all that a match worker needs to decide on each track."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Self

import numpy as np

from facelearn.pipeline.faces import Box, Image, Vectors
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import Picture
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.shots.shots import Crop, Shot
from facelearn.pipeline.tracking.sparse import SparseTracking
from facelearn.pipeline.tracking.tracker import CONFIRMED, PATIENCE_FRAMES, Track, Tracker
from facelearn.pipeline.tracking.trails import Trail
from facelearn.pipeline.tracking.turns import Need
from facelearn.pipeline.tracking.zones import Zone

CROPS = 4
REPORT_EVERY = 1.0
NAMED_SECONDS = 3.0
UPRIGHT_SECONDS = 60.0
"""A camera that has named somebody is trusted for so long to hang the right way up."""
BLINK = 0.5
CLOCK_SLACK = 2.0
CLOSE = 0.75
"""Two faces are close if their boxes would touch with this margin."""


@dataclass(frozen=True, eq=False)
class TrackReport:
    """A track as it stands. Vectors, qualities and crops are in the same order, best first."""

    track_id: str
    first_seen: float
    last_seen: float
    ended: bool
    box: Box
    vectors: Vectors
    qualities: list[float]
    crops: list[Crop]
    spare: list[Shot] = field(default_factory=list)
    """Once it has ended, varied good shots that it could lend; see recognition/self_update.py."""
    is_photo: bool = False
    """Its one frame is all the evidence that there will be."""

    @classmethod
    def of_photo(cls, track_id: str, time: float, box: Box, shot: Shot) -> Self:
        return cls(track_id, time, time, True, box, shot.vector[None], [shot.quality], [shot.crop], is_photo=True)


class TrackReporter:
    def __init__(self, front_end: FrontEnd, *, min_face: int) -> None:
        self._front_end, self._min_face = front_end, min_face
        self._follower = SparseTracking(front_end, min_face=min_face)
        self._reported_at = self._seen_at = 0.0
        self._link = front_end.space.same_visit
        self._zones: Sequence[Zone] = ()

    def see(self, image: Image | Picture, time: float, zones: Sequence[Zone] = ()) -> list[TrackReport]:
        """The tracks that have ended, and the others if this frame bettered their evidence or a second has passed."""
        ended, self._seen_at = self._expire(time), time
        if tuple(zones) != self._zones:
            self._zones = tuple(zones)
            self._follower.changes.forget()
        changed = self._follower.follow(image if isinstance(image, Picture) else Picture.of(image), time, zones)
        self._extend_trails(changed)
        is_news = any(track.latest[-1] in track.best for track in changed)
        if is_due := is_news or time - self._reported_at >= REPORT_EVERY:
            self._reported_at = time
        return _reports(ended, ended=True) + _reports(self._tracker.tracks if is_due else [], ended=False)

    @property
    def boxes(self) -> dict[str, Box]:
        """Of the faces in view, by the id of their track."""
        return {track.id: track.box for track in self._tracker.tracks if track.last_seen >= self._seen_at - BLINK}

    def name(self, track_ids: Collection[str]) -> None:
        """These are named beyond doubt, so fewer shots will do for a while."""
        for track in self._tracker.tracks:
            if track.id in track_ids:
                track.named_until = self._seen_at + NAMED_SECONDS
                self._follower.upright_until = self._seen_at + UPRIGHT_SECONDS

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
        return self._follower.mounting.suggestion

    def wait(self, time: float) -> list[TrackReport]:
        """The tracks that end because no frame has come."""
        return _reports(self._expire(time), ended=True)

    def end(self, begun_before: float) -> list[TrackReport]:
        if ended := self._tracker.remove(lambda track: track.first_seen < begun_before):
            self._follower.changes.forget()  # Their faces may still be there, and may not move.
        return _reports(ended, ended=True)

    @property
    def _tracker(self) -> Tracker:
        return self._follower.tracker

    def _expire(self, time: float) -> list[Track]:
        """Ends the tracks that are over: all of them if the clock has gone back, or every wait would last as long."""
        if time >= self._seen_at - CLOCK_SLACK:
            return self._tracker.expire(time)
        ended = self._tracker.tracks
        self._follower = SparseTracking(self._front_end, min_face=self._min_face)
        self._reported_at = self._seen_at = 0.0
        return ended

    def _extend_trails(self, changed: Sequence[Track]) -> None:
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


def _reports(tracks: Sequence[Track], *, ended: bool) -> list[TrackReport]:
    reports = []
    for track in tracks:
        shots = [shot for shot in track.evidence if shot.quality >= USABLE]
        if len(shots) >= CONFIRMED:
            reports.append(
                TrackReport(
                    track_id=track.id,
                    first_seen=track.first_seen,
                    last_seen=track.last_seen,
                    ended=ended,
                    box=track.box,
                    vectors=np.stack([shot.vector for shot in shots]),
                    qualities=[shot.quality for shot in shots],
                    crops=[shot.crop for shot in shots[:CROPS]],
                    spare=track.trail.shots if ended and track.trail else [],
                )
            )
    return reports
