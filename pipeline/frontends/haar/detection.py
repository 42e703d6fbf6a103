"""Finds faces: a cascade proposes boxes cheaply, then each is corrected and examined closely."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import cv2
import numpy as np

from facelearn.pipeline.faces import Box, Face, Image
from facelearn.pipeline.frontends.haar.alignment import Aligner
from facelearn.pipeline.frontends.haar.cascades import FACES, WINDOW, Cascade, grouped
from facelearn.pipeline.frontends.haar.patches import PATCH, box_at, patch_around
from facelearn.pipeline.frontends.proposals import FIRST_SHARE, SLACK, distinct, is_new, sure
from facelearn.pipeline.images import gray, resized, squared

HIT_WORTH = 1 / 12
ENOUGH_EVIDENCE = 0.9
FEWEST_HITS = 3
"""A box's evidence is the linear face test plus HIT_WORTH for each of the cascade's hits.

The test and the cascade are fooled by different things.
"""
LONE_CONFIDENCE = 0.25
"""The confidence that a photo's best face needs if the photo has no sure face.

A sure face has enough evidence, which is a confidence of 0.5. A photo with no such face may still show a turned one,
which gets less.
"""

DENSE_AREA = 100
"""The largest area at which a scan is cheap enough to try every position and finer steps of size.

It is a multiple of the area of the smallest face wanted.
"""
TILE = 64
"""The side of the tiles in which a large photo is scanned, to bound memory. It is a multiple of the smallest face."""


class Detector:
    def __init__(self, aligner: Aligner) -> None:
        self._aligner = aligner
        self._cascade = Cascade(FACES)
        self._second = Cascade("haarcascade_frontalface_default.xml")

    def detect(
        self, image: Image, min_size: int, max_size: int | None, besides: Sequence[Box] = (), *, hastily: bool = False
    ) -> list[Face]:
        if not image.size:
            return []
        image = gray(image)
        smallest = max(min_size * SLACK, WINDOW)
        largest = max_size / SLACK if max_size else min(image.shape)

        def scan(*, coarsely: bool) -> list[Face]:
            proposals = self._proposals(image, smallest, largest, coarsely=coarsely)
            return sure(self._examined(image, (box for box in proposals if is_new(box, besides)), smallest))

        if hastily and max_size and _is_small(image, smallest):
            return scan(coarsely=True) or scan(coarsely=False)  # Around a known face, the first mostly finds it again.
        return scan(coarsely=hastily)

    def find(self, photo: Image, min_size: int) -> list[Face]:
        if not photo.size:
            return []
        photo = gray(photo)
        floor = max(min_size * SLACK, WINDOW)
        smallest = max(floor, max(photo.shape) * FIRST_SHARE)
        whole = [*self._proposals(photo, smallest, min(photo.shape)), *self._tight_proposals(photo)]
        first = self._examined(photo, whole, floor)
        faces = sure(first)
        while not faces and smallest > floor:
            largest, smallest = 1.5 * smallest, max(floor, smallest / 3)
            faces = sure(self._examined(photo, self._tiled_proposals(photo, smallest, largest), floor))
        return faces or [face for face in first[:1] if face.confidence >= LONE_CONFIDENCE]

    def relocate(self, image: Image, box: Box) -> Face | None:
        if not box.within(image).area:
            return None
        patch = patch_around(image, squared(box, image))
        return Face(box) if self._aligner.likeness(patch, self._aligner.pose(patch)) > -0.5 else None

    def _proposals(self, image: Image, smallest: float, largest: float, *, coarsely: bool = False) -> list[Box]:
        if min(image.shape) < smallest:
            return []
        # OpenCV skips every other position for boxes under twice its window, which makes a scan three times as fast.
        side, step = (2 * WINDOW, 1.12) if _is_small(image, smallest) and not coarsely else (WINDOW, 1.19)
        scale = side / smallest
        small = resized(image, round(image.shape[1] * scale), round(image.shape[0] * scale))
        hits = self._cascade.hits(small, step=step, smallest=side, largest=max(round(largest * scale), side))
        return [box.scaled(1 / scale) for box, _ in grouped(hits)]

    def _tight_proposals(self, photo: Image) -> list[Box]:
        """Propose boxes for a face that fills its photo, by scanning the photo with a border around it.

        The cascade's window must fit in the image, and around such a face it does not.
        """
        height, width = photo.shape
        if max(height, width) > 8 * min(height, width):
            return []
        scale = PATCH / min(height, width)
        small, pad = resized(photo, round(width * scale), round(height * scale)), PATCH // 4
        padded = np.asarray(cv2.copyMakeBorder(small, pad, pad, pad, pad, cv2.BORDER_REPLICATE), np.uint8)
        return [box.moved(-pad, -pad).scaled(1 / scale) for box in self._proposals(padded, PATCH / 2, 1.4 * PATCH)]

    def _tiled_proposals(self, photo: Image, smallest: float, largest: float) -> Iterator[Box]:
        stride, overlap = round(TILE * smallest), round(largest)
        for y, x in product(range(0, photo.shape[0], stride), range(0, photo.shape[1], stride)):
            tile = photo[y : y + stride + overlap, x : x + stride + overlap]
            yield from (box.moved(x, y) for box in self._proposals(tile, smallest, largest))

    def _examined(self, image: Image, proposals: Iterable[Box], smallest: float) -> list[Face]:
        faces: list[Face] = []
        for proposal in proposals:
            known = any(proposal.overlap(face.box) > 0.5 for face in sure(faces))
            if not known and (face := self._examine(image, proposal)):
                faces.append(face)
        return [face for face in distinct(faces) if max(face.box.width, face.box.height) >= smallest]

    def _examine(self, image: Image, proposal: Box) -> Face | None:
        patch = patch_around(image, proposal)
        pose = self._aligner.pose(patch)
        likeness = self._aligner.likeness(patch, pose)
        if likeness < -1.2:
            return None
        # Counting hits at one standard size makes the count mean the same in a thumbnail and in a poster.
        hits = len(self._cascade.hits(patch, step=1.1, smallest=48, largest=85))
        if hits and likeness > -0.25 and (hits < FEWEST_HITS or likeness + HIT_WORTH * hits < ENOUGH_EVIDENCE):
            # The first cascade is weak on heavy glasses and beards. The second is too easily fooled to be asked always.
            hits += max(len(self._second.hits(patch, step=1.1, smallest=48, largest=85)) - FEWEST_HITS, 0)
        evidence = likeness + HIT_WORTH * hits
        if hits < FEWEST_HITS or evidence <= 0:
            return None
        box = box_at(pose, proposal).within(image)
        return Face(box, evidence / (evidence + ENOUGH_EVIDENCE)) if box.area else None


def _is_small(image: Image, smallest: float) -> bool:
    return image.size <= DENSE_AREA * smallest**2
