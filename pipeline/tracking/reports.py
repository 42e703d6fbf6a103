"""A track as a report: all that is needed to decide on it, with no earlier report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from facelearn.pipeline.faces import Box, Vectors
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.shots.shots import Crop, Shot
from facelearn.pipeline.tracking.face_tracks import CONFIRMED
from facelearn.pipeline.tracking.tracks import Track

CROPS = 4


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


def reports_of(tracks: Sequence[Track], *, ended: bool) -> list[TrackReport]:
    reports = []
    for face in (face for track in tracks for face in track.faces):
        shots = [shot for shot in face.evidence if shot.quality >= USABLE]
        if len(shots) >= CONFIRMED:
            reports.append(
                TrackReport(
                    track_id=face.id,
                    first_seen=face.first_seen,
                    last_seen=face.last_seen,
                    ended=ended,
                    box=face.box,
                    vectors=np.stack([shot.vector for shot in shots]),
                    qualities=[shot.quality for shot in shots],
                    crops=[shot.crop for shot in shots[:CROPS]],
                    spare=face.trail.shots if ended and face.trail else [],
                )
            )
    return reports
