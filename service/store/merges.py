"""Moving the history from one person to another, and the record by which a merge is undone."""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from facelearn.service.store import changes
from facelearn.service.store.corrections import note_shown
from facelearn.service.store.people import LENDABLE, PersonRow
from facelearn.service.store.rows import all_of, batches
from facelearn.service.store.schema import (
    candidates,
    corrections,
    enrollments,
    events,
    merges,
    passages,
    people,
    recognitions,
    samples,
    tracks,
    twins,
    votes,
)

_RECORDS = (enrollments, twins, corrections, candidates, passages, merges)
_MARKED = (samples, recognitions, *_RECORDS)
"""The tables whose rows say in `merged_from` whom they belonged to before a merge."""


@dataclass(frozen=True)
class MergeRow:
    id: str
    merged_from: str | None
    name: str
    external_id: str | None
    groups: list[str]
    active: bool
    lapsed: bool
    valid_until: float | None
    photo_digest: str | None
    created_at: float | None
    lent: list[str]
    merged_at: float


def into(connection: Connection, *labels: int) -> list[MergeRow]:
    """Returns everybody who was merged into these people, directly or not. Each person's merges come latest first."""
    query = select(merges).order_by(merges.c.merged_at.desc())
    return [
        row for batch in batches(labels) for row in all_of(MergeRow, connection, query.where(merges.c.label.in_(batch)))
    ]


def add(connection: Connection, person: PersonRow, to: int, lent: Sequence[str]) -> None:
    """Records that `person` is merged into the label `to`, and hands over all their rows but their samples.

    The rows, samples included, are first marked with the person's id, so that an undo can find them.
    """
    for table in _MARKED:
        own = update(table).where(table.c.label == person.label)
        connection.execute(own.values(merged_from=func.coalesce(table.c.merged_from, person.id)))
    details = {name: getattr(person, name) for name in ("id", "name", *LENDABLE)}
    details["created_at"] = select(people.c.created_at).where(people.c.label == person.label).scalar_subquery()
    connection.execute(insert(merges).values(**details, label=to, lent=lent, merged_at=time.time()))
    connection.execute(update(recognitions).where(recognitions.c.label == person.label).values(label=to, announced=to))
    for table in (tracks, events, votes, *_RECORDS):
        connection.execute(update(table).where(table.c.label == person.label).values(label=to))
    changes.note(connection, [person.label, to])


def amend(connection: Connection, id: str, **details: Any) -> None:
    connection.execute(update(merges).where(merges.c.id == id).values(details))


def take_back(connection: Connection, label: int, id: str, family: Collection[str], to: int) -> None:
    """Deletes a merge's record, and gives the merged person's rows, except samples, from `label` to the label `to`.

    `family` holds the merged person's id, and the ids of all who had been merged into them. Their rows move too.
    """
    own = select(recognitions.c.id).where(recognitions.c.label == label, recognitions.c.merged_from.in_(family))
    _relabel(connection, connection.scalars(own).all(), to)
    connection.execute(delete(merges).where(merges.c.id == id))
    for table in _RECORDS:
        theirs = update(table).where(table.c.label == label, table.c.merged_from.in_(family))
        connection.execute(theirs.values(label=to))
    changes.note(connection, [label, to])


def unmark(connection: Connection, label: int, id: str) -> None:
    """Clears a merge's marks from the rows of a person who is back. It ends an undo, once all those rows have moved."""
    for table in _MARKED:
        own = update(table).where(table.c.label == label, table.c.merged_from == id)
        connection.execute(own.values(merged_from=None))


def hand_over(connection: Connection, visit_ids: Collection[str], to: int) -> None:
    """Gives visits to somebody for good: no undo of a merge will move them again."""
    _relabel(connection, visit_ids, to, merged_from=None)
    note_shown(connection, visit_ids, to)


def _relabel(connection: Connection, visit_ids: Iterable[str], to: int, **more: None) -> None:
    for batch in batches(visit_ids):
        own = update(recognitions).where(recognitions.c.id.in_(batch))
        connection.execute(own.values(label=to, announced=to, **more))
        connection.execute(delete(votes).where(votes.c.recognition_id.in_(batch)))
        for table in (tracks, events):
            named = table.c.recognition_id.in_(batch) & table.c.label.is_not(None)
            connection.execute(update(table).where(named).values(label=to))
