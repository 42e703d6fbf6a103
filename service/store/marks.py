"""Values that are different after a change, so that a client knows when to read a list again."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, select

from facelearn.service.store import events, last_seen
from facelearn.service.store.audit import Action, latest
from facelearn.service.store.schema import audit
from facelearn.service.store.scopes import CameraScope

OF_PEOPLE: list[Action] = [
    "person.add", "person.change", "person.merge", "person.split", "person.delete",
    "enrollment.add", "enrollment.undo", "sample.move", "sample.delete", "learning.undo",
    "passage.add", "passage.delete",
]  # fmt: skip
"""The audit's actions that change what every key sees, whatever its cameras."""


@dataclass(frozen=True)
class MarkRow:
    gallery: int
    events: int
    audit: str


def current(connection: Connection, scope: CameraScope) -> MarkRow:
    """Returns the current marks of the gallery, the events and the audit, as this scope sees them.

    A limited scope gets the times of the latest changes that it can see, because the site's counters also move with the
    other cameras.
    """
    if not scope.is_limited:
        counters = last_seen.counters(connection)
        return MarkRow(counters.revision, counters.last_event, str(latest(connection)))
    is_seen = audit.c.action.in_(OF_PEOPLE) | scope.holds(audit.c.subject_id)
    times = select(audit.c.at).where(is_seen, audit.c.at <= time.time())
    changed_at = connection.scalar(times.order_by(audit.c.at.desc()).limit(1)) or 0.0
    return MarkRow(round(changed_at * 1e6), events.place_of(connection, scope).number, str(changed_at))
