"""One face at one moment: its crop, its features and its quality."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from facelearn.models.projection import unit
from facelearn.pipeline.faces import Box, Face, Image, Reading, Vectors
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.shots.conditions import TURNED, Condition, condition_of

MARGIN = 0.4
MAX_FACE = 128
BODY_MARGIN, MAX_BODY = 0.1, 320
JPEG_QUALITY = 92
LUCKY_PAIR = 0.08
"""How much of its cosine the closest of many pairs of frames may owe to chance."""
UNLIKE = 0.3
"""Most pairs of two people stay below this likeness, under every front end."""


@dataclass(frozen=True, slots=True)
class Crop:
    """A color JPEG of a face or a body, with a margin around it.

    It is encoded from the pixels alone, so that it carries no tag.
    """

    jpeg: bytes
    box: Box

    @classmethod
    def cut(cls, image: Image, box: Box) -> Self:
        return cls._cut(image, box, MARGIN, MAX_FACE / box.width)

    @classmethod
    def of_body(cls, image: Image, box: Box) -> Self:
        return cls._cut(image, box, BODY_MARGIN, MAX_BODY / max(box.width, box.height))

    @classmethod
    def _cut(cls, image: Image, box: Box, margin: float, scale: float) -> Self:
        window = box.grown(margin).within(image)
        pixels, box = image[window.slices], box.moved(-window.x, -window.y)
        if scale < 1:
            pixels = cast(Image, cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
            box = box.scaled(scale)
        return cls(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes(), box)

    def pixels(self) -> Image:
        return cast(Image, cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR))

    def face(self) -> Image:
        """The pixels of the face, without the margin."""
        pixels = self.pixels()
        return pixels[self.box.within(pixels).slices]

    def read(self, front_end: FrontEnd) -> Reading | None:
        """Read the crop's face with this front end.

        Returns None if it finds no face where the front end that cut the crop did.
        """
        pixels = self.pixels()
        face = front_end.relocate(pixels, self.box)
        return None if face is None else front_end.read(pixels, face)

    def condition(self, front_end: FrontEnd, quality: float) -> Condition:
        pixels = self.pixels()
        found = front_end.relocate(pixels, self.box)
        return condition_of(pixels, Face(self.box, landmarks=found.landmarks if found else ()), quality)


@dataclass(frozen=True, slots=True, eq=False)
class Shot:
    crop: Crop
    vector: Vectors
    quality: float
    is_turned: bool = False
    """Whether the head is turned far aside. This is not stored with a sample."""

    @classmethod
    def take(cls, front_end: FrontEnd, image: Image, face: Face) -> Self:
        return cls(Crop.cut(image, face.box), *front_end.read(image, face), is_turned=face.turn > TURNED)

    @property
    def reading(self) -> Reading:
        return Reading(self.vector, self.quality)


def likeness(first: Vectors, second: Vectors) -> float:
    """How alike two tracks are, as a cosine.

    It is the cosine of their means or, if that is higher, of their closest frames less LUCKY_PAIR. The closest frames
    count because two tracks may share only one pose.
    """
    a, b = first.mean(axis=0), second.mean(axis=0)
    of_means = a @ b / max(np.linalg.norm(a) * np.linalg.norm(b), 1e-9)
    return float(max(of_means, (first @ second.T).max() - LUCKY_PAIR))


def is_unlike(faces: Vectors, samples: Sequence[Vectors]) -> bool:
    """Whether the faces are far from all of somebody's samples, and not just short of earning their name."""
    return likeness(faces, np.stack(samples)) < UNLIKE


def together(vectors: Vectors, qualities: ArrayLike) -> Reading:
    """Combine several frames of one face into one reading. Better frames weigh more."""
    weights = np.maximum(np.asarray(qualities, np.float32), 1e-6)
    return Reading(unit(weights @ vectors), float(np.average(weights, weights=weights)))
