"""The page's sessions. Only their digests are stored, and a digest gives no access.

While the store cannot be written, a session's start or end holds in this process, and is stored later.
"""

import hmac
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select

from facelearn.service.store.database import Database
from facelearn.service.store.keys import Role
from facelearn.service.store.rows import first_of
from facelearn.service.store.schema import keys, sessions

SECONDS = 30 * 86_400
ENDED = "ended-session-"
"""The prefix of an empty file's name. The file says that a session has ended, when that could not be stored.

The rest of the name is the session's digest.
"""


@dataclass(frozen=True)
class SessionRow:
    """The key with which a session signed in. For the main key, every field is None."""

    id: str | None
    name: str | None
    role: Role | None
    camera_ids: list[str] | None


@dataclass(frozen=True)
class _SessionStart:
    digest: str
    key_id: str | None
    expires_at: float

    def key(self, connection: Connection) -> SessionRow | None:
        """The key that signed in, unless it has been revoked since."""
        if self.key_id is None:
            return SessionRow(None, None, None, None)
        return first_of(SessionRow, connection, select(keys).where(keys.c.id == self.key_id))

    def store(self, connection: Connection) -> None:
        _SessionEnd(self.digest).store(connection)  # A commit's answer may have been lost.
        if self.key(connection):
            connection.execute(insert(sessions), vars(self))


@dataclass(frozen=True)
class _SessionEnd:
    digest: str

    def store(self, connection: Connection) -> None:
        connection.execute(delete(sessions).where(sessions.c.digest == self.digest))


def start(database: Database, key_id: str | None, main_key: str) -> str:
    """Starts a session, and returns the cookie's value.

    The stored digest depends on the main key, so changing the main key ends every session.
    """
    token = secrets.token_urlsafe(32)
    digest = _seal(token, main_key)
    database.deferred.put(digest, _SessionStart(digest, key_id, time.time() + SECONDS))
    return token


def find(database: Database, token: str, main_key: str) -> SessionRow | None:
    """Returns the key with which a session signed in, or None if the session is not open."""
    digest = _seal(token, main_key)
    waiting = database.deferred.get(digest)
    if isinstance(waiting, _SessionEnd):
        return None
    with database.read() as connection:
        if isinstance(waiting, _SessionStart):
            return waiting.key(connection) if waiting.expires_at > time.time() else None
        query = select(keys).select_from(sessions.outerjoin(keys))
        is_open = (sessions.c.digest == digest) & (sessions.c.expires_at > time.time())
        return first_of(SessionRow, connection, query.where(is_open))


def end(database: Database, token: str, main_key: str, folder: Path) -> None:
    """End a session. If that cannot be stored, a file in `folder` tells the next start, where the disk allows it."""
    if find(database, token, main_key) is None:
        return
    digest = _seal(token, main_key)
    if database.deferred.put(digest, _SessionEnd(digest)):
        with suppress(OSError):  # An empty file needs no block, so a full disk usually takes it.
            (folder / f"{ENDED}{digest}").touch(mode=0o600)


def store_ends(database: Database, folder: Path) -> None:
    """End the sessions whose end an earlier run could not store."""
    for file in folder.glob(f"{ENDED}*"):
        with database.write() as connection:
            _SessionEnd(file.name.removeprefix(ENDED)).store(connection)
        file.unlink(missing_ok=True)


def _seal(token: str, main_key: str) -> str:
    return hmac.new(token.encode(), main_key.encode(), "sha256").hexdigest()
