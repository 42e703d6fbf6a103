"""Who was seen last at each camera, and where each person was seen last."""

from collections.abc import Container, Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, FromClause, case, false, func, select

from facelearn.service.store.rows import all_of, batches, inline, typed
from facelearn.service.store.schema import cameras, crops, events, gallery, people, recognitions

OVERLAPPING = 16
"""How many of a person's newest visits are searched for the one that ended last."""
IN_VIEW = 20
"""How many of a camera's most recently seen visits are searched for the one that was announced last."""
FIRING = ("recognized", "unknown")
"""The types of event that announce a face."""

_own, _newer, _arrival = recognitions.alias(), recognitions.alias(), recognitions.alias()


def _has_face(visit: FromClause) -> ColumnElement[bool]:
    return case((visit.c.label.is_(None), visit.c.reason), else_="") != "no_face"


def _announcement(visit: FromClause) -> ColumnElement[int]:
    """The number of the latest event that announced a visit's face, or 0 if none is left."""
    query = select(func.coalesce(func.max(events.c.serial), 0)).where(
        events.c.recognition_id == visit.c.id,
        events.c.type.in_(FIRING),
        events.c.former_reason.is_distinct_from("no_face"),
    )
    return query.correlate(visit).scalar_subquery()


_ARRIVAL = (
    select(_own.c.id)
    .where(_own.c.camera_id == cameras.c.id, _has_face(_own))
    .order_by(_own.c.first_seen.desc(), _own.c.id.desc())
    .limit(inline(1))
    .correlate(cameras)
)
_IN_VIEW = (
    select(_newer.c.id)
    .where(_newer.c.camera_id == cameras.c.id, _newer.c.last_seen >= _arrival.c.first_seen, _has_face(_newer))
    .order_by(_newer.c.last_seen.desc())
    .limit(inline(IN_VIEW))
    .correlate(cameras, _arrival)
)
_ANNOUNCED_LAST = (
    select(_own.c.id)
    .where(_own.c.id.in_(_IN_VIEW))
    .order_by(_announcement(_own).desc(), _own.c.first_seen.desc(), _own.c.id.desc())
    .limit(inline(1))
)
_BEST_CROP = (
    select(crops.c.serial)
    .where(crops.c.recognition_id == recognitions.c.id)
    .order_by(crops.c.quality.desc(), crops.c.serial)
    .limit(1)
    .correlate(recognitions)
)
_VERIFIED = case((recognitions.c.label.is_not(None), recognitions.c.verified)).label("verified")
_AT_CAMERAS = (
    select(
        cameras.c.id,
        cameras.c.name.label("camera_name"),
        (cameras.c.enabled & ~cameras.c.is_missed).label("is_online"),
        _arrival.c.first_seen.label("last_arrival"),
        _ANNOUNCED_LAST.scalar_subquery().label("recognition_id"),
    )
    .outerjoin_from(cameras, _arrival, _arrival.c.id == _ARRIVAL.scalar_subquery())
    .order_by(cameras.c.id)
)
_VISITORS = select(
    recognitions.c.id,
    recognitions.c.first_seen,
    recognitions.c.last_seen,
    recognitions.c.score,
    _VERIFIED,
    people.c.id.label("person_id"),
    people.c.name,
    case((recognitions.c.label.is_(None), recognitions.c.reason)).label("reason"),
    _announcement(recognitions).label("announcement"),
    _BEST_CROP.scalar_subquery().label("crop"),
    recognitions.c.crop_bytes,
).outerjoin_from(recognitions, people, people.c.label == recognitions.c.label)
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
        _VERIFIED,
        cameras.c.name.label("camera_name"),
    )
    .outerjoin_from(people, recognitions, recognitions.c.id == _LATEST.scalar_subquery())
    .outerjoin(cameras, cameras.c.id == recognitions.c.camera_id)
)
_GOING_ON = select(recognitions.c.label, recognitions.c.camera_id).where(recognitions.c.ended == false())
_COUNTERS = select(gallery.c.last_event, gallery.c.revision)


@dataclass(frozen=True)
class Counters:
    last_event: int
    revision: int


@dataclass(frozen=True)
class AtCamera:
    """A camera, with its latest visit of a face, if it has had one."""

    id: str
    camera_name: str
    is_online: bool
    """Whether the camera is online according to its events, which ignore a short drop."""
    last_arrival: float | None
    """When the camera's newest visit with a face began."""
    recognition_id: str | None
    """The visit that was announced last, among that newest visit and those that were in view with it."""


@dataclass(frozen=True)
class Visitor:
    """Who a visit was, and which crop shows them best."""

    id: str
    first_seen: float
    last_seen: float
    score: float
    verified: bool | None
    person_id: str | None
    name: str | None
    reason: str | None
    announcement: int
    """The number of the latest event that announced it, or 0 if none is left."""
    crop: int | None
    crop_bytes: int
    """The size of the visit's pictures. It tells a new crop from a deleted one whose number SQLite has reused."""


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
    verified: bool | None


def counters(connection: Connection) -> Counters:
    """Returns the latest event's number and the gallery's revision.

    One of the two changes with every event, and with every change to a person.
    """
    return typed(Counters, connection.execute(_COUNTERS).one())


def at_cameras(connection: Connection) -> list[AtCamera]:
    return all_of(AtCamera, connection, _AT_CAMERAS)


def visitors(connection: Connection, visit_ids: Iterable[str]) -> dict[str, Visitor]:
    """Returns, by id, those of these visits that are still in the history."""
    queries = (_VISITORS.where(recognitions.c.id.in_(batch)) for batch in batches(visit_ids))
    return {row.id: row for query in queries for row in all_of(Visitor, connection, query)}


def of_people(connection: Connection, labels: Iterable[int]) -> list[Whereabouts]:
    queries = (_OF_PEOPLE.where(people.c.label.in_(batch)) for batch in batches(labels))
    return [row for query in queries for row in all_of(Whereabouts, connection, query)]


def in_view(connection: Connection, camera_ids: Container[str]) -> set[int]:
    """Returns the labels of the people whose visit to any of these cameras still goes on."""
    # With a condition on the camera or the label, the database may choose an index that holds the whole history.
    visits = connection.execute(_GOING_ON)
    return {label for label, camera_id in visits if label is not None and camera_id in camera_ids}


def jpeg(connection: Connection, crop: int) -> bytes:
    return bytes(connection.execute(select(crops.c.jpeg).where(crops.c.serial == crop)).scalar_one())


def last_event_before(connection: Connection, time: float) -> int:
    """Returns the serial just before that of the first event at or after this time.

    If there is no such event, it returns the latest serial.
    """
    newer = connection.scalars(select(events.c.serial).where(events.c.created_at >= time))
    return int(min(newer, default=counters(connection).last_event + 1) - 1)
