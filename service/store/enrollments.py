"""Enrollments: the durable queue of the learn worker, and afterwards the record of where samples came from."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from facelearn.service.errors import Missing
from facelearn.service.ids import new_id
from facelearn.service.store import changes
from facelearn.service.store.pages import Paging, RowPage, fetch_page
from facelearn.service.store.rows import asks, batches, first_of
from facelearn.service.store.schema import enrollments, merges, people

BlockKind = Literal["enrolled", "learned", "moved"]
"""How a block of samples came about. Learned samples, and those moved from another person, queue as enrollments do."""


class Status(StrEnum):
    QUEUED = "queued"
    LEARNED = "learned"
    OPTIMIZED = "optimized"
    FAILED = "failed"


@dataclass(frozen=True)
class EnrollmentRow:
    id: str
    person_id: str
    name: str
    kind: BlockKind
    merged_from: str | None
    status: str
    error: str | None
    change: str | None
    accepted: int
    rejected: list[dict[str, Any]]
    warnings: list[str]
    remarks: list[tuple[str, str]]
    label: int
    resembles: int | None
    lookalikes: list[tuple[str, int]]
    is_first: bool
    named: list[str]
    created_at: float


@dataclass(frozen=True, kw_only=True)
class EnrollmentFilter:
    """Which enrollments to list. Each field is a parameter of the list's route."""

    person_id: str | None = asks("Enrollments of this person.")
    since: float | None = asks("Made at or after this time.", is_time=True)
    until: float | None = asks("Made before this time.", is_time=True)


_NAMED = select(enrollments, people.c.id.label("person_id"), people.c.name).join(
    people, people.c.label == enrollments.c.label
)


def add(connection: Connection, label: int, *, accepted: int, kind: BlockKind = "enrolled", **details: Any) -> str:
    id, details = new_id(), {"rejected": [], "warnings": [], "kind": kind, **details}
    own = {"id": id, "label": label, "status": Status.QUEUED, "accepted": accepted, "created_at": time.time()}
    connection.execute(insert(enrollments).values(details | own))
    changes.note(connection, [label])
    return id


def amend(connection: Connection, id: str, **details: Any) -> None:
    connection.execute(update(enrollments).where(enrollments.c.id == id).values(details))


def get(connection: Connection, id: str) -> EnrollmentRow:
    if enrollment := first_of(EnrollmentRow, connection, _NAMED.where(enrollments.c.id == id)):
        return enrollment
    raise Missing("enrollment", id)


def page(connection: Connection, wanted: EnrollmentFilter, paging: Paging) -> RowPage[EnrollmentRow]:
    """Returns a page of the enrollments that users have made, newest first. Learned and moved blocks are left out."""
    query, made = _NAMED.where(enrollments.c.kind == "enrolled"), enrollments.c.created_at
    if wanted.person_id is not None:
        query = query.where(people.c.id == wanted.person_id)
    if wanted.since is not None:
        query = query.where(made >= wanted.since)
    if wanted.until is not None:
        query = query.where(made < wanted.until)
    return fetch_page(EnrollmentRow, connection, [query], paging, made, enrollments.c.id, newest_first=True)


def listed(connection: Connection, label: int) -> list[str]:
    """Returns the ids of the enrollments that hold photos from this person's row of a staff list, oldest first.

    The enrollments of somebody who was merged into them came from another row, and are left out, unless the person has
    that row's external id.
    """
    same_row = (
        select(merges.c.id).join(people).where(people.c.label == label, merges.c.external_id == people.c.external_id)
    )
    is_own = enrollments.c.merged_from.is_(None) | enrollments.c.merged_from.in_(same_row)
    query = select(enrollments.c.id).where(enrollments.c.label == label, enrollments.c.is_listed, is_own)
    return list(connection.scalars(query.order_by(enrollments.c.created_at)))


def of_person(connection: Connection, label: int) -> set[str]:
    return set(connection.scalars(select(enrollments.c.id).where(enrollments.c.label == label)))


def remove(connection: Connection, id: str) -> None:
    """Deletes an enrollment. Call it once the enrollment's samples are gone."""
    connection.execute(delete(enrollments).where(enrollments.c.id == id))


_WITH_STATUS = select(enrollments.c.id).where(enrollments.c.status == bindparam("status"))
_OLDEST_QUEUED = select(func.min(enrollments.c.created_at)).where(enrollments.c.status == Status.QUEUED)


def with_status(connection: Connection, status: Status) -> list[str]:
    return list(connection.scalars(_WITH_STATUS, {"status": status}))


def oldest_queued(connection: Connection) -> float | None:
    oldest: float | None = connection.scalar(_OLDEST_QUEUED)
    return oldest


def any_learned(connection: Connection) -> bool:
    query = select(enrollments.c.id).where(enrollments.c.status.in_((Status.LEARNED, Status.OPTIMIZED)))
    return connection.scalar(query.limit(1)) is not None


def note_change(connection: Connection, ids: Sequence[str], change: str) -> None:
    for batch in batches(ids):
        connection.execute(update(enrollments).where(enrollments.c.id.in_(batch)).values(change=change))


def set_status(connection: Connection, ids: Sequence[str], status: Status, error: str | None = None) -> None:
    for batch in batches(ids):
        connection.execute(update(enrollments).where(enrollments.c.id.in_(batch)).values(status=status, error=error))
