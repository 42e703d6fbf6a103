"""Names a photo's faces, for the library, the REST API and CompreFace's routes alike."""

from collections.abc import Sequence
from typing import NamedTuple

from facelearn.pipeline.faces import Box
from facelearn.pipeline.recognition.closed_set import with_votes
from facelearn.pipeline.recognition.decisions import Decision
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.photos import PhotoFace
from facelearn.pipeline.shots.shots import Shot


class DecidedFace(NamedTuple):
    box: Box
    shot: Shot
    decision: Decision


def name_faces(recognizer: Recognizer, faces: Sequence[PhotoFace], *, closed_set: bool = False) -> list[DecidedFace]:
    """Reads the faces of one photo and decides on each, in their order."""
    shots = [face.take() for face in faces]
    vectors, qualities = [shot.vector for shot in shots], [shot.quality for shot in shots]
    decisions = recognizer.identify(vectors, qualities, [shot.is_turned for shot in shots])
    if closed_set:
        decisions = with_votes(recognizer, decisions, [(shot.vector[None], [shot.quality]) for shot in shots])
    return list(map(DecidedFace, (face.box for face in faces), shots, decisions))
