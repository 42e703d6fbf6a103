"""Reports on tracks. A report holds all that is needed to decide on somebody, without any earlier report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from facelearn.pipeline.faces import Box, Vectors
from facelearn.pipeline.shots.scenes import Scene
from facelearn.pipeline.shots.shots import Crop, Shot
from facelearn.pipeline.tracking.face_tracks import FaceTrack
from facelearn.pipeline.tracking.tracks import Track, Visibility, may_improve

CROPS = 4
ANY_BODY = "any"
"""The id that any body in a single picture gets.

Nothing tells such a body from the next picture's, so it never carries a name.
"""


@dataclass(frozen=True, eq=False)
class TrackReport:
    """One face of a track as it stands, or the track's body if it has shown no face.

    Vectors, qualities and crops are in the same order, best first. A body has one crop, and no vectors or qualities.
    """

    track_id: str
    first_seen: float
    last_seen: float
    """When the person was last seen. They may have turned their face away before that."""
    ended: bool
    box: Box
    vectors: Vectors
    qualities: list[float]
    crops: list[Crop]
    spare: list[Shot] = field(default_factory=list)
    """Varied good shots that self-update may learn from, once the track has ended; see recognition/self_update.py."""
    is_photo: bool = False
    """Whether the report is of a photo, whose one frame is all the evidence that there will be."""
    turned: Sequence[bool] = ()
    """For each vector, whether the head was turned far aside."""
    first_box: Box | None = None
    faceless_for: float = 0.0
    """The seconds up to `last_seen` in which only the body was seen."""
    visibility: Visibility = "in_view"
    is_improving: bool = False
    """Whether a better view of the face is on its way."""
    body_id: str | None = None
    """The id of the person's body. Reports that share an id are of the same body."""
    scene: Scene | None = None
    """The scene of the track's best moment. Only some reports carry one, since it is large; see moments.py."""

    @property
    def has_face(self) -> bool:
        return bool(self.qualities)

    @property
    def face_seen_at(self) -> float:
        return self.last_seen - self.faceless_for

    @classmethod
    def of_photo(cls, id: str, time: float, box: Box, shot: Shot) -> Self:
        face = shot.vector[None], [shot.quality], [shot.crop]
        return cls(id, time, time, True, box, *face, is_photo=True, turned=[shot.is_turned])

    @classmethod
    def of_body(
        cls, id: str, span: tuple[float, float], box: Box, crop: Crop, *, body_id: str | None, ended: bool
    ) -> Self:
        return cls(id, *span, ended, box, np.zeros((0, 0), np.float32), [], [crop], body_id=body_id)


def reports_of(track: Track, time: float, *, ended: bool) -> list[TrackReport]:
    """The reports of a track: one for each usable face.

    Somebody with no usable face is reported by their body, once it is too late to hope for a face.
    """
    if faces := track.usable_faces:
        return [_of_face(track, face, time, is_latest=face is faces[-1], ended=ended) for face in faces]
    if not (track.is_faceless and (ended or track.is_given_up) and track.body and track.body_crop):
        return []
    span = track.first_seen, track.last_seen
    return [TrackReport.of_body(track.id, span, track.body.box, track.body_crop, body_id=track.body_id, ended=ended)]


def _of_face(track: Track, face: FaceTrack, time: float, *, is_latest: bool, ended: bool) -> TrackReport:
    shots = face.usable_shots
    last_seen = max(face.last_seen, track.body_seen_at) if is_latest else face.last_seen
    return TrackReport(
        track_id=face.id,
        first_seen=face.first_seen,
        last_seen=last_seen,
        ended=ended,
        box=face.box,
        vectors=np.stack([shot.vector for shot in shots]),
        qualities=[shot.quality for shot in shots],
        crops=[shot.crop for shot in shots[:CROPS]],
        spare=face.trail.shots if ended and face.trail else [],
        turned=[shot.is_turned for shot in shots],
        first_box=face.first_box,
        faceless_for=last_seen - face.last_seen,
        visibility=track.visibility_of(face, time),
        is_improving=may_improve(face, time),
        body_id=track.body_id,
    )
