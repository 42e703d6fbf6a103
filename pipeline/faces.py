"""The types that all front ends share: images, boxes and faces."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Image: TypeAlias = NDArray[np.uint8]
"""A picture's pixels: height × width × 3 in BGR order, or height × width for gray."""

Vectors: TypeAlias = NDArray[np.float32]
"""One face's features, or a row for each of several faces."""

Landmarks: TypeAlias = tuple[tuple[float, float], ...]
"""The x and y of both eyes, the nose's tip and both corners of the mouth.

In each pair, the point on the picture's left comes first.
"""


@dataclass(frozen=True, slots=True)
class Box:
    """A rectangle in pixels. It is also the sequence `x, y, width, height`, as OpenCV takes a rectangle."""

    x: int
    y: int
    width: int
    height: int

    def __len__(self) -> int:
        return 4

    def __getitem__(self, index: int) -> int:
        return (self.x, self.y, self.width, self.height)[index]

    def __iter__(self) -> Iterator[int]:
        return iter((self.x, self.y, self.width, self.height))

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def center(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def slices(self) -> tuple[slice, slice]:
        """The box's rows and columns as slices, to index an image that the box lies within."""
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    def shared_area(self, other: "Box") -> int:
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return max(across, 0) * max(down, 0)

    def overlap(self, other: "Box") -> float:
        """How much two boxes overlap, as their intersection over their union."""
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def moved(self, dx: int, dy: int) -> Self:
        return type(self)(self.x + dx, self.y + dy, self.width, self.height)

    def scaled(self, factor: float) -> Self:
        return type(self)(*(round(value * factor) for value in (self.x, self.y, self.width, self.height)))

    def grown(self, margin: float) -> Self:
        """The box with a margin added on every side. The margin is a share of the box's own size."""
        dx, dy = round(self.width * margin), round(self.height * margin)
        return type(self)(self.x - dx, self.y - dy, self.width + 2 * dx, self.height + 2 * dy)

    def within(self, image: Image) -> Self:
        """The part of the box that lies inside the image."""
        height, width = image.shape[:2]
        left, top = min(max(self.x, 0), width), min(max(self.y, 0), height)
        right, bottom = min(self.x + self.width, width), min(self.y + self.height, height)
        return type(self)(left, top, max(right - left, 0), max(bottom - top, 0))


@dataclass(frozen=True, slots=True)
class Face:
    box: Box
    confidence: float = 1.0
    """How sure the detector is that this is a face, from 0 to 1."""
    landmarks: Landmarks = ()
    """The face's five landmarks, or an empty tuple if the detector gives none."""
    is_still: bool = False
    """Whether the face is in a still picture. No next frame will show it again, so it is worth a second look."""

    @property
    def turn(self) -> float:
        """How far the head is turned to one side, or 0 if there are no landmarks.

        It is the nose's distance from the line that runs from between the eyes to the mouth, in lengths of that line.
        """
        if not self.landmarks:
            return 0
        left, right, nose, *corners = (complex(*point) for point in self.landmarks)
        eyes, mouth = (left + right) / 2, sum(corners) / 2
        return abs(((nose - eyes) / (mouth - eyes or 1)).imag)

    def moved(self, dx: int, dy: int) -> Self:
        return replace(self, box=self.box.moved(dx, dy), landmarks=tuple((x + dx, y + dy) for x, y in self.landmarks))

    def scaled(self, factor: float) -> Self:
        landmarks = tuple((x * factor, y * factor) for x, y in self.landmarks)
        return replace(self, box=self.box.scaled(factor), landmarks=landmarks)


class Reading(NamedTuple):
    """What a front end makes of one face."""

    vector: Vectors
    quality: float
    """How far the vector can be trusted, from 0 to 1."""
