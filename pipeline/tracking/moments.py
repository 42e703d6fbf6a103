"""Keeps the frame of each track's best moment, and decides which reports carry it as their scene.

A frame is only held until a report needs it, and is then encoded once for everybody who was at their best in it.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.images import Picture
from facelearn.pipeline.shots.scenes import Backdrop
from facelearn.pipeline.shots.shots import Crop
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.pipeline.tracking.tracks import Track
from facelearn.pipeline.tracking.zones import Zone, ignored

RENEW_EVERY, BETTER = 1.0, 0.1
"""Until a track ends, its scene is replaced at most every RENEW_EVERY seconds.

The new scene's quality must also be higher by BETTER.
"""


class _Frame:
    def __init__(self, image: Image, time: float, zones: Sequence[Zone]) -> None:
        self._image, self.time, self._zones = image, time, zones

    @cached_property
    def backdrop(self) -> Backdrop:
        backdrop = Backdrop.of(self._image, ignored(self._zones))
        del self._image
        return backdrop


@dataclass
class _Moment:
    crop: Crop
    """The track's best crop, which was cut from this frame."""
    frame: _Frame
    box: Box
    quality: float
    sent_quality: float = -math.inf
    """The quality of the track's latest scene, which may be of an earlier moment."""
    sent_at: float = -math.inf


class Moments:
    def __init__(self) -> None:
        self._best: dict[str, _Moment] = {}
        """The best moment of each track, by the id of its report."""

    def note(self, picture: Picture, time: float, zones: Sequence[Zone], tracks: Iterable[Track]) -> None:
        """Keep this frame for each of these tracks whose best moment it is, and forget all other tracks."""
        before, self._best, frame = self._best, {}, None
        for id, crop, box, quality in (each for track in tracks for each in _best_of(track, time)):
            moment = before.get(id)
            if box is not None and (moment is None or moment.crop is not crop):
                frame = frame or _Frame(picture.image, time, zones)
                new = _Moment(crop, frame, box, quality)
                moment = replace(new, sent_quality=moment.sent_quality, sent_at=moment.sent_at) if moment else new
            if moment:
                self._best[id] = moment

    def added_to(self, report: TrackReport, time: float) -> TrackReport:
        """The report, with a scene added if it is the track's first or last report, or if there is a better scene."""
        if (moment := self._best.get(report.track_id)) is None:
            return report
        if report.ended:
            del self._best[report.track_id]
        elif moment.quality < moment.sent_quality + BETTER or time - moment.sent_at < RENEW_EVERY:
            return report
        moment.sent_quality, moment.sent_at = moment.quality, time
        frame = moment.frame
        return replace(report, scene=frame.backdrop.scene(moment.box, moment.quality, (frame.time, frame.time)))


def _best_of(track: Track, time: float) -> list[tuple[str, Crop, Box | None, float]]:
    """The id, best crop, box and quality for each report that the track may give.

    The box is None if the best crop is from an earlier frame.
    """
    best: list[tuple[str, Crop, Box | None, float]] = []
    for face in track.faces:
        is_now = face.shot_at == time and face.latest[-1] is face.best[0]
        best.append((face.id, face.best[0].crop, face.shot_box if is_now else None, face.best[0].quality))
    if track.body and track.body_crop and not track.has_shown_a_face:
        best.append((track.id, track.body_crop, track.body.box, 0.0))
    return best
