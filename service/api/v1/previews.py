from base64 import b64encode
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from facelearn.pipeline.faces import Box
from facelearn.service.api.http.callers import all_keys
from facelearn.service.api.http.parameters import TheContext, TheScope, TheWorkshop
from facelearn.service.api.http.problems import documented
from facelearn.service.cameras.previews import preview
from facelearn.service.history.documents import Recognition

router = APIRouter(tags=["cameras"])


class LiveFace(BaseModel):
    box: Box
    recognition: Recognition | None = Field(
        description="The visit that this belongs to. It is null until there is enough evidence to give a name, or to "
        "say unknown."
    )


class CameraPreview(BaseModel):
    image: str = Field(description="The picture, as a JPEG in base64.")
    width: int
    height: int
    faces: list[LiveFace] = Field(description="The faces in view. Their boxes are in the pixels of this image.")
    bodies: list[LiveFace] = Field(
        [], description="The people in view whose face does not show, if the camera has `bodies`."
    )


@router.get(
    "/v1/cameras/{id}/preview",
    responses=documented({404: "There is no such camera.", 409: "The camera is not online, or has no stream."}),
)
@all_keys
async def get_preview(
    context: TheContext,
    scope: TheScope,
    workshop: TheWorkshop,
    id: str,
    width: Annotated[
        int, Query(ge=64, le=3840, description="The greatest width that the picture may have, in pixels.")
    ] = 960,
) -> CameraPreview:
    """Returns the camera's newest picture, with the faces in it. A preview is made only when you ask for it, so ask
    again for the next one.
    """
    picture, faces, bodies = await run_sync(preview, context, scope, id, width, limiter=workshop.waiting)
    return CameraPreview(
        image=b64encode(picture.jpeg).decode(),
        width=picture.width,
        height=picture.height,
        faces=[LiveFace(box=box, recognition=visit and Recognition.of(visit)) for box, visit in faces],
        bodies=[LiveFace(box=box, recognition=visit and Recognition.of(visit)) for box, visit in bodies],
    )
