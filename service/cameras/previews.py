"""A camera's picture now, from the capture worker that holds it."""

import time

from facelearn.pipeline.faces import Box
from facelearn.service.bus.messages import Preview, PreviewRequest, preview_reply, requests
from facelearn.service.context import Context
from facelearn.service.errors import Conflict, Unavailable
from facelearn.service.ids import new_id
from facelearn.service.store import cameras, recognitions
from facelearn.service.store.recognitions import RecognitionRow
from facelearn.service.store.scopes import CameraScope

PATIENCE = 3.0


Outlined = list[tuple[Box, RecognitionRow | None]]


def preview(context: Context, scope: CameraScope, camera_id: str, width: int) -> tuple[Preview, Outlined, Outlined]:
    """Returns a camera's newest picture, its faces, and the bodies of the people whose face does not show.

    Each face and body comes with its visit, if it has one yet.
    """
    with context.database.read() as connection:
        health = cameras.health(camera := cameras.get(connection, scope, camera_id))
    if not camera.location:
        raise Conflict("This camera has no stream: its pictures are sent to the service.")
    if health.status != "online":
        raise Conflict(f"The camera is {health.status}. {health.error or ''}".strip())
    request = PreviewRequest(new_id(), width, time.time() + PATIENCE)
    context.bus.put(requests(camera_id), request)
    if (picture := context.bus.take(preview_reply(request.id), PATIENCE + 1)) is None:
        raise Unavailable("The camera's capture worker did not answer.")
    with context.database.read() as connection:
        faces = [recognitions.of_track(connection, id) for id in picture.track_ids]
        bodies = [recognitions.of_track(connection, id) for id in picture.body_track_ids]
    return picture, list(zip(picture.boxes, faces, strict=True)), list(zip(picture.body_boxes, bodies, strict=True))
