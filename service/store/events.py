"""The log of what has happened to visits and cameras, in order.

An event is written in the same transaction as its change, so no reader misses any.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.pipeline.recognition.decisions import WhyNameless
from facelearn.service.store import candidates, scenes
from facelearn.service.store.candidates import CandidateRow
from facelearn.service.store.outbox import Corrected, queue_deliveries
from facelearn.service.store.recognitions import RecognitionRow
from facelearn.service.store.rows import all_of, batches, first_of
from facelearn.service.store.schema import cameras, events, faces, gallery, people
from facelearn.service.store.scopes import CameraScope

BATCH = 200

_CAMERA = events.c.camera_id + ""
"""An event's camera id, as an expression that no index serves.

A query that filters by it then reads the events in the order that it asks for. SQLite would otherwise use the index of
cameras, and sort all the events of those cameras.
"""

_DESCRIBED = (
    select(
        events,
        candidates.column(events.c.recognition_id, events.c.reason),
        people.c.id.label("person_id"),
        people.c.name,
        cameras.c.name.label("camera_name"),
        faces.c.stranger_id,
        scenes.column(events.c.recognition_id),
    )
    .select_from(events)
    .outerjoin(faces, (faces.c.recognition_id == events.c.recognition_id) & events.c.label.is_(None))
    .outerjoin(people, people.c.label == events.c.label)
    .outerjoin(cameras, cameras.c.id == events.c.camera_id)
)


@dataclass(frozen=True)
class EventRow:
    serial: int
    type: str
    created_at: float
    recognition_id: str | None
    replaces: str | None
    camera_id: str
    camera_name: str | None
    label: int | None
    person_id: str | None
    name: str | None
    score: float
    first_seen: float
    last_seen: float
    ended: bool
    stranger_id: str | None
    error: str | None
    reason: WhyNameless | None
    candidates: list[CandidateRow]
    former_reason: WhyNameless | None
    has_scene: bool = False
    verified: bool = True

    @property
    def is_of_a_body(self) -> bool:
        """Whether the event concerns a visit with no face. It is news only to those who ask for such visits."""
        return "no_face" in (self.reason, self.former_reason)


class Place(NamedTuple):
    serial: int
    number: int


@dataclass(frozen=True)
class Happening:
    type: str
    visit: RecognitionRow
    replaces: str | None = None
    """The id of a visit that is gone. If that is the event's own visit, the event outlives it."""
    before: RecognitionRow | None = None
    """The visit as it was before a user corrected it."""
    former_reason: WhyNameless | None = None
    """The reason that the visit had before.

    It is set only if the sole news is that the reason has changed, or that a visit with no face was part of this one.
    """


def add(connection: Connection, happenings: Sequence[Happening], space: FeatureSpace | None = None) -> None:
    """Adds events, and queues them for the webhooks.

    A webhook with a cool-down for each face compares the faces in this `space`.

    Call it once in a transaction, and last, because every other writer of events then waits for the commit.
    """
    corrected = {each.visit.id: (each.before.label, each.before.reason) for each in happenings if each.before}
    _add(connection, [_row(each) for each in happenings], corrected, space)


def add_of_camera(connection: Connection, type: str, camera_id: str, error: str | None) -> None:
    no_visit = {
        "recognition_id": None,
        "replaces": None,
        "label": None,
        "reason": None,
        "former_reason": None,
        "score": 0,
        "first_seen": 0,
        "last_seen": 0,
        "ended": True,
        "verified": True,
    }
    _add(connection, [{"type": type, "camera_id": camera_id, "error": error, **no_visit}], {}, None)


def _add(connection: Connection, rows: list[dict[str, Any]], corrected: Corrected, space: FeatureSpace | None) -> None:
    if rows:
        # The counter's row stays locked until the commit, so no reader sees a number before every lower one.
        counting = update(gallery).values(last_event=gallery.c.last_event + len(rows))
        first = connection.execute(counting.returning(gallery.c.last_event)).scalar_one() - len(rows) + 1
        now = round(time.time() * 1e6)  # Each gets a microsecond of its own; see `number_of`.
        rows = [row | {"serial": first + n, "created_at": (now + n) / 1e6} for n, row in enumerate(rows)]
        connection.execute(insert(events), rows)
        queue_deliveries(connection, rows, corrected, space)


def _row(happening: Happening) -> dict[str, Any]:
    visit, replaces = happening.visit, happening.replaces
    state = {
        name: getattr(visit, name)
        for name in ("camera_id", "label", "score", "first_seen", "last_seen", "ended", "reason", "verified")
    }
    return state | {
        "type": happening.type,
        "replaces": replaces,
        "former_reason": happening.former_reason,
        "recognition_id": None if replaces == visit.id else visit.id,
    }


def retract(connection: Connection, visit_ids: Iterable[str], *, but: int | None) -> None:
    """Deletes the events that gave these visits a name, except those that named the label `but`."""
    named = events.c.label.is_not(None) & events.c.label.is_distinct_from(but)
    for batch in batches(visit_ids):
        connection.execute(delete(events).where(events.c.recognition_id.in_(batch), named))


def latest(connection: Connection) -> int:
    return int(connection.execute(select(gallery.c.last_event)).scalar_one())


def number_of(scope: CameraScope, event: EventRow) -> int:
    """Returns the number by which a reader with this scope knows an event.

    That is the event's serial, or for a limited scope its time in microseconds. The gaps between serials would tell
    such a reader how many events other cameras have had.
    """
    return round(event.created_at * 1e6) if scope.is_limited else event.serial


def place_of(connection: Connection, scope: CameraScope, number: int | None = None) -> Place:
    """Returns the place in the log of a reader who has had the event with this number, or by default the latest."""
    if scope.camera_ids is None:
        serial = latest(connection) if number is None else min(number, latest(connection))
        return Place(serial, serial)
    if number is None:
        each = (select(func.max(events.c.serial)).where(events.c.camera_id == id) for id in scope.camera_ids)
        serial = max((connection.scalar(query) or 0 for query in each), default=0)
    else:
        had = select(events.c.serial).where(scope.holds(_CAMERA), events.c.created_at <= min(number, 2**53) / 1e6)
        serial = connection.scalar(had.order_by(events.c.created_at.desc(), events.c.serial).limit(1)) or 0
    event = get(connection, scope, serial)
    return Place(serial, number_of(scope, event) if event else 0)


def after(connection: Connection, scope: CameraScope, serial: int) -> list[EventRow]:
    """Returns the next batch of events after this serial, with the names that their people and cameras have now."""
    query = _DESCRIBED.where(events.c.serial > serial, scope.holds(_CAMERA))
    return all_of(EventRow, connection, query.order_by(events.c.serial).limit(BATCH))


def get(connection: Connection, scope: CameraScope, serial: int) -> EventRow | None:
    return first_of(EventRow, connection, _DESCRIBED.where(events.c.serial == serial, scope.holds(events.c.camera_id)))
