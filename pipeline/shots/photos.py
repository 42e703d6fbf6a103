"""The faces in a photo, whichever way up it came."""

from dataclasses import dataclass

from facelearn.pipeline.faces import Box, Face, Image
from facelearn.pipeline.frontends.orientation import find_upright
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.shots.conditions import Condition, condition_of
from facelearn.pipeline.shots.shots import Shot


@dataclass(frozen=True, eq=False)
class PhotoFace:
    """A face that has been found, and not yet read. It keeps its photo in memory."""

    box: Box
    """The face's box in the photo as it was sent."""
    confidence: float
    _front_end: FrontEnd
    _upright: Image
    _face: Face

    def take(self) -> Shot:
        return Shot.take(self._front_end, self._upright, self._face)

    def condition(self, quality: float) -> Condition:
        return condition_of(self._upright, self._face, quality)


def faces_in(front_end: FrontEnd, photo: Image, *, min_face: int) -> list[PhotoFace]:
    """Finds a photo's faces, largest first."""
    upright = find_upright(front_end, photo, min_size=min_face)
    return [
        PhotoFace(upright.as_sent(face.box), face.confidence, front_end, upright.photo, face) for face in upright.faces
    ]
