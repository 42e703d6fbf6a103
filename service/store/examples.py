"""Samples as CompreFace's API asks for them: by their person's name, and in numbered pages."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, func, select, true

from facelearn.pipeline.names import name_key
from facelearn.service.store.rows import all_of, batches, first_of
from facelearn.service.store.samples import DESCRIBED, SampleRow
from facelearn.service.store.schema import people, samples

_NAMED = DESCRIBED.order_by(samples.c.serial)


def of(connection: Connection, name: str | None, skip: int = 0, limit: int | None = None) -> list[SampleRow]:
    """Returns the samples of the person with this name, oldest first. Without a name, it returns everybody's."""
    return all_of(SampleRow, connection, _NAMED.where(_called(name)).offset(skip).limit(limit))


def count(connection: Connection, name: str | None) -> int:
    return int(connection.execute(select(func.count()).join_from(samples, people).where(_called(name))).scalar_one())


def with_ids(connection: Connection, ids: Sequence[str]) -> list[SampleRow]:
    possible = sorted({id.lower() for id in ids if id.isascii() and id.isprintable()})
    return [
        row
        for batch in batches(possible)
        for row in all_of(SampleRow, connection, _NAMED.where(samples.c.id.in_(batch)))
    ]


def find(connection: Connection, label: int | None, name: str, digest: str) -> SampleRow | None:
    """Returns a person's sample with this digest, if they have one.

    The person is found by `label`, or by `name` if they had no label yet.
    """
    owner = _called(name) if label is None else people.c.label == label
    return first_of(SampleRow, connection, _NAMED.where(owner, samples.c.digest == digest))


def _called(name: str | None) -> ColumnElement[bool]:
    return true() if name is None else people.c.name_key == name_key(name)
