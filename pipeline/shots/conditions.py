"""What is the matter with a face's picture, in a word that tells a user what to change."""

from enum import StrEnum

from facelearn.pipeline.faces import Face, Image
from facelearn.pipeline.images import lift_for

DARK = 90
"""The level of the highlights, in the face and around it so that dark skin is not taken for a dark room."""
SMALL, LARGE = 64, 96
"""Pixels across. From the second up, a face is at its best."""
TURNED = 0.3
"""About 45°."""
CLEAR = 0.66


class Condition(StrEnum):
    """The first that applies."""

    DARK = "dark"
    TURNED = "turned"
    SMALL = "small"
    UNCLEAR = "unclear"
    """Of low quality for another reason, such as blur or a mask."""
    CLEAR = "clear"


def condition_of(image: Image, face: Face, quality: float) -> Condition:
    if lift_for(image[face.box.grown(0.4).within(image).slices], below=DARK) > 1:
        return Condition.DARK
    if face.turn > TURNED:
        return Condition.TURNED
    if max(face.box.width, face.box.height) < SMALL:
        return Condition.SMALL
    return Condition.CLEAR if quality >= CLEAR else Condition.UNCLEAR
