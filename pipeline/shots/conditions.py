"""What is the matter with a face's picture, in a word that tells a user what to change."""

from enum import StrEnum

from facelearn.pipeline.faces import Face, Image
from facelearn.pipeline.images import lift_for

DARK = 90
"""The level of the highlights below which a picture is dark.

It is measured in the face and around it, so that dark skin is not taken for a dark room.
"""
SMALL, LARGE = 64, 96
"""Widths in pixels: a face is small below SMALL, and at its best from LARGE up."""
TURNED = 0.3
"""The value of `Face.turn` above which a head counts as turned. It is about 45°."""
CLEAR = 0.66


class Condition(StrEnum):
    """The condition of a face's picture. If several apply, the picture has the first of them."""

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
