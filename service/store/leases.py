"""Which workers live, and which of them leads the learning. A worker holds its work for as long as it is heard from."""

import os
import socket
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import Connection, bindparam, delete, insert, select, true, update

from facelearn.service.store.dialects.table import dialect_of
from facelearn.service.store.rows import all_of
from facelearn.service.store.schema import gallery, workers

Kind = Literal["api", "capture", "match", "learn", "mqtt"]

RENEW_EVERY = 2.0
LEASE = 8.0
_IS_LIVING = workers.c.heard_at.between(bindparam("since"), bindparam("until"))
_LIVING = select(workers).where(_IS_LIVING).order_by(workers.c.kind, workers.c.id)
_RENEW = update(workers).where(workers.c.id == bindparam("which"))
_TOKEN = select(gallery.c.token)


@dataclass(frozen=True)
class Progress:
    lag: float = 0.0
    """The seconds by which the worker's latest work was behind."""
    handled: int = 0


@dataclass(frozen=True)
class WorkerRow:
    id: str
    kind: Kind
    host: str
    pid: int
    heard_at: float
    lag: float
    handled: int
    problems: list[str]


def now(connection: Connection) -> float:
    """Returns the current time by the database's clock, which all machines share."""
    return dialect_of(connection).now(connection)


def renew(connection: Connection, id: str, kind: Kind, progress: Progress, problems: Sequence[str] = ()) -> None:
    values = {**asdict(progress), "problems": problems, "pid": os.getpid(), "heard_at": now(connection)}
    if not connection.execute(_RENEW, {"which": id, **values}).rowcount:
        connection.execute(insert(workers).values(id=id, kind=kind, host=socket.gethostname(), **values))


def release(connection: Connection, id: str) -> None:
    connection.execute(delete(workers).where(workers.c.id == id))


def dismiss(connection: Connection, *, everybody: bool = False) -> None:
    """Remove the workers whose lease has run out. One that was only paused returns with its next renewal."""
    connection.execute(delete(workers).where(true() if everybody else ~_IS_LIVING), _span(connection))


def _span(connection: Connection) -> dict[str, float]:
    """The parameters of `_IS_LIVING`. A lease that seems to be from the future is from before the clock went back."""
    time = now(connection)
    return {"since": time - LEASE, "until": time + LEASE}


def is_anybody_living(connection: Connection) -> bool:
    """Whether any worker has a lease that has not run out.

    It reads only `heard_at`, so it also works on a store of another format.
    """
    return connection.scalar(select(workers.c.heard_at).where(_IS_LIVING).limit(1), _span(connection)) is not None


def living(connection: Connection, kind: Kind | None = None) -> list[WorkerRow]:
    found = all_of(WorkerRow, connection, _LIVING, **_span(connection))
    return [worker for worker in found if kind in (None, worker.kind)]


def first_living(connection: Connection, kind: Kind) -> str | None:
    """Returns the lowest id among the living workers of a kind. That worker does what only one of them may do."""
    return min((worker.id for worker in living(connection, kind)), default=None)


def leader(connection: Connection) -> str | None:
    """Returns the id of the learn worker that may write, or None if that worker is not alive."""
    id = connection.scalar(select(gallery.c.leader))
    return id if any(worker.id == id for worker in living(connection, "learn")) else None


def lead(connection: Connection, id: str) -> int:
    """Makes this learn worker the leader, and returns the new fencing token.

    A worker that holds an older token may write no more.
    """
    connection.execute(update(gallery).values(leader=id, token=gallery.c.token + 1))
    return token(connection)


def token(connection: Connection) -> int:
    return int(connection.execute(_TOKEN).scalar_one())
