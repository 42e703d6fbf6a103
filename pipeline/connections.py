"""One connection to a camera through FFmpeg: how to open it, and what its failures mean."""

import errno
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from facelearn.pipeline.addresses import Address

TIMEOUT = 5.0
# Without "file", a playlist that a camera serves cannot make us read this machine's disk.
NETWORK = {"protocol_whitelist": "rtsp,rtsps,rtp,rtmp,http,https,tcp,tls,crypto", "analyzeduration": "500000"}
# The session description names the codec, so probing would only delay the first frame.
RTSP = {**NETWORK, "rtsp_transport": "tcp", "allowed_media_types": "video", "probesize": "32"}


def connect(address: Address) -> InputContainer:
    options = RTSP if address.location.startswith("rtsp") else NETWORK if address.is_url else {}
    is_device, started = not address.is_url and Path(address.location).is_char_device(), time.monotonic()
    try:
        return av.open(
            address.with_login,
            "r",
            format="v4l2" if is_device else None,
            container_options=dict(options),
            timeout=TIMEOUT,
            metadata_errors="replace",
        )
    except av.error.InvalidDataError:
        if time.monotonic() - started >= TIMEOUT:  # So FFmpeg reports an RTSP server that never answers.
            raise TimeoutError from None
        raise


def is_picture(container: InputContainer) -> bool:
    return container.format.name.endswith(("image2", "_pipe"))


def packets(container: InputContainer) -> Iterator["av.Packet[Any]"]:
    try:
        yield from container.demux()
    except OSError as error:
        # A picture that is sent without a length ends by hanging up.
        if error.errno != errno.EIO or not is_picture(container):
            raise


def explain(error: Exception) -> str:
    """Never `str(error)`: FFmpeg's holds the whole URL, password included."""
    match error:
        case av.error.HTTPUnauthorizedError() | av.error.HTTPForbiddenError():
            return "The camera refused the login (unauthorized): check the username and password."
        case av.error.HTTPNotFoundError():
            return "The camera has no stream at this path (not found)."
        case ConnectionRefusedError():
            return "Connection refused: nothing listens at this host and port."
        case av.error.ExitError() | TimeoutError():
            return f"Timed out: the camera sent nothing for {TIMEOUT:g} seconds."
        case av.error.InvalidDataError():
            return "What the camera sent is not a video stream."
        case av.FFmpegError() | OSError():
            return f"The camera could not be reached or read: {error.strerror}."
    return f"The camera could not be read: {type(error).__name__}."
