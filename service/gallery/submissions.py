"""The three places that an enrollment's samples can come from."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

from facelearn.pipeline.enrollment.samples import Samples, from_file
from facelearn.pipeline.faces import Box
from facelearn.pipeline.rejections import Reason, Rejected
from facelearn.pipeline.shots.shots import Shot
from facelearn.service.bus.messages import CameraFailure, RecordingRequest, recording_reply, requests
from facelearn.service.context import Context
from facelearn.service.errors import Conflict, Refusal, Unavailable
from facelearn.service.ids import new_id
from facelearn.service.store import cameras, leases, recognitions
from facelearn.service.store.samples import Origin
from facelearn.service.store.scopes import EVERY_CAMERA

CONNECT_SECONDS = 25
"""How long to wait for a first frame. It allows for a camera that was only just added and sends few key frames."""


@dataclass(frozen=True)
class Submission:
    source: str
    """A file's name, or the id of a camera or a recognition."""
    origin: Origin
    outcome: Samples | Rejected

    @property
    def title(self) -> str:
        """What to call the source in a sentence for the user, in which an id would mean nothing."""
        return {"camera": "this recording", "recognition": "this visit"}.get(self.origin, self.source)


def from_upload(
    context: Context,
    name: str,
    file: BinaryIO,
    box: Box | None,
    largest: bool,
    aspect: str | None,
    between_frames: Callable[[], None],
) -> Submission:
    try:
        found = from_file(
            file,
            context.front_end,
            context.settings.upload_limits,
            min_face=context.settings.min_face,
            box=box,
            largest=largest,
            aspect=aspect,
            between_frames=between_frames,
        )
    except Rejected as rejected:
        # The traceback would keep the decoded pixels alive until the request ends.
        return Submission(name, "photo", Rejected(rejected.reason, rejected.detail, rejected.boxes))
    return Submission(name, "photo" if found.is_photo else "clip", found)


def from_camera(context: Context, camera_id: str, seconds: float) -> Submission:
    if seconds > context.settings.max_clip_seconds:
        raise Refusal(f"The limit for a recording is {context.settings.max_clip_seconds:g} seconds.")
    with context.database.read() as connection:
        if not (camera := cameras.get(connection, EVERY_CAMERA, camera_id)).is_streamed:
            raise Conflict("This camera has no stream to record." if camera.enabled else "The camera is paused.")
        if not leases.living(connection, "capture"):
            raise Unavailable("No capture worker is watching this camera.")
    request = RecordingRequest(new_id(), context.front_end.space.id, seconds, time.time() + CONNECT_SECONDS)
    context.bus.put(requests(camera_id), request)
    reply = context.bus.take(recording_reply(request.id), CONNECT_SECONDS + seconds + 5)
    if reply is None:
        raise Unavailable("The camera's capture worker did not answer.")
    if isinstance(reply, CameraFailure):
        raise Conflict(reply.detail)
    return Submission(camera_id, "camera", reply)


def from_recognition(context: Context, id: str) -> Submission:
    with context.database.read() as connection:
        crops = recognitions.face_crops(connection, EVERY_CAMERA, id)
    shots = [Shot(crop, *reading) for crop, _ in crops if (reading := crop.read(context.front_end))]
    unusable = Rejected(Reason.NO_FACE, "This front end finds no face in the crops of that recognition.")
    return Submission(id, "recognition", Samples(shots) if shots else unusable)
