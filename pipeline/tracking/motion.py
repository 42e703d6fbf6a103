"""Decides when and where to search for new faces, from what has changed since the last search."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, cast

import cv2
import numpy as np

from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.images import lift_for

CELL = 8
CHANGE, DIMMEST_CHANGE = 10, 3
"""The gray levels by which a cell's mean has to change: usually, and in the dimmest picture.

Noise stays below the first, but in the dark so does a face.
"""
FEWEST_CELLS = 4
"""The fewest cells that must change. A smaller change is no sign of anybody."""
DRIFT = 1.25
"""The largest factor by which all the light may drift.

A larger change is a lamp, and may have brought a face out of the dark.
"""
SEARCH_EVERY = 0.3
BESIDE_NAMED = 2
"""How many times rarer searches are while everybody in view is named. What changes is then mostly their doing."""
SUDDEN = 3
"""A change this many times as large as the last one is searched without waiting, so that a flicker delays nobody."""
AGAIN_EVERY = 4.0
"""The seconds after which a place is searched again, to find a face that was missed and has not moved since."""
STILL_EVERY = 30.0
"""The seconds after which a camera's whole frame is searched again.

Only what has changed is searched again after AGAIN_EVERY.
"""
BODY_EVERY = 2.0
"""Seconds between searches of a tracked person's body. Another face has to come into that space from outside it."""
NEARER = 1.6
"""Between those searches, only faces this many times as large as that person's are looked for on the body."""
SPECK = 1 / 3
"""The size below which a lone change is flicker, as a share of the smallest face."""
MOST_PARTS = 8
"""More separate changes than this, such as rain or leaves, are searched as one."""


class Region(NamedTuple):
    box: Box
    smallest: int = 0
    """The least size of a face that is worth looking for there, if that is more than usual."""


class ClipMotion:
    """Finds the regions of a clip's frames to search for new faces."""

    def __init__(self, *, min_face: int) -> None:
        self._min_face = min_face
        self._searched: Image | None = None
        self._searched_at = self._whole_at = -math.inf

    def regions(self, image: Image, time: float) -> list[Region]:
        if time - self._searched_at < SEARCH_EVERY:
            return []
        cells, before = _cells(image[::2, ::2, 1], image), self._searched
        if before is None or before.shape != cells.shape or time - self._whole_at >= AGAIN_EVERY:
            self._whole_at, region = time, _whole(image)
        elif (changed := _bounds(differing(cells, before))).area:
            region = _padded(changed, self._min_face)
        else:
            return []
        self._searched, self._searched_at = cells, time
        return [Region(region)]


class CameraMotion:
    """Finds the regions of a camera's frames to search for new faces. A camera mostly shows nothing new."""

    def __init__(self, *, min_face: int) -> None:
        self._min_face = min_face
        self._searched: Image = np.zeros((0, 0), np.uint8)
        self._stirred: Image = np.zeros((0, 0), np.uint8)
        """The cells that have changed since they were last searched again."""
        self._searched_at = self._bodies_at = self._again_at = self._whole_at = -math.inf
        self._amount = 0
        """How many cells had changed at the last search."""
        self.cells = self._searched
        """The brightness of each cell in the latest frame."""

    def forget(self) -> None:
        """Forget what has been searched, so that the next search takes the whole frame."""
        self._searched = np.zeros((0, 0), np.uint8)

    def is_routine(self, time: float) -> bool:
        """Whether the whole frame was searched at this time only because that was due."""
        return time == self._whole_at and not self._stirred.any()

    def regions(self, luma: Image, time: float, faces: Sequence[Box], *, are_named: bool = False) -> list[Region]:
        # Sixteen of its pixels stand for a cell, which halves the cost of the mean.
        size = 2 * max(luma.shape[1] // CELL, 1), 2 * max(luma.shape[0] // CELL, 1)
        self.cells = cells = _cells(cast(Image, cv2.resize(luma, size, interpolation=cv2.INTER_LINEAR)), luma)
        is_new = cells.shape != self._searched.shape
        if is_new or time - self._whole_at >= STILL_EVERY:
            self._stirred = np.ones_like(cells) if is_new else self._stirred | differing(cells, self._searched)
            self._searched, self._amount = cells.copy(), 0
            self._searched_at = self._bodies_at = self._again_at = self._whole_at = time
            return [Region(_whole(luma))]

        if (due := differing(cells, self._searched)).any():
            self._searched = relit(self._searched, cells)
            due = differing(cells, self._searched)
        patience = BESIDE_NAMED if are_named else 1
        with_bodies = not faces or time - self._bodies_at >= BODY_EVERY * patience
        moving = due.copy()
        for part in () if with_bodies else chain(*map(_person, faces)):
            due[part.scaled(1 / CELL).within(cells).slices] = 0
        amount = int(np.count_nonzero(due))
        is_sudden = amount > SUDDEN * self._amount + (self._min_face / CELL) ** 2
        if time - self._searched_at < SEARCH_EVERY * patience and not is_sudden:
            return []
        np.copyto(self._searched, cells, where=due.astype(bool))
        if with_bodies and time - self._again_at >= AGAIN_EVERY:
            due, self._stirred, self._again_at = due | self._stirred, due, time
        else:
            self._stirred |= due
        in_front = [] if with_bodies else self._in_front(moving & ~due, faces, luma)
        if not (due.any() or in_front):
            return []
        self._searched_at, self._bodies_at = time, time if with_bodies else self._bodies_at
        self._amount = amount
        return [*map(Region, self._around(due, luma) if due.any() else ()), *in_front]

    def _in_front(self, moving: Image, faces: Sequence[Box], luma: Image) -> list[Region]:
        """The region to search for somebody who stands in front of a tracked body, if enough moves there.

        Such a person is nearer, so only larger faces are looked for.
        """
        for face in faces:
            moving[_person(face)[0].scaled(1 / CELL).within(moving).slices] = 0
        smallest = round(NEARER * min(face.width for face in faces))
        if np.count_nonzero(moving) < (smallest / CELL) ** 2 / 2:
            return []
        return [Region(_padded(_bounds(moving), smallest // 2, most=smallest // 2).within(luma), smallest)]

    def _around(self, due: Image, luma: Image) -> list[Box]:
        parts = [part for part in _parts(due, gap=self._min_face) if part.area >= (SPECK * self._min_face) ** 2]
        together, *apart = (
            _padded(part, self._min_face, most=1.25 * self._min_face).within(luma) for part in (_bounds(due), *parts)
        )
        return apart if len(apart) <= MOST_PARTS and sum(part.area for part in apart) < together.area else [together]


def _cells(sampled: Image, image: Image) -> Image:
    size = max(image.shape[1] // CELL, 1), max(image.shape[0] // CELL, 1)
    return cast(Image, cv2.resize(sampled, size, interpolation=cv2.INTER_AREA))


def differing(cells: Image, before: Image, lift: float | None = None) -> Image:
    """A mask of the cells that have changed. If the cells are a part of a picture, `lift` is the whole picture's."""
    return (cv2.absdiff(cells, before) > max(CHANGE / (lift or lift_for(cells)), DIMMEST_CHANGE)).astype(np.uint8)


def relit(before: Image, cells: Image) -> Image:
    """A copy of an earlier picture in the light of this one, if the exposure or the daylight has drifted since."""
    gain = float(np.median((cells[::4, ::4] + 1.0) / (before[::4, ::4] + 1.0)))
    return np.asarray(cv2.convertScaleAbs(before, alpha=gain if 1 / DRIFT < gain < DRIFT else 1), np.uint8)


def _bounds(changed: Image) -> Box:
    return Box(*cv2.boundingRect(changed)).scaled(CELL)


def _parts(changed: Image, *, gap: int) -> list[Box]:
    """A box around each cluster of changed cells. Cells that are less than the gap apart belong together."""
    joined = cv2.dilate(changed, np.ones((gap // CELL | 1,) * 2, np.uint8))
    outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    groups = (Box(*cv2.boundingRect(outline)) for outline in outlines)
    return [_bounds(changed[group.slices]).moved(group.x * CELL, group.y * CELL) for group in groups]


def _whole(image: Image) -> Box:
    return Box(0, 0, image.shape[1], image.shape[0])


def _padded(changed: Box, min_face: int, *, most: float = math.inf) -> Box:
    """The box of a change with a margin around it.

    What moved may be only a part of a face, such as where a hand has left it.
    """
    pad = max(min_face, int(min(changed.width // 2, changed.height // 2, most)))
    return Box(changed.x - pad, changed.y - pad, changed.width + 2 * pad, changed.height + 2 * pad)


def _person(face: Box) -> tuple[Box, Box]:
    """The boxes of a person's head, and of their body as far as the elbows reach.

    Someone who looks over their shoulder is in neither box.
    """
    return face.grown(0.5), Box(face.x - 2 * face.width, face.y + face.height, 5 * face.width, 7 * face.height)
