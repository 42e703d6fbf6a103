"""Who is inside: the people whose latest passage is an entry.

Nothing of this is stored, so it follows every change to the history. Each person costs one look-up in an index, however
long the history is. Visits are ordered by their ends, as in pipeline/visits/stays.py.
"""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, func, or_, select

from facelearn.service.store.passages import doors, is_shown
from facelearn.service.store.passes import active_at
from facelearn.service.store.people import is_in
from facelearn.service.store.rows import all_of, batches, inline
from facelearn.service.store.schema import passages, people, recognitions
from facelearn.service.store.scopes import CameraScope

_ONE = inline(1)
_LATELY = 4 * 86_400
"""How many seconds back a person's latest visit is looked for first: enough for a weekend.

It changes only how fast the answer comes.
"""


class NamePosition(NamedTuple):
    """Where somebody stands in a list by name."""

    name_key: str
    person_id: str
    label: int


@dataclass(frozen=True)
class EntryRow:
    """Somebody who is inside, and the passage that says so."""

    label: int
    person_id: str
    name: str
    external_id: str | None
    active: bool
    since: float
    camera_id: str | None
    """None if an admin added the passage."""
    verified: bool


class _Latest:
    """The columns that describe each person's latest passage, for use in a query on people."""

    def __init__(self, connection: Connection, scope: CameraScope) -> None:
        leads_in = doors(connection, scope)
        self._visits = visits = recognitions.alias()
        self._at_doors = visits.c.label == people.c.label, visits.c.camera_id.in_(sorted(leads_in))
        self._is_shown = is_shown(connection, scope)
        self.entrances = sorted(id for id, is_in in leads_in.items() if is_in)
        self.exits = sorted(leads_in.keys() - self.entrances)
        self.seen_at, self.camera_id = self._of_visit(visits.c.last_seen), self._of_visit(visits.c.camera_id)
        self.visit_id = self._of_visit(visits.c.id)
        self.added_at = self._of_manual(passages.c.at)
        # The first test spares the search among the visits of those who have no manual passage.
        self.is_manual = case(
            (self.added_at.is_(None), False), else_=func.coalesce(self.added_at >= self.seen_at, True)
        )
        self.is_inside = case(
            (self.is_manual, self._of_manual(passages.c.inside)), else_=self.camera_id.in_(self.entrances)
        )

    def _of_visit(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        latest_first = self._visits.c.last_seen.desc(), self._visits.c.camera_id.desc()
        latest = select(column).where(*self._at_doors).order_by(*latest_first).limit(_ONE).correlate(people)
        # All visits of somebody who has never passed these doors would be read. Another index tells that at once,
        # but asking it of everybody takes nearly twice as long.
        # This avoids EXISTS, for which PostgreSQL may hash all visits to the doors.
        has_passed = select(_ONE).where(*self._at_doors).limit(_ONE).correlate(people).scalar_subquery().is_not(None)
        lately = latest.where(self._visits.c.last_seen > time.time() - _LATELY)
        return func.coalesce(lately.scalar_subquery(), case((has_passed, latest.scalar_subquery())))

    def _of_manual(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        query = select(column).where(passages.c.label == people.c.label, self._is_shown)
        query = query.order_by(passages.c.at.desc(), passages.c.inside.desc())
        return query.limit(_ONE).correlate(people).scalar_subquery()


def places(connection: Connection, scope: CameraScope, group: str | None) -> list[NamePosition]:
    """Returns the position of everybody who is inside, sorted by name."""
    query = select(people.c.name_key, people.c.id, people.c.label).where(
        *([] if group is None else [is_in(group)]), _Latest(connection, scope).is_inside
    )
    return sorted(map(NamePosition._make, connection.execute(query)))


def entries(connection: Connection, scope: CameraScope, labels: Iterable[int], now: float) -> list[EntryRow]:
    """Returns the entry of each of these people who is inside."""
    latest, visit, other = _Latest(connection, scope), recognitions.c, recognitions.alias().c
    was_seen_leaving = select(1).where(
        other.label == visit.label, other.last_seen > visit.first_seen, other.camera_id.in_(latest.exits)
    )
    was_signed_out = select(1).where(
        passages.c.label == visit.label, passages.c.at >= visit.first_seen, ~passages.c.inside
    )
    # Somebody who steps out and comes straight back prolongs the visit of their first entry.
    came_in = case((or_(was_seen_leaving.exists(), was_signed_out.exists()), visit.last_seen), else_=visit.first_seen)
    query = (
        select(
            people.c.id.label("person_id"),
            *people.c["label", "name", "external_id"],
            active_at(now).label("active"),
            case((visit.id.is_(None), latest.added_at), else_=came_in).label("since"),
            visit.camera_id,
            func.coalesce(visit.verified, True).label("verified"),
        )
        .outerjoin_from(
            people,
            recognitions,
            (visit.label == people.c.label)
            & (visit.last_seen == latest.seen_at)
            & (visit.camera_id == latest.camera_id)
            & ~latest.is_manual,
        )
        .where(latest.is_inside)
    )
    queries = (query.where(people.c.label.in_(batch)) for batch in batches(labels))
    return [entry for query in queries for entry in all_of(EntryRow, connection, query)]


def latest_visits(connection: Connection, scope: CameraScope, labels: Iterable[int]) -> dict[int, str]:
    """Returns, by label, the id of each person's visit to a door that ended last. People with none are left out."""
    query = select(people.c.label, _Latest(connection, scope).visit_id)
    queries = (query.where(people.c.label.in_(batch)) for batch in batches(labels))
    return {label: id for query in queries for label, id in connection.execute(query) if id}


def nameless(connection: Connection, scope: CameraScope, since: float) -> tuple[int, int]:
    """Counts the entries without a name since this time, and the exits without a name."""
    found, visit = doors(connection, scope), recognitions.c
    query = select(visit.camera_id, func.count()).where(
        visit.label.is_(None), visit.camera_id.in_(sorted(found)), visit.first_seen >= since
    )
    counts = connection.execute(query.group_by(visit.camera_id)).all()
    return sum(count for id, count in counts if found[id]), sum(count for id, count in counts if not found[id])
