"""One camera's frames to sightings: all that a match worker needs to decide on each track."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from facelearn.pipeline.faces import Box, Image, Vectors
from facelearn.pipeline.frontends import FrontEnd
from facelearn.pipeline.quality import USABLE
from facelearn.pipeline.scanner import Scanner
from facelearn.pipeline.shots import Crop, Shot
from facelearn.pipeline.tracking import CONFIRMED, Track, Tracker
from facelearn.pipeline.zones import Zone

CROPS = 4


@dataclass(frozen=True, eq=False)
class Sighting:
    """A track as it stands. Vectors, qualities and crops are in the same order, best first."""

    track_id: str
    first_seen: float
    last_seen: float
    ended: bool
    box: Box
    vectors: Vectors
    qualities: list[float]
    crops: list[Crop]


class Watcher:
    def __init__(self, front_end: FrontEnd, *, min_face: int) -> None:
        self._front_end = front_end
        self._scanner = Scanner(front_end, min_face=min_face)
        self._tracker = Tracker(same_track=front_end.space.same_track)

    def see(self, image: Image, time: float, zones: Sequence[Zone] = ()) -> list[Sighting]:
        """Every track if this frame added evidence or ended one; otherwise nothing."""
        ended = self._tracker.expire(time)
        faces = self._scanner.scan(image, time, self._tracker.boxes, zones)
        changed = self._tracker.update(time, faces, partial(Shot.take, self._front_end, image))
        return _sightings(ended, ended=True) + _sightings(self._tracker.tracks if changed else [], ended=False)

    def wait(self, time: float) -> list[Sighting]:
        """The tracks that end because no frame has come."""
        return _sightings(self._tracker.expire(time), ended=True)


def _sightings(tracks: Sequence[Track], *, ended: bool) -> list[Sighting]:
    sightings = []
    for track in tracks:
        shots = [shot for shot in track.evidence if shot.quality >= USABLE]
        if len(shots) >= CONFIRMED:
            sightings.append(
                Sighting(
                    track_id=track.id,
                    first_seen=track.first_seen,
                    last_seen=track.last_seen,
                    ended=ended,
                    box=track.box,
                    vectors=np.stack([shot.vector for shot in shots]),
                    qualities=[shot.quality for shot in shots],
                    crops=[shot.crop for shot in shots[:CROPS]],
                )
            )
    return sightings
