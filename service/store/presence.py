"""Who was seen last at each camera, and where each person was."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, case, select

from facelearn.service.store.rows import all_of, batches, typed
from facelearn.service.store.schema import cameras, crops, events, gallery, people, recognitions

OVERLAPPING = 16
"""Among so many of a person's newest visits is the one that lasted until latest."""

_own, _newer = recognitions.alias(), recognitions.alias()
_ARRIVAL = (
    select(_own.c.id)
    .where(_own.c.camera_id == cameras.c.id, case((_own.c.label.is_(None), _own.c.reason), else_="") != "no_face")
    .order_by(_own.c.first_seen.desc(), _own.c.id.desc())
    .limit(1)
    .correlate(cameras)
)
_BEST_CROP = (
    select(crops.c.serial)
    .where(crops.c.recognition_id == recognitions.c.id)
    .order_by(crops.c.quality.desc(), crops.c.serial)
    .limit(1)
    .correlate(recognitions)
)
_AT_CAMERAS = (
    select(
        cameras.c.id,
        cameras.c.name.label("camera_name"),
        (cameras.c.enabled & ~cameras.c.is_missed).label("is_online"),
        recognitions.c.id.label("recognition_id"),
        recognitions.c.first_seen,
        recognitions.c.score,
        people.c.id.label("person_id"),
        people.c.name,
        case((recognitions.c.label.is_(None), recognitions.c.reason)).label("reason"),
        _BEST_CROP.scalar_subquery().label("crop"),
        recognitions.c.crop_bytes,
    )
    .outerjoin_from(cameras, recognitions, recognitions.c.id == _ARRIVAL.scalar_subquery())
    .outerjoin(people, people.c.label == recognitions.c.label)
    .order_by(cameras.c.id)
)
_NEWEST = (
    select(_newer.c.id)
    .where(_newer.c.label == people.c.label)
    .order_by(_newer.c.first_seen.desc())
    .limit(OVERLAPPING)
    .correlate(people)
)
_LATEST = select(_own.c.id).where(_own.c.id.in_(_NEWEST)).order_by(_own.c.last_seen.desc(), _own.c.id).limit(1)
_OF_PEOPLE = (
    select(
        people.c.label,
        people.c.id,
        people.c.name,
        recognitions.c.id.label("recognition_id"),
        recognitions.c.last_seen,
        recognitions.c.camera_id,
        cameras.c.name.label("camera_name"),
    )
    .outerjoin_from(people, recognitions, recognitions.c.id == _LATEST.scalar_subquery())
    .outerjoin(cameras, cameras.c.id == recognitions.c.camera_id)
)
_COUNTERS = select(gallery.c.last_event, gallery.c.revision)


@dataclass(frozen=True)
class Counters:
    last_event: int
    revision: int


@dataclass(frozen=True)
class AtCamera:
    """A camera, with the visit of a face that began last, if it has had one."""

    id: str
    camera_name: str
    is_online: bool
    """As the events have it, which wait out a short drop."""
    recognition_id: str | None
    first_seen: float | None
    score: float | None
    person_id: str | None
    name: str | None
    reason: str | None
    crop: int | None
    crop_bytes: int | None
    """SQLite may give a new crop a deleted one's number."""


@dataclass(frozen=True)
class Whereabouts:
    """A person, and where they were seen last."""

    label: int
    id: str
    name: str
    recognition_id: str | None
    last_seen: float | None
    camera_id: str | None
    camera_name: str | None


def counters(connection: Connection) -> Counters:
    """They move with every event, and every change to a person."""
    return typed(Counters, connection.execute(_COUNTERS).one())


def at_cameras(connection: Connection) -> list[AtCamera]:
    return all_of(AtCamera, connection, _AT_CAMERAS)


def of_people(connection: Connection, labels: Iterable[int]) -> list[Whereabouts]:
    queries = (_OF_PEOPLE.where(people.c.label.in_(batch)) for batch in batches(labels))
    return [row for query in queries for row in all_of(Whereabouts, connection, query)]


def jpeg(connection: Connection, crop: int) -> bytes:
    return bytes(connection.execute(select(crops.c.jpeg).where(crops.c.serial == crop)).scalar_one())


def last_event_before(connection: Connection, time: float) -> int:
    """All that are newer than the time come after this one."""
    newer = connection.scalars(select(events.c.serial).where(events.c.created_at >= time))
    return int(min(newer, default=counters(connection).last_event + 1) - 1)
