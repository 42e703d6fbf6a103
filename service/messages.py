"""Every channel of the bus, and what it carries."""

import time
from dataclasses import dataclass, field

from facelearn.pipeline.rejections import Rejected
from facelearn.pipeline.samples import Samples
from facelearn.pipeline.watcher import Sighting
from facelearn.service.bus import Channel


@dataclass(frozen=True)
class Faces:
    """A camera's tracks, complete enough that a match worker needs no earlier message."""

    camera_id: str
    sequence: int
    space: str
    sightings: list[Sighting]
    sent_at: float = field(default_factory=time.time)


@dataclass(frozen=True)
class RecordingRequest:
    id: str
    space: str
    seconds: float
    expires: float
    """The latest time to start, in seconds since the epoch."""


@dataclass(frozen=True)
class CameraFailure:
    detail: str


FACES = Channel[Faces]("faces", capacity=256, is_reclaimed=True)
GALLERY_CHANGED = Channel[bool]("gallery-changed")
CAMERAS_CHANGED = Channel[bool]("cameras-changed")


def recording_requests(camera_id: str) -> Channel[RecordingRequest]:
    return Channel(f"record:{camera_id}", capacity=64)


def recording_reply(request_id: str) -> Channel[Samples | Rejected | CameraFailure]:
    return Channel(f"recorded:{request_id}")
