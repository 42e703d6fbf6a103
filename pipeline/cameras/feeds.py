"""What a connection to a camera gives, whatever its protocol."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av

from facelearn.pipeline.media.timing import Clock

TIMEOUT = 5.0
TIMED_OUT = f"Timed out: the camera sent nothing for {TIMEOUT:g} seconds."
REFUSED_LOGIN = "The camera refused the login (unauthorized): check the username and password."
NOT_FOUND = "The camera has no stream at this path (not found)."
NOT_VIDEO = "What the camera sent is not a video stream."


class CameraFault(Exception):
    """The camera or the network is at fault. The message is for the user, and never quotes the address."""


class NoAccess(CameraFault):
    """The camera did not answer, or refused the login. That says nothing of the rest of its address."""


class NoVideoThere(CameraFault):
    """The camera answered, and has no video at this address."""


@dataclass(frozen=True)
class Feed:
    decoder: av.VideoCodecContext
    packets: Iterator["av.Packet[Any] | None"]
    """The packets as they come.

    None stands for any packet that is not video, so that sound alone cannot hide a stalled picture.
    """
    pixel_aspect: Fraction | None = None
    """The shape of a pixel, if the container overrules the video's. The video may change its own at any key frame."""
    rate: float | None = None
    """The frames a second at which to play a feed that would otherwise come faster than it plays."""
    repeats: bool = False
    """Whether the feed is a recording or a picture, so that its end is no fault."""
    clock: Clock | None = None
    """The clock of the frames' stamps. It is None where frames have no stamps, and come as they are taken."""


def fault_of(error: av.FFmpegError | OSError) -> CameraFault:
    """Turns an error of FFmpeg or of the system into a fault in words for the user.

    It never uses `str(error)`, because FFmpeg's message holds the whole URL, password included.
    """
    match error:
        case av.error.HTTPUnauthorizedError() | av.error.HTTPForbiddenError():
            return NoAccess(REFUSED_LOGIN)
        case av.error.HTTPNotFoundError():
            return NoVideoThere(NOT_FOUND)
        case ConnectionRefusedError():
            return NoAccess("Connection refused: nothing listens at this host and port.")
        case av.error.ExitError() | TimeoutError():
            return NoAccess(TIMED_OUT)
        case av.error.InvalidDataError():
            return NoVideoThere(NOT_VIDEO)
    kind = NoVideoThere if isinstance(error, av.error.HTTPBadRequestError) else CameraFault
    return kind(f"The camera could not be reached or read: {error.strerror or type(error).__name__}.")
