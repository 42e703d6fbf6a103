"""Each person's first and last sighting within a span of time."""

from dataclasses import dataclass

from sqlalchemy import Connection, case, func, select, union_all

from facelearn.service.store.people import is_in
from facelearn.service.store.rows import Query, all_of, asks
from facelearn.service.store.schema import LONG_VISIT, people, recognitions


@dataclass(frozen=True)
class Sightings:
    person_id: str
    name: str
    external_id: str | None
    first_seen: float
    last_seen: float
    visits: int
    verified: bool
    """False if the names of all these visits are guesses."""


@dataclass(frozen=True, kw_only=True)
class AttendanceFilter:
    """Each field is a parameter of the routes."""

    group: str | None = asks("People in this group.")
    camera_id: str | None = asks("Sightings on this camera.")
    person_id: str | None = asks("This person.")


def first_from(connection: Connection, wanted: AttendanceFilter, start: float) -> float | None:
    """When the earliest visit began that lasted until then."""
    times = (
        connection.scalar(query.limit(1))
        for query in _lasting(select(recognitions.c.first_seen).order_by(recognitions.c.first_seen), wanted, start)
    )
    return min((time for time in times if time is not None), default=None)


def between(connection: Connection, wanted: AttendanceFilter, start: float, end: float) -> list[Sightings]:
    """By name. A visit that reaches into the span counts with its whole times."""
    own = select(*recognitions.c["label", "first_seen", "last_seen", "verified"]).where(recognitions.c.first_seen < end)
    visits = union_all(*_lasting(own, wanted, start)).subquery()
    figures = (
        func.min(visits.c.first_seen).label("first_seen"),
        func.max(visits.c.last_seen).label("last_seen"),
        func.count().label("visits"),
        (func.count(case((visits.c.verified, 1))) > 0).label("verified"),
    )
    query = select(people.c.id.label("person_id"), people.c.name, people.c.external_id, *figures).join(
        visits, visits.c.label == people.c.label
    )
    return all_of(Sightings, connection, query.group_by(people.c.label).order_by(people.c.name_key, people.c.label))


def _lasting(query: Query, wanted: AttendanceFilter, start: float) -> tuple[Query, Query]:
    """Those that began lately, and the few long ones from before: each has an index."""
    query = query.join(people).where(recognitions.c.last_seen >= start)
    if wanted.group is not None:
        query = query.where(is_in(wanted.group))
    asked = (recognitions.c.camera_id, wanted.camera_id), (people.c.id, wanted.person_id)
    query, is_recent = (
        query.where(*(column == value for column, value in asked if value is not None)),
        recognitions.c.first_seen >= start - LONG_VISIT,
    )
    return query.where(is_recent), query.where(recognitions.c.is_long, ~is_recent)
