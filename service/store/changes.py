"""The log of changes to the gallery, which workers apply to their copies of it.

An entry says only whose samples, corrections or name have changed, and replaces that person's earlier entry. So the log
holds no personal data, and needs no trimming.
"""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from facelearn.service.store import checkpoints
from facelearn.service.store.schema import changes, gallery

_SINCE = select(changes.c.label).where(changes.c.revision > bindparam("revision")).order_by(changes.c.revision.desc())


def note(connection: Connection, labels: Iterable[int | None]) -> None:
    """Logs that these people have changed, and raises the gallery's revision.

    Call it in a transaction without a scope (see `Database.write`), so that revisions commit in their order.
    """
    if entries := [{"who": label} for label in set(labels) - {None}]:
        raising = update(gallery).values(revision=gallery.c.revision + 1).returning(gallery.c.revision)
        revision = connection.execute(raising).scalar_one()
        connection.execute(delete(changes).where(changes.c.label == bindparam("who")), entries)
        connection.execute(insert(changes).values(label=bindparam("who"), revision=revision), entries)


def note_samples(connection: Connection, labels: Sequence[int]) -> None:
    note(connection, labels)
    checkpoints.drop(connection, labels)


def since(connection: Connection, revision: int, *, most: int | None = None) -> list[int]:
    """Returns the labels of the people who have changed since this revision, latest first."""
    return list(connection.scalars(_SINCE if most is None else _SINCE.limit(most), {"revision": revision}))
