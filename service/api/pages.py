"""The page, and the viewer of the API's docs. Both come from this service alone."""

from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from facelearn.service.api.guard import HEADERS

PAGE = Path(__file__).parents[1] / "page"
DOCS_POLICY = HEADERS["Content-Security-Policy"].replace("style-src 'self'", "style-src 'self' 'unsafe-inline'")


def serve_pages(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> FileResponse:
        return FileResponse(PAGE / "docs.html", headers={"Content-Security-Policy": DOCS_POLICY})

    app.mount("/static", StaticFiles(directory=PAGE))
    app.mount("/docs", StaticFiles(directory=str(files("fastapi_offline") / "static")))
