"""Named keys. Only their digests are stored, which open nothing."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, delete, insert, select

from facelearn.pipeline.names import name_key
from facelearn.service.errors import Conflict, Refusal
from facelearn.service.ids import new_id
from facelearn.service.store import audit
from facelearn.service.store.rows import all_of, first_of
from facelearn.service.store.schema import keys

Role = Literal["admin", "viewer", "receptionist"]


@dataclass(frozen=True)
class KeyRow:
    id: str
    name: str
    role: Role
    created_at: float


def add(connection: Connection, name: str, role: Role) -> str:
    """Returns the key. It is random enough that a fast digest hides it."""
    if any(name_key(key.name) == name_key(name) for key in every(connection)):
        raise Conflict(f"There is already a key called {name!r}.")
    id, key = new_id(), secrets.token_hex(24)
    audit.note_in_any_format(connection, "key.add", id)
    connection.execute(insert(keys).values(id=id, name=name, role=role, digest=_digest(key), created_at=time.time()))
    return key


def every(connection: Connection) -> list[KeyRow]:
    return all_of(KeyRow, connection, select(keys).order_by(keys.c.created_at))


def find(connection: Connection, key: str) -> KeyRow | None:
    return first_of(KeyRow, connection, select(keys).where(keys.c.digest == _digest(key)))


def revoke(connection: Connection, name: str) -> None:
    """With its sessions."""
    ids = [key.id for key in every(connection) if name_key(key.name) == name_key(name)]
    if not ids:
        raise Refusal(f"There is no key called {name!r}.")
    connection.execute(delete(keys).where(keys.c.id.in_(ids)))
    audit.note_in_any_format(connection, "key.revoke", *ids)


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
