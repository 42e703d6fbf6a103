"""Assembles the routes, their guard and their docs."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer

from facelearn.service.api import cameras, enrollments, metrics, operations, people, recognitions, recognize, status
from facelearn.service.api.guard import Guard
from facelearn.service.api.parameters import Queues
from facelearn.service.api.problems import documented, handle_errors
from facelearn.service.crew import Crew

DESCRIPTION = """
Add a camera, enroll people, and ask who was seen.

Send the key as `Authorization: Bearer KEY`. Ids are opaque strings, times are RFC 3339, a list is
`{items, next_cursor}`, and an error is a problem document (RFC 9457) whose `detail` names the cause.
"""
ERRORS = {
    401: "The key is missing or wrong.",
    422: "The request is malformed.",
    503: "The database or Redis is down; `detail` says which.",
}
# The sign-in link holds the key in its fragment, which a browser sends to no server.
SIGN_IN = """<script>
const key = new URLSearchParams(location.hash.slice(1)).get("key");
if (key) {
  history.replaceState(null, "", location.pathname);
  const timer = setInterval(() => ui.preauthorizeApiKey("HTTPBearer", key) && clearInterval(timer), 100);
}
</script></body>"""


def create_app(crew: Crew, key: str) -> FastAPI:
    app = FastAPI(
        title="facelearn",
        version=version("facelearn"),
        description=DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.crew, app.state.queues = crew, Queues()
    app.add_middleware(Guard, key=key, settings=crew.context.settings)
    handle_errors(app)
    documents_the_key = Depends(HTTPBearer(auto_error=False))
    for module in (cameras, enrollments, people, recognitions, recognize, status, operations, metrics):
        app.include_router(module.router, dependencies=[documents_the_key], responses=documented(ERRORS))
    app.include_router(status.open_router)

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        page = get_swagger_ui_html(openapi_url="openapi.json", title="facelearn", swagger_favicon_url="data:,")
        return HTMLResponse(bytes(page.body).decode().replace("</body>", SIGN_IN))

    return app
