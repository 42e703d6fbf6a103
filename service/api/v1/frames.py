import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import BinaryIO

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from facelearn.pipeline.faces import Box
from facelearn.pipeline.media.photos import read_photo
from facelearn.service.api.http.callers import devices
from facelearn.service.api.http.parameters import TheContext, TheScope, TheWorkshop, read_body, read_form, the_photo
from facelearn.service.api.http.problems import documented
from facelearn.service.api.v1.recognize import FORM, AnsweredFace
from facelearn.service.cameras.photos import log_posted, note_dropped
from facelearn.service.context import Context
from facelearn.service.errors import Busy, Conflict
from facelearn.service.history.documents import Recognition
from facelearn.service.store import cameras
from facelearn.service.store.cameras import CameraRow
from facelearn.service.store.scopes import CameraScope

router = APIRouter(tags=["cameras"])
PATIENCE = 2.0
"""The seconds within which a posted photo must be judged.

A photo that waited longer would bring its alert late, and hold up all the photos that follow.
"""


class LoggedFace(AnsweredFace):
    recognition: Recognition | None = Field(
        description="The visit under which the face was logged. It is null if the face is too poor to log."
    )


class LoggedBody(BaseModel):
    box: Box
    recognition: Recognition | None


class LoggedFaces(BaseModel):
    faces: list[LoggedFace] = Field(description="The faces in the photo, largest first.")
    bodies: list[LoggedBody] = Field(
        [], description="The body of the largest person, if the camera has `bodies` and no face in the photo is usable."
    )


@router.post(
    "/v1/cameras/{id}/frames",
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": FORM}}}},
    responses=documented(
        {
            404: "There is no such camera.",
            409: "The camera is paused, or has a URL.",
            413: "The photo is past a limit.",
            503: "The photo could not be judged within 2 seconds. See `Retry-After`.",
        }
    ),
)
@devices
async def send_frame(
    context: TheContext, scope: TheScope, workshop: TheWorkshop, request: Request, id: str
) -> LoggedFaces:
    """Logs the faces in a photo as visits to a camera that has no URL. The visits get the time at which the photo
    arrived.

    Send the photo as the multipart field `file`, or as the whole body.
    """
    arrived = time.time()
    camera = await run_sync(_camera, context, scope, id)
    async with _photo_in(request, context) as file:
        try:
            return await workshop.examine_within(PATIENCE, id, partial(_log, context, camera, file, arrived), file)
        except Busy:
            await run_sync(note_dropped, context, id)
            raise


@asynccontextmanager
async def _photo_in(request: Request, context: Context) -> AsyncIterator[BinaryIO]:
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        async with read_form(request, context) as form:
            yield the_photo(form)
    else:
        async with read_body(request) as file:
            yield file


def _camera(context: Context, scope: CameraScope, id: str) -> CameraRow:
    with context.database.read() as connection:
        if (camera := cameras.get(connection, scope, id)).location:
            raise Conflict("This camera is watched at its URL. Make one without a url for pictures that are sent.")
    return camera


def _log(context: Context, camera: CameraRow, file: BinaryIO, arrived: float) -> LoggedFaces:
    photo = read_photo(file, context.settings.upload_limits)
    faces, bodies = log_posted(context, camera, photo, arrived)
    return LoggedFaces(
        faces=[LoggedFace.of(answer, recognition=visit and Recognition.of(visit)) for answer, visit, _ in faces],
        bodies=[LoggedBody(box=box, recognition=visit and Recognition.of(visit)) for box, visit in bodies],
    )
