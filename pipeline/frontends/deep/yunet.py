"""Finds faces with YuNet (Wu, Peng and Yu, 2023): a coarse scan proposes them, and each is then examined closely.

The close look is always at one size, so confidence and landmarks mean the same in a thumbnail and in a poster.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from facelearn.pipeline.faces import Box, Face, Image, Vectors
from facelearn.pipeline.frontends.deep.anchors import rows_of
from facelearn.pipeline.frontends.proposals import FIRST_SHARE, SLACK, distinct, is_new, sure
from facelearn.pipeline.images import color, halved_to, lifted, resized, squared, window_of
from facelearn.pipeline.inference.protocols import LoadedNetwork, Runtime, Size

SCANNED_FACE = 20
"""A scan shrinks the smallest face wanted to this many pixels."""
RANGE = 10
"""One scan covers faces up to this many times the smallest."""
TILE = 1024
"""The side of the tiles into which a large scan is cut, to bound memory."""
CLOSE = 128
MARGIN = 0.4
"""The close look's side in pixels, and the margin that it shows around the box."""
FIXED_SIZES = ((CLOSE, CLOSE), (256, 256), (384, 640), (576, TILE), (TILE, TILE))
"""The sizes that an accelerator's networks take. A picture is padded to the first size that holds it.

The wide ones fit scans of 720p and 1080p.
"""

PROPOSED, LONE, SURE = 0.4, 0.65, 0.8
"""YuNet's scores at which a face is worth a close look, passes as a photo's only face, and passes anywhere."""

SIDE, RAISED = 1.058, 0.024
"""The side and the upward shift that turn YuNet's upright rectangle into the square that Viola-Jones draws.

Both are multiples of the square root of the rectangle's area.
"""


class YuNet:
    def __init__(self, path: Path, runtime: Runtime) -> None:
        # Each change of size makes a runtime plan anew, so even on a CPU the close looks have a network of their own.
        sizes = FIXED_SIZES if runtime.wants_fixed_sizes else FIXED_SIZES[:1]
        self._fixed = {size: runtime.load(path, size) for size in sizes}
        self._free = None if runtime.wants_fixed_sizes else runtime.load(path, "any")

    def detect(self, image: Image, min_size: int, max_size: int | None, besides: Sequence[Box]) -> list[Face]:
        smallest, largest = max(min_size * SLACK, SCANNED_FACE), max_size / SLACK if max_size else max(image.shape)
        proposals = [face for face in self._proposals(image, smallest, largest, halved_to) if is_new(face.box, besides)]
        faces = sure(self._examined(image, proposals, smallest, twice=False))
        return [face for face in faces if face.box.width <= largest]

    def find(self, photo: Image, min_size: int) -> list[Face]:
        floor = max(min_size * SLACK, SCANNED_FACE)
        smallest = max(floor, max(photo.shape) * FIRST_SHARE)
        whole = [*self._proposals(photo, smallest, max(photo.shape)), *self._tight_proposals(photo)]
        first = self._examined(photo, whole, floor, twice=True)
        faces = sure(first)
        while not faces and smallest > floor:
            largest, smallest = 1.5 * smallest, max(floor, smallest / 3)
            faces = sure(self._examined(photo, self._proposals(photo, smallest, largest), floor, twice=True))
        return faces or [face for face in first[:1] if face.confidence >= _confidence(LONE)]

    def examine(self, image: Image, box: Box, *, twice: bool) -> Face | None:
        """Look closely at a box, and return the face that fills it, however doubtful, or None.

        Landmarks jitter by a few pixels, and the features with them, so `twice` averages the landmarks with those of
        the mirror image. Video does without that: its frames are averaged anyway, and each must be cheap.
        """
        if not box.within(image).area:
            return None
        window = squared(box, image).grown(MARGIN)
        pixels = window_of(image, window, CLOSE)
        looks = [_central(self._rows(pixels))]
        if twice:
            looks.append(_central(_flipped(self._rows(np.ascontiguousarray(pixels[:, ::-1])))))
        if not (rows := [row for row in looks if row is not None]):
            return None
        face = _face(np.mean(rows, axis=0), window.width / CLOSE).moved(window.x, window.y)
        box = face.box.within(image)
        return Face(box, face.confidence, face.landmarks, is_still=twice) if box.area else None

    def _proposals(
        self, image: Image, smallest: float, largest: float, scale: Callable[[Image, int, int], Image] = resized
    ) -> Iterator[Face]:
        while smallest <= min(*image.shape[:2], largest):
            shrink = smallest / SCANNED_FACE
            small = scale(image, round(image.shape[1] / shrink), round(image.shape[0] / shrink))
            overlap = RANGE * SCANNED_FACE
            for y, x in product(*(range(0, max(side - overlap, 1), TILE - overlap) for side in small.shape[:2])):
                rows = self._rows(small[y : y + TILE, x : x + TILE])
                yield from (_face(row, shrink).moved(round(x * shrink), round(y * shrink)) for row in rows)
            smallest *= RANGE

    def _tight_proposals(self, photo: Image) -> list[Face]:
        """Propose the face that fills a tightly cropped photo, if there is one.

        A face is hard to see without its outline, which a tight crop has lost. A close look adds a border.
        """
        height, width = photo.shape[:2]
        if not photo.size or max(height, width) > 2 * min(height, width):
            return []
        face = self.examine(photo, Box(0, 0, width, height), twice=False)
        return [face] if face else []

    def _examined(self, image: Image, proposals: Iterable[Face], smallest: float, *, twice: bool) -> list[Face]:
        likely = [face for face in distinct(proposals) if face.box.width >= 0.7 * smallest]
        faces = distinct(face for proposal in likely if (face := self.examine(image, proposal.box, twice=twice)))
        return [face for face in faces if max(face.box.width, face.box.height) >= smallest]

    def _rows(self, image: Image) -> Vectors:
        """Run the network, and return a row for each face that it proposes.

        A row holds x, y, width and height, the five landmarks' x and y, and the score.
        """
        (height, width), network = self._network_for(*image.shape[:2])
        below, beside = height - image.shape[0], width - image.shape[1]
        pixels = cv2.copyMakeBorder(color(lifted(image)), 0, below, 0, beside, cv2.BORDER_CONSTANT)
        return rows_of(network(np.asarray(cv2.dnn.blobFromImage(pixels), np.float32)), width, PROPOSED)

    def _network_for(self, height: int, width: int) -> tuple[Size, LoadedNetwork]:
        """The size to which a picture of this size is padded, and the network that takes it."""
        if self._free is None:
            return next((size, net) for size, net in self._fixed.items() if height <= size[0] and width <= size[1])
        # The network's coarsest layer has a cell for every 32 pixels, and is given at least two each way.
        size = max(64, height + -height % 32), max(64, width + -width % 32)
        return size, self._fixed.get(size, self._free)


def _flipped(rows: Vectors) -> Vectors:
    """Map the rows that were found in the mirror image of a close look back to the look itself."""
    rows = rows[:, [0, 1, 2, 3, 6, 7, 4, 5, 8, 9, 12, 13, 10, 11, 14]]
    rows[:, 0] = CLOSE - rows[:, 0] - rows[:, 2]
    rows[:, 4:14:2] = CLOSE - 1 - rows[:, 4:14:2]
    return rows


def _central(rows: Vectors) -> Vectors | None:
    """The row of the face that a close look was aimed at, or None. A neighbour's face does not count."""
    side = CLOSE / (1 + 2 * MARGIN)
    aim = Box(0, 0, round(side), round(side)).moved(round(MARGIN * side), round(MARGIN * side))
    overlaps = [_face(row, 1).box.overlap(aim) for row in rows]
    return rows[int(np.argmax(overlaps))] if max(overlaps, default=0) >= 0.3 else None


def _face(row: Vectors, factor: float) -> Face:
    x, y, width, height, *points = (row[:14] * factor).tolist()
    root = max(width * height, 1) ** 0.5
    side = SIDE * root
    box = Box(round(x + (width - side) / 2), round(y + (height - side) / 2 - RAISED * root), round(side), round(side))
    return Face(box, _confidence(float(row[14])), tuple(zip(points[::2], points[1::2], strict=True)))


def _confidence(score: float) -> float:
    """Convert YuNet's score to the confidence that all front ends use, where 0.5 is a sure face."""
    return float(np.interp(score, (0, 0.7, SURE, 1), (0, 0.25, 0.5, 1)))
