"""A track is somebody in view, with the faces and the body that have been seen of them."""

import math
import uuid
from dataclasses import dataclass, field
from typing import Literal

from facelearn.pipeline.shots.shots import Crop
from facelearn.pipeline.tracking.body_tracks import BodyTrack
from facelearn.pipeline.tracking.face_tracks import PATIENCE_FRAMES, FaceTrack

AWAY = 0.7
"""Seconds out of sight, after which somebody has left or is hidden."""
QUIET = 0.5
"""The seconds without motion where somebody's face was, after which they count as having left, and not as hidden."""
SHORTEST_HOLD, LONGEST_HOLD = 0.98, 4.8
"""The seconds for which somebody's name is awaited: in any case, and while a better look may come.

They are a little under one and five, to allow for frames that come early and for the way to the store.
"""

Visibility = Literal["in_view", "hidden", "left"]


def may_improve(face: FaceTrack, time: float) -> bool:
    """Whether a better view of the face is on its way.

    That is never so once the person has turned away, even if their body is still followed.
    """
    return face.is_improving and (time - face.last_seen < AWAY or face.missed < PATIENCE_FRAMES)


@dataclass(eq=False)
class Track:
    faces: list[FaceTrack] = field(default_factory=list)
    """The faces, oldest first. There are several if the face was lost or changed while the body went on."""
    body: BodyTrack | None = None
    body_id: str | None = None
    """The id of the person's body, for as long as that body surely was theirs."""
    body_crop: Crop | None = None
    body_seen_at: float = -math.inf
    has_shown_a_face: bool = False
    """Whether a usable face has been seen on this body, even if it is no longer known whose face it was."""
    is_given_up: bool = False
    """Whether the person has left, or has stayed for too long, without showing a usable face."""
    has_come_out: bool = False
    """Whether the person's body is hidden, and another track is taken to be them."""
    is_an_heir: bool = False
    """Whether this track is taken to be the person of a hidden track."""
    stirred_at: float = -math.inf
    """When something last moved where the face was lost, unless the person was on their way out of the picture."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def first_seen(self) -> float:
        return min(each.first_seen for each in (*self.faces, self.body) if each)

    @property
    def last_seen(self) -> float:
        return max([self.body_seen_at, *(face.last_seen for face in self.faces)])

    @property
    def usable_faces(self) -> list[FaceTrack]:
        return [face for face in self.faces if face.is_usable]

    @property
    def is_faceless(self) -> bool:
        """Whether the track is surely a person, of whom no usable face has been seen."""
        return self.body is not None and self.body.confirmed and not (self.has_shown_a_face or self.has_come_out)

    def visibility(self, time: float) -> Visibility:
        # A camera that sends a frame every few seconds has lost nobody in between.
        is_face_lost = all(face.missed >= PATIENCE_FRAMES for face in self.faces)
        if time - self.last_seen < AWAY or not is_face_lost or (self.body and not self.body.is_lost):
            return "in_view"
        return "hidden" if time - self.stirred_at < QUIET or (self.body and self.body.is_hidden) else "left"

    def visibility_of(self, face: FaceTrack, time: float) -> Visibility:
        """The visibility of one of the track's faces.

        A face that another has replaced on this body is hidden, whatever the body does.
        """
        is_replaced = face is not self.usable_faces[-1] and time - face.last_seen >= AWAY
        return "hidden" if is_replaced else self.visibility(time)

    def is_awaited(self, time: float) -> bool:
        """Whether the person is hidden and may yet come out, perhaps with a face that says who they are."""
        if self.visibility(time) != "hidden":
            return False
        if self.body and self.body.is_hidden:
            return not self.has_come_out and time - self.last_seen < LONGEST_HOLD
        return any(time - face.first_seen < LONGEST_HOLD for face in self.usable_faces)

    def review(self, time: float) -> None:
        """Notes whether a face has been seen by now, or whether it is too late to hope for one."""
        self.has_shown_a_face |= bool(self.usable_faces)
        self.has_come_out &= self.body is not None and self.body.is_lost
        if self.body and self.is_faceless:
            has_stayed = self.last_seen - self.first_seen >= LONGEST_HOLD and not self.body.course.is_approaching
            is_face_coming = any(not face.confirmed and not face.missed for face in self.faces)
            self.is_given_up |= (has_stayed and not is_face_coming) or self.visibility(time) == "left"
