"""The front end and the learner that every process of a service uses."""

from typing import NamedTuple

from sqlalchemy import Connection, select, update

from facelearn.service.store import snapshots
from facelearn.service.store.schema import gallery


class Choice(NamedTuple):
    front_end: str
    projection: bytes | None
    learner: str
    embedder: str | None = None
    """The path of a user's own network, which is too large to store."""


_CHOICE = select(*gallery.c[Choice._fields])


def get(connection: Connection) -> Choice:
    return Choice(*connection.execute(_CHOICE).one())


def put(connection: Connection, choice: Choice) -> None:
    """Stores a new choice of front end and learner.

    The learn worker loses its lead, because it would go on rebuilding the gallery for the old choice.
    """
    if choice == get(connection):
        return
    if choice.learner != snapshots.learner(connection):
        snapshots.erase(connection, "serving")
        snapshots.erase(connection, "swarm")
    connection.execute(update(gallery).values(**choice._asdict(), leader=None, token=gallery.c.token + 1))
    snapshots.raise_revision(connection)


def is_learning_paused(connection: Connection) -> bool:
    return bool(connection.scalar(select(gallery.c.learning_paused)))


def pause_learning(connection: Connection, is_paused: bool) -> None:
    connection.execute(update(gallery).values(learning_paused=is_paused))
