"""Assembles the routes, their guard and their docs."""

import threading
from functools import cache
from importlib.metadata import version
from typing import Protocol

from fastapi import APIRouter, Depends, FastAPI
from fastapi.routing import iter_route_contexts
from fastapi.security import HTTPBearer
from starlette.routing import BaseRoute

from facelearn.service.api.compreface import examples, matching, subjects
from facelearn.service.api.http.callers import anybody
from facelearn.service.api.http.guard import Guard
from facelearn.service.api.http.pages import serve_pages
from facelearn.service.api.http.problems import documented, handle_errors
from facelearn.service.api.http.redirects import RelativeRedirects
from facelearn.service.api.http.workshop import Workshop
from facelearn.service.api.v1 import (
    attendance,
    audit,
    cameras,
    corrections,
    enrollments,
    erased_ids,
    events,
    findings,
    frames,
    groups,
    keys,
    merges,
    metrics,
    model,
    onvif,
    people,
    presence,
    previews,
    recognitions,
    recognize,
    samples,
    search,
    sessions,
    status,
    strangers,
    webhooks,
)
from facelearn.service.context import Context

DESCRIPTION = """
Add a camera, enroll people, and ask who was seen.

Send the key as `Authorization: Bearer KEY`. Ids are opaque strings, times are RFC 3339, a list is
`{items, next_cursor}`, and an error is a problem document (RFC 9457) whose `detail` names the cause.

The routes under `/api/v1/` follow CompreFace instead: the key goes in `x-api-key`, and an error is `{message, code}`.
"""
ERRORS = {
    401: "The key is missing or wrong.",
    403: "The key's role, or its `camera_ids`, do not allow this.",
    422: "The request is malformed.",
    429: "Too many wrong keys.",
    503: "The database or Redis is down; `detail` says which.",
}
ROUTES = (
    cameras,
    previews,
    frames,
    onvif,
    enrollments,
    people,
    groups,
    erased_ids,
    merges,
    samples,
    findings,
    search,
    recognitions,
    strangers,
    presence,
    attendance,
    corrections,
    recognize,
    events,
    webhooks,
    sessions,
    keys,
    audit,
    status,
    model,
    metrics,
)


class Running(Protocol):
    """The process that the API is a part of."""

    context: Context
    stopping: threading.Event
    outage: str | None


def create_app(supervisor: Running, key: str) -> FastAPI:
    app = FastAPI(
        title="facelearn",
        version=version("facelearn"),
        description=DESCRIPTION,
        servers=[{"url": "."}],  # Beside the document, which may be under a proxy's sub-path.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    (schema,) = iter_route_contexts(app.routes)  # The one route that FastAPI adds itself.
    anybody(schema.endpoint)
    app.state.supervisor, app.state.key = supervisor, key
    app.state.workshop = Workshop(supervisor.context.settings.upload_limits, supervisor.stopping)
    app.add_middleware(RelativeRedirects)
    app.add_middleware(Guard, key=key, settings=supervisor.context.settings, database=supervisor.context.database)
    handle_errors(app)
    app.routes.extend(_routes())
    serve_pages(app)
    return app


@cache
def _routes() -> list[BaseRoute]:
    """Builds the API's routes, once in a process.

    All apps of the process share them, since FastAPI would take a third of a second to prepare them for each app.
    """
    router = APIRouter(generate_unique_id_function=lambda route: route.name)
    documents_the_key = Depends(HTTPBearer(auto_error=False))
    for module in ROUTES:
        router.include_router(module.router, dependencies=[documents_the_key], responses=documented(ERRORS))
    for module in (matching, examples, subjects):
        router.include_router(module.router)
    router.include_router(model.open_router)
    return router.routes
