"""People by name, as CompreFace's API addresses them."""

from sqlalchemy import Connection, select

from facelearn.service.names import name_key
from facelearn.service.store.pages import Record
from facelearn.service.store.schema import people


def every(connection: Connection) -> list[Record]:
    return list(connection.execute(select(people).order_by(people.c.name_key)))


def called(connection: Connection, name: str) -> Record | None:
    return connection.execute(select(people).where(people.c.name_key == name_key(name))).first()
