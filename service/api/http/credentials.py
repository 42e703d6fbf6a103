"""Who a request is from."""

import hmac
from dataclasses import dataclass
from typing import Self

from starlette.requests import HTTPConnection

from facelearn.service.store import keys, sessions
from facelearn.service.store.database import Database
from facelearn.service.store.keys import Role
from facelearn.service.store.scopes import EVERY_CAMERA, CameraScope


@dataclass(frozen=True)
class Caller:
    key_id: str | None = None
    """The id of the caller's key, or None for the main key."""
    name: str | None = None
    role: Role = "admin"
    scope: CameraScope = EVERY_CAMERA


@dataclass(frozen=True)
class Credential:
    secret: str
    is_cookie: bool = False

    @classmethod
    def of(cls, request: HTTPConnection) -> Self | None:
        if is_compreface(request):
            return cls(key) if (key := request.headers.get("x-api-key", "").strip()) else None
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return cls(key.strip())
        return cls(token, is_cookie=True) if (token := request.cookies.get(cookie_name(request))) else None

    def caller(self, database: Database, main_key: str) -> Caller | None:
        if self.is_cookie:
            session = sessions.find(database, self.secret, main_key)
            if session is None:
                return None
            return Caller(session.id, session.name, session.role or "admin", CameraScope.of(session.camera_ids))
        if hmac.compare_digest(self.secret.encode(), main_key.encode()):
            return Caller()
        with database.read() as connection:
            key = keys.find(connection, self.secret)
        return None if key is None else Caller(key.id, key.name, key.role, CameraScope.of(key.camera_ids))


def is_compreface(request: HTTPConnection) -> bool:
    return bool(request.scope["path"].startswith("/api/v1/"))


def cookie_name(request: HTTPConnection) -> str:
    """Returns the name of the session's cookie, which includes the port if the request names one.

    A browser shares a host's cookies among its ports, and each port may be another service.
    """
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"facelearn-{port}" if port.isascii() and port.isdigit() else "facelearn"
