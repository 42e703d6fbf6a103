"""Every error as a problem document (RFC 9457), or as CompreFace words it on its routes."""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from sqlalchemy.exc import DataError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from facelearn.pipeline.rejections import Reason, Rejected
from facelearn.service.api.http.credentials import is_compreface
from facelearn.service.errors import Busy, Refusal, summarize
from facelearn.service.store.database import OUTAGES, cause_of

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause, in words for the user.")


def documented(meanings: Mapping[int, str]) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {status: {"description": meaning, "content": content} for status, meaning in meanings.items()}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None, /, **extra: object) -> Response:
    document = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail, **extra}
    return Response(json.dumps(document), status, headers, MEDIA_TYPE)


def _answer(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None, /, **extra: object
) -> Response:
    if not is_compreface(request):
        return problem(status, detail, headers, **extra)
    document = {"message": detail, "code": extra.get("code", 0)}
    return Response(json.dumps(document), 400 if status == 422 else status, headers, "application/json")


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(Refusal)
    async def refused(request: Request, error: Refusal) -> Response:
        headers = {"Retry-After": "1"} if isinstance(error, Busy) else None
        return _answer(request, error.status, error.detail, headers, **error.extra)

    @app.exception_handler(Rejected)
    async def rejected(request: Request, error: Rejected) -> Response:
        status, boxes = 413 if error.reason is Reason.TOO_LARGE else 422, [asdict(box) for box in error.boxes]
        return _answer(request, status, error.detail, reason=error.reason, boxes=boxes)

    @app.exception_handler(HTTPException)
    async def http_error(request: Request, error: HTTPException) -> Response:
        if error.status_code in (404, 405):
            return _answer(
                request, error.status_code, f"There is no {request.method} at this path; see /docs.", error.headers
            )
        return _answer(request, error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return _answer(request, 415, "Send the body as JSON, with the header Content-Type: application/json.")
        if (first := error.errors()[0])["type"] == "json_invalid":
            return _answer(request, 400, f"The body is not valid JSON: {first['ctx']['error']} at {first['loc'][-1]}.")
        return _answer(request, 422, summarize(error.errors()))

    @app.exception_handler(ClientDisconnect)
    async def disconnected(request: Request, error: ClientDisconnect) -> Response:
        return _answer(request, 400, "The request was cut off.")

    async def storage_failed(request: Request, error: Exception) -> Response:
        cause = error.strerror if isinstance(error, OSError) else cause_of(error)
        log.error("Storage failed: %s.", cause)
        return _answer(request, 503, f"Storage failed: {cause}.")

    for kind in (OSError, *OUTAGES):
        app.add_exception_handler(kind, storage_failed)

    @app.exception_handler(DataError)
    async def unstorable(request: Request, error: DataError) -> Response:
        return _answer(request, 422, f"{cause_of(error)}.")

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        return _answer(request, 500, "The service met an error of its own, which is in its log.")
