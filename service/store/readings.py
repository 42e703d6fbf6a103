"""Samples on their way from one feature space to another."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, select, update

from facelearn.pipeline.faces import Reading
from facelearn.service.store import changes
from facelearn.service.store.rows import all_of, batches
from facelearn.service.store.schema import people, samples

_SAMPLES = select(samples.c.serial, samples.c.label, (samples.c.origin != "learned").label("is_approved"))
_SET = update(samples).where(samples.c.serial == bindparam("which"))


@dataclass(frozen=True)
class UnreadSample:
    """A sample that a feature space has neither given a vector nor found unusable."""

    serial: int
    label: int
    is_approved: bool


def unread_among(connection: Connection, space: str, serials: Iterable[int]) -> list[UnreadSample]:
    query = _SAMPLES.where(samples.c.space != space, samples.c.unusable_in.is_distinct_from(space))
    queries = (query.where(samples.c.serial.in_(batch)) for batch in batches(serials))
    return [sample for query in queries for sample in all_of(UnreadSample, connection, query)]


def serials_of(connection: Connection, labels: Iterable[int], *, only_active: bool = False) -> set[int]:
    """The serials of these people's samples, in whatever space."""
    query = select(samples.c.serial).join(people).where(people.c.active) if only_active else select(samples.c.serial)
    return {
        serial for batch in batches(labels) for serial in connection.scalars(query.where(samples.c.label.in_(batch)))
    }


def put(connection: Connection, space: str, readings: Mapping[int, Reading | None]) -> None:
    """Stores samples' new readings in this space. `readings` has them by the samples' serials.

    A reading of None marks its sample as unusable. A sample that has been deleted meanwhile stays deleted.
    """
    unread = unread_among(connection, space, readings)
    usable, unusable = [], []
    for sample in unread:
        if reading := readings[sample.serial]:
            usable.append({"which": sample.serial, "vector": reading.vector, "later_quality": reading.quality})
        else:
            unusable.append({"which": sample.serial})
    if usable:
        connection.execute(_SET.values(space=space, unusable_in=None), usable)
    if unusable:
        connection.execute(_SET.values(unusable_in=space), unusable)
    changes.note_samples(connection, [sample.label for sample in unread])


_STAYING = select(samples.c.serial).where(samples.c.space == bindparam("space"), samples.c.unusable_in.is_(None))
_ANY_STAYING = select(_STAYING.exists())


def has_all_left(connection: Connection, space: str) -> bool:
    """Whether every sample has left this space, but for those that another front end could not use."""
    return not connection.scalar(_ANY_STAYING, {"space": space})
