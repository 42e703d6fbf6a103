"""Checks the key and the size of a request before any of its body is parsed."""

import hmac

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facelearn.service.api.problems import problem
from facelearn.service.settings import Settings

OPEN_PATHS = ("/healthz", "/readyz", "/docs", "/openapi.json")
FORM_OVERHEAD = 100_000


class Guard:
    def __init__(self, app: ASGIApp, *, key: str, settings: Settings) -> None:
        self._app, self._key, self._settings = app, key.encode(), settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        if scope["path"] not in OPEN_PATHS and (fault := self._key_fault(headers)):
            return await problem(401, fault, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        limit, too_large = self._limit(scope["path"], headers)
        if int(headers.get("content-length", 0)) > limit:
            return await problem(413, too_large)(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)
            return message

        return await self._app(scope, counted, send)

    def _key_fault(self, headers: Headers) -> str | None:
        scheme, _, key = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return "Send the key in the header Authorization: Bearer KEY."
        return None if hmac.compare_digest(key.strip().encode("latin-1"), self._key) else "The key is wrong."

    def _limit(self, path: str, headers: Headers) -> tuple[float, str]:
        settings = self._settings
        if headers.get("content-type", "").lower().startswith("multipart/form-data"):
            if path == "/v1/recognize" and settings.max_photo_mb < settings.max_request_mb:
                return (
                    settings.max_photo_mb * 1e6 + FORM_OVERHEAD,
                    f"The limit for a photo is {settings.max_photo_mb:g} MB.",
                )
            if path in ("/v1/recognize", "/v1/enrollments"):
                return settings.max_request_mb * 1e6, f"The limit for a request is {settings.max_request_mb:g} MB."
        return (
            settings.max_json_mb * 1e6,
            f"The limit for JSON, or any body but an upload, is {settings.max_json_mb:g} MB.",
        )
