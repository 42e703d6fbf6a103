"""Every channel of the bus, and what it carries."""

import time
import zlib
from dataclasses import dataclass, field

from facelearn.pipeline.enrollment.samples import Samples
from facelearn.pipeline.faces import Box
from facelearn.pipeline.rejections import Rejected
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.service.bus.channels import Channel


@dataclass(frozen=True)
class CameraReport:
    """A camera's tracks, complete enough that a match worker needs no earlier message."""

    camera_id: str
    sequence: int
    space: str
    reports: list[TrackReport]
    sent_at: float = field(default_factory=time.time)
    sifted_at: float = 0.0
    """The time of an erasure whose person this message is known not to show."""

    def predates(self, report: TrackReport, forgotten_at: float) -> bool:
        """Whether this track may show somebody who was erased at `forgotten_at`."""
        return max(report.first_seen, self.sifted_at) < forgotten_at


@dataclass(frozen=True)
class RecordingRequest:
    id: str
    space: str
    seconds: float
    expires: float
    """The latest time to start, in seconds since the epoch."""


@dataclass(frozen=True)
class PreviewRequest:
    id: str
    width: int
    expires: float


@dataclass(frozen=True)
class Preview:
    jpeg: bytes
    width: int
    height: int
    track_ids: list[str]
    boxes: list[Box]
    body_track_ids: list[str] = field(default_factory=list)
    """The ids of the tracks whose face does not show."""
    body_boxes: list[Box] = field(default_factory=list)


@dataclass(frozen=True)
class CameraFailure:
    detail: str


FACES = [Channel[CameraReport](f"faces:{n}" if n else "faces", capacity=128, is_reclaimed=True) for n in range(16)]
"""The partitions, which the match workers share out. All of a camera's messages go to one of them."""
GALLERY_CHANGED = Channel[bool]("gallery-changed")
CAMERAS_CHANGED = Channel[bool]("cameras-changed")


def faces_of(camera_id: str) -> Channel[CameraReport]:
    return FACES[zlib.crc32(camera_id.encode()) % len(FACES)]


def surely_named(camera_id: str) -> Channel[list[str]]:
    """The channel for the ids of a camera's tracks that are named beyond doubt.

    The capture worker can spend less on those tracks.
    """
    return Channel(f"named:{camera_id}")


def firmly_decided(camera_id: str) -> Channel[list[str]]:
    """The channel for the ids of a camera's other tracks whose next shot can wait, such as a clear stranger's."""
    return Channel(f"firm:{camera_id}")


def requests(camera_id: str) -> Channel[RecordingRequest | PreviewRequest]:
    return Channel(f"camera:{camera_id}", capacity=256)


def preview_reply(request_id: str) -> Channel[Preview]:
    return Channel(f"picture:{request_id}")


def recording_reply(request_id: str) -> Channel[Samples | Rejected | CameraFailure]:
    return Channel(f"recorded:{request_id}")
