"""The samples' vectors, packed by ranges of labels, so that a start need not read past every crop.

A range's checkpoint is deleted with any change to its samples. So every checkpoint is current, and none outlives a
person.
"""

from collections.abc import Iterable, Iterator

from sqlalchemy import Connection, delete, func, insert, select

from facelearn.models.openset.index import SampleTable
from facelearn.service.store import snapshots
from facelearn.service.store.rows import batches
from facelearn.service.store.schema import checkpoints, people

LABELS_EACH = 64


def labels_in(number: int) -> range:
    return range(number * LABELS_EACH, (number + 1) * LABELS_EACH)


def drop(connection: Connection, labels: Iterable[int]) -> None:
    for numbers in batches({label // LABELS_EACH for label in labels}):
        connection.execute(delete(checkpoints).where(checkpoints.c.number.in_(numbers)))


def missing(connection: Connection, space: str) -> list[int]:
    """Returns the numbers of the ranges that lack a checkpoint in this space. Only full ranges of labels count."""
    full = (connection.scalar(select(func.max(people.c.label))) or 0) // LABELS_EACH
    return sorted(
        set(range(full)) - set(connection.scalars(select(checkpoints.c.number).where(checkpoints.c.space == space)))
    )


def save(connection: Connection, number: int, space: str, samples: SampleTable) -> None:
    connection.execute(delete(checkpoints).where(checkpoints.c.number == number))
    connection.execute(
        insert(checkpoints), {"number": number, "space": space, "arrays": snapshots.pack(samples._asdict())}
    )


def every(connection: Connection, space: str) -> Iterator[tuple[int, SampleTable]]:
    query = select(checkpoints.c.number, checkpoints.c.arrays).where(checkpoints.c.space == space)
    for number, packed in connection.execute(query.execution_options(yield_per=50)):
        if (arrays := snapshots.unpack(packed)) is not None:
            yield number, SampleTable(**arrays)
