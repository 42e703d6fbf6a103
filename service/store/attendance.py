"""Who was seen within a span of time, who passed the doors, and who was expected."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, case, func, or_, select, union_all

from facelearn.pipeline.visits.stays import DoorSighting
from facelearn.service.store.passages import doors, is_shown
from facelearn.service.store.people import PersonRow, is_in
from facelearn.service.store.rows import Query, all_of, asks
from facelearn.service.store.schema import LONG_VISIT, passages, people, recognitions
from facelearn.service.store.scopes import CameraScope


@dataclass(frozen=True)
class Seen:
    """A summary of one person's visits within a span of time."""

    label: int
    first_seen: float
    last_seen: float
    visits: int
    verified: bool
    """False if the names of all these visits are guesses."""


@dataclass(frozen=True, kw_only=True)
class AttendanceFilter:
    """Whose attendance to report, and on which camera. Each field is a parameter of the routes."""

    group: str | None = asks("People in this group.")
    camera_id: str | None = asks("Sightings on this camera. The time inside still goes by all doors.")
    person_id: str | None = asks("This person.")


def first_from(connection: Connection, scope: CameraScope, wanted: AttendanceFilter, start: float) -> float | None:
    """Returns the time at which the first attendance from `start` on began, or None if there is none.

    That is the beginning of the earliest visit that lasted until `start` or later, or the time of the first manual
    passage since `start`, whichever is earlier.
    """
    visits = select(recognitions.c.first_seen).where(*_on_camera(wanted)).order_by(recognitions.c.first_seen)
    manual = _manual(connection, select(passages.c.at).order_by(passages.c.at), scope, wanted, start)
    times = (connection.scalar(query.limit(1)) for query in (*_lasting(visits, scope, wanted, start), manual))
    return min((time for time in times if time is not None), default=None)


def seen(connection: Connection, scope: CameraScope, wanted: AttendanceFilter, start: float, end: float) -> list[Seen]:
    """Sums up each person's visits between `start` and `end`.

    A visit that only reaches into the span counts with its own first and last times, which may lie outside the span.
    """
    own = select(*recognitions.c["label", "first_seen", "last_seen", "verified"])
    own = own.where(recognitions.c.first_seen < end, *_on_camera(wanted))
    visits = union_all(*_lasting(own, scope, wanted, start)).subquery()
    query = select(
        visits.c.label,
        func.min(visits.c.first_seen).label("first_seen"),
        func.max(visits.c.last_seen).label("last_seen"),
        func.count().label("visits"),
        (func.count(case((visits.c.verified, 1))) > 0).label("verified"),
    )
    return all_of(Seen, connection, query.group_by(visits.c.label))


def at_doors(
    connection: Connection, scope: CameraScope, wanted: AttendanceFilter, start: float, end: float
) -> dict[int, list[DoorSighting]]:
    """Returns, by label, the visits to any door that reach into the span, and the manual passages within it."""
    found, leads_in = defaultdict(list), doors(connection, scope)
    if leads_in:
        own = select(*recognitions.c["label", "first_seen", "last_seen", "camera_id", "verified"])
        own = own.where(recognitions.c.first_seen < end, recognitions.c.camera_id.in_(sorted(leads_in)))
        visits = connection.execute(union_all(*_lasting(own, scope, wanted, start)))
        for label, first_seen, last_seen, camera_id, verified in visits:
            found[label].append(DoorSighting(first_seen, last_seen, leads_in[camera_id], camera_id, verified))
    manual = select(*passages.c["label", "at", "inside"]).where(passages.c.at < end)
    for label, at, inside in connection.execute(_manual(connection, manual, scope, wanted, start)):
        found[label].append(DoorSighting(at, at, inside, None, True))
    return found


def expected(
    connection: Connection, scope: CameraScope, wanted: AttendanceFilter, start: float, end: float
) -> list[PersonRow]:
    """Returns the people who were expected between `start` and `end`.

    Somebody is expected if they were known by the end of the span, and are active. Somebody whose pass has ended counts
    too, if it ended after `start`.
    """
    own_visits = select(1).where(recognitions.c.label == people.c.label, scope.holds(recognitions.c.camera_id))
    own_passages = select(1).where(passages.c.label == people.c.label, is_shown(connection, scope))
    earlier_people = select(1).where(people.alias().c.created_at < end)
    was_known = or_(
        people.c.created_at < end,
        ~earlier_people.exists(),  # A day from before the first enrollment was filled in by hand, for everybody.
        own_visits.where(recognitions.c.first_seen < end).exists(),  # As somebody who was merged into them.
        own_passages.where(passages.c.at < end).exists(),
    )
    had_a_pass = or_(people.c.valid_until.is_(None), people.c.valid_until > start)
    query = select(people).where(*_chosen(wanted), people.c.active | people.c.lapsed, had_a_pass, was_known)
    return all_of(PersonRow, connection, query)


def _chosen(wanted: AttendanceFilter) -> list[ColumnElement[bool]]:
    conditions = [] if wanted.group is None else [is_in(wanted.group)]
    return conditions if wanted.person_id is None else [*conditions, people.c.id == wanted.person_id]


def _on_camera(wanted: AttendanceFilter) -> list[ColumnElement[bool]]:
    return [] if wanted.camera_id is None else [recognitions.c.camera_id == wanted.camera_id]


def _manual(connection: Connection, query: Query, scope: CameraScope, wanted: AttendanceFilter, start: float) -> Query:
    return query.join(people).where(passages.c.at >= start, is_shown(connection, scope), *_chosen(wanted))


def _lasting(query: Query, scope: CameraScope, wanted: AttendanceFilter, start: float) -> tuple[Query, Query]:
    """Narrows a query to the wanted visits that lasted until `start` or later, and splits it in two.

    The first part finds the visits that began lately, and the second finds the few long ones that began before. Each
    part can use an index of its own.
    """
    visit = recognitions.c
    query = query.join(people).where(visit.last_seen >= start, scope.holds(visit.camera_id), *_chosen(wanted))
    is_recent = visit.first_seen >= start - LONG_VISIT
    return query.where(is_recent), query.where(visit.is_long, ~is_recent)
