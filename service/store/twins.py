"""Samples that both people of a merge had. One is kept, and the other's place is noted so that an undo restores it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from facelearn.service.store import enrollments
from facelearn.service.store.rows import all_of
from facelearn.service.store.samples import SampleRow, copy
from facelearn.service.store.schema import samples, twins


@dataclass(frozen=True)
class TwinRow:
    id: str
    label: int
    digest: str
    enrollment_id: str | None
    merged_from: str | None


def add(connection: Connection, dropped: Sequence[SampleRow], label: int) -> None:
    for sample in dropped:
        place = {name: getattr(sample, name) for name in ("id", "digest", "enrollment_id", "merged_from")}
        connection.execute(insert(twins), place | {"label": label})


def of_person(connection: Connection, label: int) -> list[TwinRow]:
    return all_of(TwinRow, connection, select(twins).where(twins.c.label == label).order_by(twins.c.id))


def remove(connection: Connection, id: str) -> None:
    connection.execute(delete(twins).where(twins.c.id == id))


def restore(connection: Connection, twin: TwinRow, serial: int) -> None:
    """Puts a copy of a sample in the twin's place."""
    copy(connection, serial, label=twin.label, **_place(connection, twin))


def take_over(connection: Connection, twin: TwinRow, serial: int) -> None:
    """Puts a sample of the same person in the twin's place."""
    connection.execute(update(samples).where(samples.c.serial == serial).values(_place(connection, twin)))
    remove(connection, twin.id)


def _place(connection: Connection, twin: TwinRow) -> dict[str, Any]:
    """A twin from an earlier format has no enrollment, and gets a block of its own."""
    block = twin.enrollment_id or enrollments.add(connection, twin.label, accepted=1, kind="moved")
    return {"id": twin.id, "enrollment_id": block, "merged_from": twin.merged_from}
