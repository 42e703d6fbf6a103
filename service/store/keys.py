"""Named keys. Only their digests are stored, and a digest gives no access."""

import hashlib
import secrets
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, delete, insert, null, select

from facelearn.pipeline.names import name_key, reading_key
from facelearn.service.errors import Conflict, Refusal
from facelearn.service.ids import new_id
from facelearn.service.store import audit, cameras
from facelearn.service.store.formats import has_column
from facelearn.service.store.rows import all_of, first_of
from facelearn.service.store.schema import keys
from facelearn.service.store.scopes import EVERY_CAMERA

Role = Literal["admin", "viewer", "receptionist", "device"]
RESERVED = "main", *(actor.key for actor in (audit.MAIN_KEY, audit.COMMAND_LINE, audit.THE_SERVICE))


@dataclass(frozen=True)
class KeyRow:
    id: str
    name: str
    role: Role
    camera_ids: list[str] | None
    """None for every camera. A camera stays here when it is removed, so that its history can still be read."""
    created_at: float


def add(connection: Connection, name: str, role: Role, camera_ids: Collection[str] | None = None) -> str:
    """Makes a named key, stores its digest, and returns the key. The key is so random that a fast digest hides it."""
    if reading_key(name).removeprefix("the") in map(reading_key, RESERVED):
        raise Refusal(
            f"The name {name!r} reads like the audit's name for the main key, the command line or the service. "
            "Name the key after a place or a job."
        )
    if any(name_key(key.name) == name_key(name) for key in every(connection)):
        raise Conflict(f"There is already a key called {name!r}.")
    if role == "device":  # An older release would take it for a viewer.
        require_scopes(connection)
    id, key = new_id(), secrets.token_hex(24)
    row: dict[str, Any] = {"id": id, "name": name, "role": role, "digest": _digest(key), "created_at": time.time()}
    if camera_ids is not None:
        row["camera_ids"] = _checked(connection, camera_ids)
    connection.execute(insert(keys).values(row))
    audit.note_in_any_format(connection, "key.add", id)
    return key


def _checked(connection: Connection, camera_ids: Collection[str]) -> Sequence[str]:
    if not camera_ids:
        raise Refusal("camera_ids: name at least one camera, or leave the list out for every camera.")
    if strange := set(camera_ids) - {camera.id for camera in cameras.every(connection, EVERY_CAMERA)}:
        raise Refusal(f"camera_ids: there is no camera with the id {min(strange)[:64]!r}.")
    return list(dict.fromkeys(camera_ids))


def require_scopes(connection: Connection) -> None:
    """Refuses a store whose format is from before keys had cameras."""
    if not has_column(connection, keys.c.camera_ids):
        raise Refusal(
            "This store is in an older format, which has no keys for devices or for some cameras. "
            "Start this release's service on it once, which upgrades it."
        )


def every(connection: Connection) -> list[KeyRow]:
    """Returns all keys, oldest first. It can read a store of any format."""
    camera_ids = keys.c.camera_ids if has_column(connection, keys.c.camera_ids) else null().label("camera_ids")
    query = select(*keys.c["id", "name", "role", "created_at"], camera_ids)
    return all_of(KeyRow, connection, query.order_by(keys.c.created_at))


def find(connection: Connection, key: str) -> KeyRow | None:
    return first_of(KeyRow, connection, select(keys).where(keys.c.digest == _digest(key)))


def revoke(connection: Connection, name: str) -> None:
    """Deletes the key with this name, and so ends its sessions."""
    ids = [key.id for key in every(connection) if name_key(key.name) == name_key(name)]
    if not ids:
        raise Refusal(f"There is no key called {name!r}.")
    audit.note_in_any_format(connection, "key.revoke", *ids)
    connection.execute(delete(keys).where(keys.c.id.in_(ids)))


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
