"""Turns one person's sightings at the doors into the times that they spent inside."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class DoorSighting(NamedTuple):
    """A visit to a camera at a door, or a passage that an admin has added."""

    first_seen: float
    last_seen: float
    inside: bool
    """True if the person was on the way in, and False on the way out."""
    camera_id: str | None
    """The camera's id, or None if an admin added the passage."""
    verified: bool


@dataclass
class Passage:
    """One entry or exit, which several cameras may have seen."""

    inside: bool
    began: float
    ended: float
    sightings: list[DoorSighting]


@dataclass(frozen=True)
class Stay:
    """The time from an entry to the next exit.

    A passage that has no partner gives a stay that lasts no time and is not complete.
    """

    began: float
    ended: float
    complete: bool
    sightings: list[DoorSighting]

    def touches(self, start: float, end: float) -> bool:
        """Whether the stay overlaps a span of time. A stay that ends just as the span starts does not."""
        return self.began < end and (self.ended > start or self.began >= start)

    def seconds_within(self, start: float, end: float) -> float:
        """The seconds of the stay that lie within a span. The stay must touch the span."""
        return min(self.ended, end) - max(self.began, start)


def stays(sightings: Iterable[DoorSighting], *, gap: float, longest: float) -> list[Stay]:
    """Pairs each entry with the exit that follows it, oldest first.

    Two passages that are over `longest` seconds apart are no pair: an exit and an entry between them were missed.
    """
    found: list[Stay] = []
    before = None
    for passage in _passages(sightings, gap):
        if before and before.inside and not passage.inside and passage.ended - before.began <= longest:
            found[-1] = Stay(before.began, passage.ended, True, before.sightings + passage.sightings)
        else:
            time = passage.began if passage.inside else passage.ended
            found.append(Stay(time, time, False, passage.sightings))
        before = passage
    return found


def _passages(sightings: Iterable[DoorSighting], gap: float) -> list[Passage]:
    """Joins the sightings that go the same way within `gap` seconds.

    Both ends of a visit count. Somebody who steps out and comes straight back prolongs the visit of their first entry,
    which is then two passages.
    """
    moments = [(time, each) for each in sightings for time in (each.first_seen, each.last_seen)]
    moments.sort(key=lambda moment: _order(*moment))
    found: list[Passage] = []
    for time, sighting in moments:
        last = found[-1] if found and found[-1].inside == sighting.inside else None
        if last and (time - last.ended <= gap or sighting.first_seen <= last.ended):
            last.ended = time
            last.sightings.append(sighting)
        else:
            found.append(Passage(sighting.inside, time, time, [sighting]))
    return found


def _order(time: float, sighting: DoorSighting) -> tuple[float, bool, str, bool]:
    """The key by which the ends of sightings are sorted: by time, and at the very same time with an admin's last.

    So an admin has the last word. The rest of the key only makes the order the same each time.
    """
    return time, sighting.camera_id is None, sighting.camera_id or "", sighting.inside
