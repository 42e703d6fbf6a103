"""One connection to a camera: how to open it, and what its failures mean."""

import re
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from facelearn.pipeline.cameras.addresses import Address
from facelearn.pipeline.cameras.feeds import (
    TIMEOUT,
    CameraFault,
    Feed,
    NoAccess,
    NoVideoThere,
    fault_of,
)
from facelearn.pipeline.cameras.moving import USUAL_PORTS
from facelearn.pipeline.cameras.tls import authorities, tls_context, tls_fault
from facelearn.pipeline.media.containers import JOINED, open_container, open_sealed
from facelearn.pipeline.media.demuxing import main_video

# Without "file", a playlist that a camera serves cannot make us read this machine's disk.
NETWORK = {"protocol_whitelist": "rtmp,http,https,tcp,tls,crypto", "analyzeduration": "500000", **JOINED}
HLS = {**NETWORK, "http_persistent": "0", "http_multiple": "0"}  # Both need FFmpeg's own connections.
RTSP = {
    **NETWORK,
    "protocol_whitelist": "rtsp,rtsps,rtp,udp,tcp,tls,crypto",
    "allowed_media_types": "video",
    "probesize": "32",  # The session description names the codec, so probing would only delay the first frame.
    "rtsp_transport": "tcp+udp",
    "rtsp_flags": "prefer_tcp",
    "buffer_size": "4000000",  # For UDP, where a key frame comes in one burst.
}
NO_PATH = "The address has no path, such as /stream1, after the host. The camera's manual gives it, or ask over ONVIF."
NO_TLS = "The TLS handshake failed: this port speaks RTSP without TLS. Begin the address with rtsp://."


@contextmanager
def connect(address: Address, *, period: float) -> Iterator[Feed]:
    """Opens a connection to a camera, and gives its feed for a `with` block.

    A failure to open or to read the feed raises CameraFault. Any other error is a fault in facelearn.
    """
    try:
        with ExitStack() as held:
            with _blaming_the_address(address):
                feed = _open(address, period, held)
            yield feed
    except ssl.SSLError as error:
        raise tls_fault(error) from None
    except (av.FFmpegError, OSError) as error:
        raise fault_of(error) from None


def _open(address: Address, period: float, held: ExitStack) -> Feed:
    if not address.is_url:
        container = _open_local(Path(address.location), held)
    elif address.location.startswith("rtsp"):
        container = _open_rtsp(address)
    elif address.location.startswith("http"):
        from facelearn.pipeline.cameras import webcams  # Other cameras are spared httpx's memory.

        try:
            return held.enter_context(webcams.open_webcam(address, period=period))
        except webcams.OtherFormat as other:
            if other.is_playlist and other.url.startswith("https") and not other.is_encrypted:
                fetch = held.enter_context(webcams.fetching(address))
                container = open_container(
                    other.url, format="hls", container_options=HLS, io_open=fetch, timeout=TIMEOUT
                )
            else:
                with _blaming_digest(other.challenges):
                    # The fragment, which is never sent, keeps FFmpeg from judging the format by the URL's ending.
                    container = _open_url(address, NETWORK, "" if other.is_playlist else "#", other.format)
    else:
        container = _open_url(address, NETWORK)
    return _feed(held.enter_context(container))


def _open_local(path: Path, held: ExitStack) -> InputContainer:
    """Opens a local file or device.

    A video is read as `scan` reads it. Anything else, such as a picture or a playlist, is left to FFmpeg.
    """
    if path.is_file():
        with suppress(av.FFmpegError):
            return open_sealed(held.enter_context(path.open("rb")))
    options = {"pattern_type": "none"}  # A picture's name is no pattern.
    return open_container(str(path), format="v4l2" if path.is_char_device() else None, container_options=options)


def _open_rtsp(address: Address) -> InputContainer:
    if address.location.startswith("rtsps") and address.verify_tls:
        _socket(address).close()
    try:
        return _open_url(address, RTSP)
    except av.error.HTTPUnauthorizedError:
        with _blaming_digest(_challenges(address) if address.username else ""):
            raise
    except (av.FFmpegError, OSError) as error:
        if address.location.startswith("rtsps") and _speaks_rtsp(address):  # It may also have waited in silence.
            raise CameraFault(NO_TLS) from None
        if address.location.startswith("rtsps") and not isinstance(error, TimeoutError | av.error.ExitError):
            _socket(address).close()  # It names the cause, if that lies in the handshake.
        raise


def _open_url(address: Address, options: dict[str, str], ending: str = "", format: str | None = None) -> InputContainer:
    tls = {"tls_verify": "1", "ca_file": authorities()} if address.verify_tls else {"tls_verify": "0"}
    started = time.monotonic()
    try:
        return open_container(
            address.with_login + ending, format=format, container_options=options | tls, timeout=TIMEOUT
        )
    except av.error.InvalidDataError:
        if time.monotonic() - started >= TIMEOUT:  # So FFmpeg reports an RTSP server that never answers.
            raise TimeoutError from None
        raise


def _socket(address: Address) -> socket.socket:
    url = urlsplit(address.location)
    plain = socket.create_connection((url.hostname, url.port or USUAL_PORTS[url.scheme]), TIMEOUT)
    if url.scheme != "rtsps":
        return plain
    with plain:
        return tls_context(verify=address.verify_tls).wrap_socket(plain, server_hostname=url.hostname)


def _challenges(address: Address) -> str:
    """Returns an RTSP server's reply to a request with no login, which says what kind of login it wants.

    The server does not count such a request as a wrong attempt.
    """
    with _socket(address) as connection:
        connection.sendall(f"DESCRIBE {address.location} RTSP/1.0\r\nCSeq: 1\r\n\r\n".encode())
        return connection.recv(4096).decode("latin-1")


@contextmanager
def _blaming_the_address(address: Address) -> Iterator[None]:
    """Turns an error into a fault that names the mistake, if the address has the wrong scheme or lacks a path.

    Cameras answer those mistakes with whatever error comes to hand.
    """
    try:
        yield
    except (CameraFault, av.FFmpegError) as error:
        url, fault = urlsplit(address.location), error if isinstance(error, CameraFault) else fault_of(error)
        if not address.is_url or isinstance(fault, NoAccess):
            raise
        if url.scheme == "http" and _speaks_rtsp(address):
            raise CameraFault("This port speaks RTSP. Begin the address with rtsp://, not http://.") from None
        if isinstance(fault, NoVideoThere) and url.path in ("", "/") and not url.query:
            raise CameraFault(NO_PATH) from None
        raise


def _speaks_rtsp(address: Address) -> bool:
    """Whether the address's host and port answer RTSP without TLS."""
    url = urlsplit(address.location)
    with (
        suppress(OSError, UnicodeError),
        socket.create_connection((url.hostname, url.port or USUAL_PORTS[url.scheme]), 1) as connection,
    ):
        connection.sendall(b"OPTIONS * RTSP/1.0\r\nCSeq: 1\r\n\r\n")
        return connection.recv(5) == b"RTSP/"
    return False


@contextmanager
def _blaming_digest(challenges: str) -> Iterator[None]:
    try:
        yield
    except av.error.HTTPUnauthorizedError:
        if re.search(r'algorithm="?SHA', challenges, re.IGNORECASE) is None:
            raise
        raise CameraFault(
            "The camera offers a digest login with SHA-256, and for this kind of stream only MD5 works. "
            "Set its digest algorithm to MD5 alone, and check the username and password."
        ) from None


def _feed(container: InputContainer) -> Feed:
    if (main := main_video(container)) is None:
        raise CameraFault("The camera offers no video that can be decoded.")
    video = main.stream
    decoder, aspect = video.codec_context, video.sample_aspect_ratio
    is_recording = container.duration is not None or (container.size or 0) > 0
    return Feed(
        decoder,
        (packet if packet.stream is video and packet.size else None for packet in main.packets),
        pixel_aspect=aspect if aspect != decoder.sample_aspect_ratio else None,
        rate=float(main.rate) if is_recording or container.format.name == "hls" else None,
        repeats=is_recording or container.format.name.endswith(("image2", "_pipe")),
        clock=main.clock,
    )
