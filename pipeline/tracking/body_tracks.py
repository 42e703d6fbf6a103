"""Follows bodies from look to look, by where their heads are going and by the color of their clothes."""

import math
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from facelearn.pipeline.bodies.protocols import SURE
from facelearn.pipeline.faces import Box, Vectors
from facelearn.pipeline.tracking.courses import Course

CONFIRMED_LOOKS = 3
"""The number of sure sightings in which a body must move before it counts. A coat on a hook has none."""
PATIENCE, HIDDEN_PATIENCE = 1.0, 2.0
"""The seconds that a track waits for its body. The second value is for a confirmed body that went behind somebody."""
FORESIGHT = 0.4
"""Seconds for which a lost body is taken to keep its speed."""
MOST_COST = 0.7
"""The highest cost at which a sighting continues a track. A costlier sighting begins a new track.

It is better to be too strict than to have two people on one track.
"""
JITTER = 0.15
"""The share by which a box's width wavers."""
LOST, PART = 0.3, 0.5
"""What is added to the cost for a track that the last look missed, and for a box that shows only part of a body."""
UNCLEAR = 0.5
"""If giving a body to another track would raise the cost by less than this, it is not known who is who."""
OTHER_CLOTHES = 0.45
"""The distance between two colors of clothes beyond which the body may be somebody else's."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """A body in one look."""

    box: Box
    confidence: float
    clothes: Vectors
    stirs: bool
    """Whether the picture in the body's box has changed since the look before."""
    is_cut: bool = False
    """Whether the edge of the picture or somebody beside it may cover one side."""


@dataclass(eq=False)
class BodyTrack:
    box: Box
    clothes: Vectors
    first_seen: float
    last_seen: float
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    """The track's id. It changes whenever the track may have passed to somebody else."""
    moving_looks: int = 0
    widest: int = 0
    is_cut: bool = False
    is_lost: bool = False
    is_hidden: bool = False
    """Whether the body was lost behind another body."""
    course: Course = field(default_factory=Course)

    @property
    def confirmed(self) -> bool:
        return self.moving_looks >= CONFIRMED_LOOKS

    def renew(self) -> None:
        self.id = uuid.uuid4().hex

    def cost(self, sighting: Sighting, time: float) -> float:
        """How unlike this body the sighting is.

        It goes by the top of the box, since other people cut off the rest.
        """
        seconds, box = time - self.last_seen, sighting.box
        reach = min(self.box.width, box.width) * (1 + seconds / 2)
        aside = abs(self.course.ahead(min(seconds, FORESIGHT)).center[0] - box.center[0]) / reach
        lowered = 1.5 * abs(self.box.y - box.y) / reach
        resized = abs(math.log(box.width / self.box.width))
        # A box that shrinks at a stroke has passed from somebody who left to whoever was behind them.
        shrunk = max(math.log(self.course.usual_width / box.width) - JITTER, 0)
        unlikeness = self.unlikeness(sighting.clothes)
        as_a_whole = aside + lowered + (resized + unlikeness) / 2 + 2 * shrunk
        if not (sighting.is_cut if box.width < self.box.width else self.is_cut):
            return as_a_whole
        # The narrower box may be any part of the wider one, so all else has to fit better.
        beyond = max(aside - abs(self.box.width - box.width) / 2 / reach, 0)
        return min(as_a_whole, PART + beyond + 2 * (lowered + unlikeness))

    def unlikeness(self, clothes: Vectors) -> float:
        return float(np.linalg.norm(self.clothes - clothes))

    def add(self, sighting: Sighting, time: float) -> None:
        self.box, self.is_cut = sighting.box, sighting.is_cut
        self.widest = max(self.widest, self.box.width)
        self.clothes = (3 * self.clothes + sighting.clothes) / 4
        self.moving_looks += sighting.stirs and sighting.confidence >= SURE
        self.stay(time)

    def stay(self, time: float) -> None:
        """Note that the body is still where its box says."""
        self.last_seen = time
        self.is_lost = self.is_hidden = False
        self.course.note(time, self.box)


class BodyTracker:
    """Assigns each look's sightings of bodies to tracks.

    Sure sightings are shared out first, and doubtful ones only continue a track, as in ByteTrack (Zhang, 2022).
    """

    def __init__(self) -> None:
        self.tracks: list[BodyTrack] = []

    def update(self, time: float, sightings: Sequence[Sighting]) -> dict[BodyTrack, Sighting]:
        """Takes one look's sightings, and returns those that have a track."""
        sure = [each for each in sightings if each.confidence >= SURE]
        owners = _paired(self.tracks, sure, time)
        others = [each for each in sightings if each not in sure and not _repeats(each, sure)]
        owners |= _paired([track for track in self.tracks if track not in owners and not track.is_lost], others, time)
        for track in _unclear(self.tracks, owners, time):
            track.renew()
        for track in self.tracks:
            if track not in owners and not track.is_lost:
                track.is_lost = True
                track.is_hidden = track.confirmed and any(_hides(each.box, track) for each in sure)
        for sighting in sure:
            if sighting.stirs and not _repeats(sighting, list(owners.values())):
                self.tracks.append(BodyTrack(sighting.box, sighting.clothes, time, time))
                owners[self.tracks[-1]] = sighting
        for track, sighting in owners.items():
            track.add(sighting, time)
        return owners

    def expire(self, time: float) -> None:
        """Removes the tracks whose body has been away for too long."""
        self.remove(lambda t: t.is_lost and time - t.last_seen > (HIDDEN_PATIENCE if t.is_hidden else PATIENCE))

    def remove(self, is_over: Callable[[BodyTrack], bool]) -> None:
        self.tracks = [track for track in self.tracks if not is_over(track)]


def _hides(other: Box, track: BodyTrack) -> bool:
    """Whether the other body is no further away, and covers much of this one or has cut it off."""
    box = track.box
    is_covered = other.shared_area(box) > box.area / 4 or (track.is_cut and other.shared_area(box.grown(JITTER)) > 0)
    return is_covered and other.width > (1 - JITTER) * box.width


def _paired(tracks: Sequence[BodyTrack], sightings: Sequence[Sighting], time: float) -> dict[BodyTrack, Sighting]:
    """Gives tracks their sightings, cheapest first."""
    pairs = [(track.cost(sighting, time), track, sighting) for track in tracks for sighting in sightings]
    owners: dict[BodyTrack, Sighting] = {}
    for cost, track, sighting in sorted(pairs, key=lambda pair: pair[0] + LOST * pair[1].is_lost):
        if cost <= MOST_COST and track not in owners and sighting not in owners.values():
            owners[track] = sighting
    return owners


def _repeats(sighting: Sighting, others: Sequence[Sighting]) -> bool:
    """Whether the sighting is one of the others, or a second box with the same head as one of them."""
    box = sighting.box
    return any(
        box.shared_area(other) > 0.7 * min(box.area, other.area)
        and math.dist((box.center[0], box.y), (other.center[0], other.y)) < 0.3 * max(box.width, other.width)
        for other in (each.box for each in others)
    )


def _unclear(tracks: Sequence[BodyTrack], owners: dict[BodyTrack, Sighting], time: float) -> set[BodyTrack]:
    """The tracks that may have been given somebody else's body, or have lost theirs to somebody else."""
    unclear = {track for track, sighting in owners.items() if track.unlikeness(sighting.clothes) > OTHER_CLOTHES}
    for track, sighting in owners.items():
        for other in tracks:
            kept, swapped = track.cost(sighting, time), other.cost(sighting, time)
            if other in owners:
                kept += other.cost(owners[other], time)
                swapped += track.cost(owners[other], time)
            if other is not track and other.confirmed and swapped < kept + UNCLEAR:
                unclear |= {track, other}
    return unclear
