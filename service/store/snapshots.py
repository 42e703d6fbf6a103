"""The gallery's revision, and the snapshots derived from its samples."""

import io
import time
import zipfile
from typing import Literal, NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from facelearn.models.arrays import Arrays
from facelearn.service.store.schema import gallery, snapshots

Kind = Literal["serving", "swarm"]

FORMAT = 3
"""The version of the snapshots' format. Raise it when the arrays change meaning.

Snapshots of another format are rebuilt from the samples.
"""
CLOCK_SKEW = 60.0
"""Seconds by which the clocks of two machines may differ."""
_REVISION, _FORGOTTEN_AT = select(gallery.c.revision), select(gallery.c.forgotten_at)
_HEADER = select(snapshots.c.version, snapshots.c.revision).where(
    snapshots.c.kind == bindparam("kind"),
    snapshots.c.space == bindparam("space"),
    snapshots.c.format == bindparam("format"),
)


class Header(NamedTuple):
    version: int
    revision: int


def revision(connection: Connection) -> int:
    return int(connection.execute(_REVISION).scalar_one())


def raise_revision(connection: Connection) -> None:
    connection.execute(update(gallery).values(revision=gallery.c.revision + 1))


def forgotten_at(connection: Connection) -> float:
    """Returns when somebody was last erased, or 0.

    A time far ahead counts as 0. It came from a wrong clock, and would make every track seem older than the erasure.
    """
    at = connection.scalar(_FORGOTTEN_AT) or 0.0
    return at if at < time.time() + CLOCK_SKEW else 0.0


def note_forgetting(connection: Connection) -> float:
    """Records that somebody has been erased just now, and returns that time as it is stored."""
    connection.execute(update(gallery).values(forgotten_at=time.time()))
    return forgotten_at(connection)


def learner(connection: Connection) -> str:
    return str(connection.execute(select(gallery.c.learner)).scalar_one())


def header(connection: Connection, kind: Kind, space: str) -> Header | None:
    """Returns a snapshot's version and revision, or None if there is none that this release and space can use."""
    row = connection.execute(_HEADER, {"kind": kind, "space": space, "format": FORMAT}).first()
    return Header(row.version, row.revision) if row else None


def version(connection: Connection, kind: Kind) -> int:
    return connection.scalar(select(snapshots.c.version).where(snapshots.c.kind == kind)) or 0


def load(connection: Connection, kind: Kind, space: str) -> Arrays | None:
    if header(connection, kind, space) is None:
        return None
    return unpack(connection.execute(select(snapshots.c.arrays).where(snapshots.c.kind == kind)).scalar_one())


def unpack(packed: bytes) -> Arrays | None:
    try:
        with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
            return dict(arrays)
    except (ValueError, EOFError, zipfile.BadZipFile):
        return None  # Damage costs only a rebuild.


def pack(arrays: Arrays) -> bytes:
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays)
    return packed.getvalue()


def save(connection: Connection, kind: Kind, space: str, packed: bytes, revision: int) -> None:
    """Stores a snapshot in place of the previous one of its kind, which could hold people who are gone."""
    before = version(connection, kind)
    connection.execute(delete(snapshots).where(snapshots.c.kind == kind))
    row = {"kind": kind, "version": before + 1, "revision": revision, "space": space, "format": FORMAT}
    connection.execute(insert(snapshots), {**row, "arrays": packed})


def erase(connection: Connection, kind: Kind) -> None:
    """Empties a snapshot. Only its version stays, raised by one, so that versions never repeat."""
    empty = update(snapshots).values(arrays=b"", space="", version=snapshots.c.version + 1)
    connection.execute(empty.where(snapshots.c.kind == kind, snapshots.c.space != ""))


def confirm(connection: Connection, kind: Kind, revision: int) -> None:
    """Marks a snapshot as current at this revision, because no change up to it affects what the snapshot knows."""
    connection.execute(update(snapshots).where(snapshots.c.kind == kind).values(revision=revision))
