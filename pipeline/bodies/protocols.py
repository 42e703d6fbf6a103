"""What the rest of the pipeline knows about a detector of bodies."""

from typing import NamedTuple, Protocol

from facelearn.pipeline.faces import Box, Image

SURE = 0.5
"""The confidence from which a box is a person by itself. A lower one may only continue a track."""


class Body(NamedTuple):
    box: Box
    """The box around all of the person that shows. It lies inside the image."""
    confidence: float


class BodyDetector(Protocol):
    """Finds people in a picture by their bodies. One object may serve many threads."""

    def detect(self, image: Image) -> list[Body]:
        """The people in a picture, surest first, with the doubtful ones too."""
