"""Runs the body detector over a camera's frames, and only while something moves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from facelearn.pipeline.bodies.protocols import SURE, Body, BodyDetector
from facelearn.pipeline.faces import Box, Image, Vectors
from facelearn.pipeline.images import Picture, color, lift_for
from facelearn.pipeline.shots.shots import Crop
from facelearn.pipeline.tracking.body_tracks import BodyTrack, BodyTracker, Sighting
from facelearn.pipeline.tracking.face_tracks import ROUNDING
from facelearn.pipeline.tracking.motion import CELL, FEWEST_CELLS, differing, relit
from facelearn.pipeline.tracking.shadows import is_shadow
from facelearn.pipeline.tracking.zones import Zone, is_watched, watched_cells

LOOK_EVERY = 0.2
EMPTY_AFTER = 1.0
"""Seconds without motion or a body, after which a picture shows the background."""
STIRRING = 0.02
"""The share of a body's box that has to change for it to have moved."""
LONGEST_STILL = 600.0
"""The most seconds for which a body may stay still. After that it is taken for a coat that somebody left."""


@dataclass
class _LastLook:
    cells: Image
    """The cells' brightness in the frame in which the detector last found the body."""
    stirred_at: float
    crop: Crop
    merit: float


class BodySearch:
    def __init__(self, detector: BodyDetector) -> None:
        self._detector = detector
        self._looked: Image = np.zeros((0, 0), np.uint8)
        self._background = self._looked
        self._looked_at = self._checked_at = -math.inf
        self._zones: Sequence[Zone] = ()
        self._watched: Image = self._looked
        self._memories: dict[BodyTrack, _LastLook] = {}
        self.tracker = BodyTracker()

    def follow(self, picture: Picture, cells: Image, time: float, zones: Sequence[Zone]) -> bool:
        """Takes the next frame with its cells' brightness. Returns whether the detector looked at it."""
        if cells.shape != self._looked.shape:
            self._looked = self._background = cells
            self.tracker.remove(lambda _: True)
        if zones != self._zones or cells.shape != self._watched.shape:
            self._zones, self._watched = zones, watched_cells(zones, cells)
            self.tracker.remove(lambda track: not is_watched(zones, head_of(track.box), picture.luma))
        if time - self._checked_at < LOOK_EVERY - ROUNDING:
            return False
        self._checked_at = time
        if changed := self._change(cells):
            self._look(picture.image, cells, changed, time)
            self._looked, self._looked_at = cells, time
        elif time - self._looked_at >= EMPTY_AFTER and not self.tracker.tracks:
            self._background = cells
        for track in self.tracker.tracks:
            if track.last_seen < time:
                self._check_on(track, cells, time, has_looked=changed is not None)
        return changed is not None

    def crop_of(self, track: BodyTrack) -> Crop:
        return self._memories[track].crop

    def _change(self, cells: Image) -> Box | None:
        """The box around all that has changed in the zones since the last look, or None if too little has."""
        changed = differing(cells, self._looked) & self._watched
        if changed.any():
            changed &= differing(cells, relit(self._looked, cells))
        return Box(*cv2.boundingRect(changed)).scaled(CELL) if np.count_nonzero(changed) >= FEWEST_CELLS else None

    def _check_on(self, track: BodyTrack, cells: Image, time: float, *, has_looked: bool) -> None:
        """Decide whether a body that the detector has not just found is still there, or is lost.

        If nothing has changed in its box, it is still there.
        """
        memory = self._memories[track]
        if not track.confirmed or time - memory.stirred_at > LONGEST_STILL:
            track.is_lost = True
        elif not (has_looked or track.is_lost) or not _stirs(track.box, memory.cells, cells, ()):
            track.stay(time)

    def _look(self, image: Image, cells: Image, changed: Box, time: float) -> None:
        window = _window(image, [changed, *(track.box for track in self.tracker.tracks)])
        found = [Body(box.moved(window.x, window.y), each) for box, each in self._detector.detect(image[window.slices])]
        sure = [body.box for body in found if body.confidence >= SURE]
        # Whoever moves changes the picture where they were, too.
        moving = sure + [track.box for track in self.tracker.tracks if track.confirmed and not track.is_lost]
        sightings = [
            Sighting(
                box,
                confidence,
                _clothes(image, box),
                stirs=_stirs(box, self._looked, cells, _in_front(box, moving)),
                is_cut=_is_cut(box, sure, image),
            )
            for box, confidence in found
            if is_watched(self._zones, head_of(box), image) and not is_shadow(box, cells, self._background)
        ]
        for track, sighting in self.tracker.update(time, sightings).items():
            self._remember(track, sighting, image, cells, time)
        self._memories = {track: self._memories[track] for track in self.tracker.tracks}

    def _remember(self, track: BodyTrack, sighting: Sighting, image: Image, cells: Image, time: float) -> None:
        merit, memory = sighting.confidence * sighting.box.height, self._memories.get(track)
        if memory is None:
            memory = self._memories[track] = _LastLook(cells, time, Crop.of_body(image, track.box), merit)
        elif merit > 1.1 * memory.merit:
            memory.crop, memory.merit = Crop.of_body(image, track.box), merit
        memory.cells = cells
        if sighting.stirs:
            memory.stirred_at = time


def head_of(body: Box) -> Box:
    """The rough box of the head of somebody who is upright."""
    side = max(min(body.width // 3, body.height), 1)
    return Box(body.x + (body.width - side) // 2, body.y, side, side)


def _window(image: Image, boxes: Sequence[Box]) -> Box:
    """The part of the image to give to the detector: its whole height, around these boxes.

    The part is at least a square, since the detector squeezes what it is given.
    """
    height, width = image.shape[:2]
    left, right = min(box.x for box in boxes), max(box.x + box.width for box in boxes)
    side = min(max(right - left + height // 2, height), width)
    return Box(min(max((left + right - side) // 2, 0), width - side), 0, side, height)


def _in_front(box: Box, others: Sequence[Box]) -> list[Box]:
    """The other people who may cover some of this box: those who reach further down, and have another head."""
    bottom = box.y + box.height
    return [other for other in others if other.y + other.height >= bottom and not head_of(other).overlap(head_of(box))]


def _is_cut(box: Box, others: Sequence[Box], image: Image) -> bool:
    around = box.grown(0.05)
    is_at_the_edge = around.x <= 0 or around.x + around.width >= image.shape[1]
    return is_at_the_edge or any(other.width > box.width and other.shared_area(around) for other in others)


def _stirs(box: Box, before: Image, cells: Image, besides: Sequence[Box]) -> bool:
    """Whether the picture in the box has changed, other than by the light or by the people in `besides`."""
    own = box.scaled(1 / CELL).within(cells)
    if not own.area:
        return False
    then, now = before[own.slices], cells[own.slices]
    gain = float(np.median((now + 1.0) / (then + 1.0)))
    changed = differing(now, np.asarray(cv2.convertScaleAbs(then, alpha=gain), np.uint8), lift_for(cells))
    for other in besides:
        changed[other.scaled(1 / CELL).moved(-own.x, -own.y).within(changed).slices] = 0
    return bool(np.count_nonzero(changed) >= max(STIRRING * own.area, 2))


def _clothes(image: Image, box: Box) -> Vectors:
    """The color of the chest, as logarithms in which the light counts for less than the hue."""
    top = min(box.width // 2, box.height * 2 // 3)
    chest = Box(box.x + box.width // 4, box.y + top, box.width // 2 + 1, min(box.width // 2, box.height - top) + 1)
    pixels = color(np.ascontiguousarray(image[chest.within(image).slices][::3, ::3]))
    levels = np.log(np.median(pixels.reshape(-1, 3), axis=0) + 10)
    return np.asarray(levels - 0.75 * levels.mean(), np.float32)
