"""Every error as a problem document (RFC 9457)."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from sqlalchemy.exc import DataError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from facelearn.pipeline.rejections import Reason, Rejected
from facelearn.service.refusals import Refusal, summarize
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


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(Refusal)
    async def refused(_: Request, error: Refusal) -> Response:
        return problem(error.status, error.detail, None, **error.extra)

    @app.exception_handler(Rejected)
    async def rejected(_: Request, error: Rejected) -> Response:
        return problem(413 if error.reason is Reason.TOO_LARGE else 422, error.detail, reason=error.reason)

    @app.exception_handler(HTTPException)
    async def http_error(request: Request, error: HTTPException) -> Response:
        if error.status_code in (404, 405):
            return problem(error.status_code, f"There is no {request.method} at this path; see /docs.", error.headers)
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return problem(415, "Send the body as JSON, with the header Content-Type: application/json.")
        if (first := error.errors()[0])["type"] == "json_invalid":
            return problem(400, f"The body is not valid JSON: {first['ctx']['error']} at {first['loc'][-1]}.")
        return problem(422, summarize(error.errors()))

    @app.exception_handler(ClientDisconnect)
    async def disconnected(_: Request, error: ClientDisconnect) -> Response:
        return problem(400, "The request was cut off.")

    async def storage_failed(_: Request, error: Exception) -> Response:
        cause = error.strerror if isinstance(error, OSError) else cause_of(error)
        log.error("Storage failed: %s.", cause)
        return problem(503, f"Storage failed: {cause}.")

    for kind in (OSError, *OUTAGES):
        app.add_exception_handler(kind, storage_failed)

    @app.exception_handler(DataError)
    async def unstorable(_: Request, error: DataError) -> Response:
        return problem(422, f"{cause_of(error)}.")

    @app.exception_handler(Exception)
    async def unexpected(_: Request, error: Exception) -> Response:
        return problem(500, "The service met an error of its own, which is in its log.")
