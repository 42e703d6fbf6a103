"""Reads cameras that serve MJPEG or single photos over HTTP.

FFmpeg is not used for these. It takes a photo's URL for a numbered sequence of files, knows only MD5 digests, and wants
a boundary before the first picture.
"""

import io
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, tee
from typing import Any, BinaryIO, cast

import av
import httpx

from facelearn.pipeline.cameras.addresses import Address
from facelearn.pipeline.cameras.feeds import (
    NOT_FOUND,
    NOT_VIDEO,
    REFUSED_LOGIN,
    TIMED_OUT,
    TIMEOUT,
    CameraFault,
    Feed,
    NoAccess,
    NoVideoThere,
    fault_of,
)
from facelearn.pipeline.cameras.jpegs import LARGEST, split_jpegs
from facelearn.pipeline.cameras.tls import tls_context, tls_fault
from facelearn.pipeline.media.mjpeg import START, is_mjpeg

DECODERS = {START: "mjpeg", b"\x89PNG": "png", b"BM": "bmp", b"II*\0": "tiff", b"MM\0*": "tiff"}
HEAD = 512
"""How many of a reply's first bytes are read to tell what it is. There is room for the headers of a first part."""
MOST_REDIRECTS = 5


class OtherFormat(Exception):
    """The camera answers, but with something for FFmpeg, such as HLS or MPEG-TS."""

    def __init__(self, *, head: bytes = b"", url: str = "", challenges: str = "", format: str | None = None) -> None:
        """Notes what FFmpeg needs to open the stream.

        `url` is where any redirects ended. `format` is given where FFmpeg would guess it wrong.
        """
        self.url, self.challenges, self.format = url, challenges, format
        self.is_playlist, self.is_encrypted = b"#EXTM3U" in head, b"#EXT-X-KEY" in head


@contextmanager
def open_webcam(address: Address, *, period: float) -> Iterator[Feed]:
    """Opens a camera over HTTP, and gives its feed. Raises OtherFormat if the stream is one for FFmpeg.

    A camera that serves a single photo is asked again every `period` seconds.
    """
    with _client(address) as client, _explained():
        camera = _Webcam(client, address)
        with closing(camera.get()) as reply:
            head, chunks = _peek(reply)
            if _is_file(reply):
                chunks, is_recording = _sniffed(chunks)
                if is_recording:
                    raise OtherFormat(challenges=camera.challenges, format="mjpeg")
            codec = (
                "webp" if head[8:12] == b"WEBP" else next((c for m, c in DECODERS.items() if head.startswith(m)), "")
            )
            if _is_multipart(reply, head):
                codec, pictures = "mjpeg", split_jpegs(chunks)
            elif codec:
                pictures = camera.snapshots(chunks, codec, period)
            elif head.lstrip().startswith((b"<", b"{")) and b"<MPD" not in head:
                raise NoVideoThere(NOT_VIDEO)
            else:
                raise OtherFormat(head=head, url=str(reply.url), challenges=camera.challenges)
            yield Feed(cast(av.VideoCodecContext, av.CodecContext.create(codec, "r")), map(_packet, pictures))


@contextmanager
def fetching(address: Address) -> Iterator[Callable[[str, int, dict[str, str]], BinaryIO]]:
    """Gives a function that fetches the parts of an HLS stream, to be passed to PyAV as `io_open`.

    Left to itself, FFmpeg opens each segment without the playlist's TLS settings.
    """
    with _client(address) as client:
        camera = _Webcam(client, address)

        def fetch(url: str, _flags: int, options: dict[str, str]) -> BinaryIO:
            with _explained(), closing(camera.get(url)) as reply:
                content = next(_whole(reply.iter_bytes()))
            return io.BytesIO(content[int(options.get("offset", 0)) : int(options.get("end_offset", len(content)))])

        yield fetch


def _client(address: Address) -> httpx.Client:
    # A proxy in the environment is for the internet, and cameras are not there.
    return httpx.Client(verify=tls_context(verify=address.verify_tls), timeout=TIMEOUT, trust_env=False)


class _Webcam:
    def __init__(self, client: httpx.Client, address: Address) -> None:
        self._client, self._address = client, address
        self._login: httpx.Auth | None = None
        self.challenges = ""

    def get(self, location: str | None = None) -> httpx.Response:
        """Requests a location, by default the camera's own, and returns the successful reply.

        It follows redirects itself, since a digest signs the path. The login is sent only to the camera's own host.
        """
        url, home = httpx.URL(location or self._address.location), httpx.URL(self._address.location)
        for _ in range(MOST_REDIRECTS + 1):
            reply = self._send(url, with_login=url.host == home.host)
            if reply.is_success:
                return reply
            reply.close()
            if reply.next_request is None:
                raise _fault_of_status(reply.status_code)
            url = reply.next_request.url
        raise CameraFault(f"The camera redirects more than {MOST_REDIRECTS} times.")

    def snapshots(self, first: Iterator[bytes], codec: str, period: float) -> Iterator[bytes]:
        split, asked_at = split_jpegs if codec == "mjpeg" else _whole, time.monotonic()
        yield from split(first)
        while True:
            time.sleep(max(asked_at + period - time.monotonic(), 0))
            asked_at = time.monotonic()
            with closing(self.get()) as reply:
                pictures = split(reply.iter_bytes())
                if (picture := next(pictures, None)) is None:
                    raise NoVideoThere(NOT_VIDEO)
                yield from chain([picture], pictures)

    def _send(self, url: httpx.URL, *, with_login: bool) -> httpx.Response:
        request, login = self._client.build_request("GET", url), self._login if with_login else None
        try:
            reply = self._client.send(request, stream=True, auth=login)
        except (KeyError, NotImplementedError):  # So httpx says that it cannot make this digest.
            raise CameraFault("The camera asks for a kind of digest login other than MD5 or SHA-256.") from None
        username, password = self._address.username or "", self._address.password or ""
        if reply.status_code != 401 or login or not with_login or not (username or password):
            return reply
        reply.close()
        self.challenges = reply.headers.get("www-authenticate", "")
        self._login = (httpx.DigestAuth if "digest " in self.challenges.lower() else httpx.BasicAuth)(
            username, password
        )
        return self._send(url, with_login=True)


def _peek(reply: httpx.Response) -> tuple[bytes, Iterator[bytes]]:
    head, chunks = b"", reply.iter_bytes()
    while len(head) < HEAD and START not in head and (chunk := next(chunks, None)) is not None:
        head += chunk
    return head[:HEAD], chain([head], chunks)


def _is_file(reply: httpx.Response) -> bool:
    """Whether the reply has an end. A multipart one has none, though some cameras make up a length for it."""
    return "content-length" in reply.headers and not _says_multipart(reply)


def _sniffed(chunks: Iterator[bytes]) -> tuple[Iterator[bytes], bool]:
    """Tells whether the chunks are raw MJPEG without using them up. Returns the same chunks, and the answer."""
    chunks, copy = tee(chunks)
    return chunks, is_mjpeg(copy)  # The copy ends here, and so holds on to no later chunk.


def _says_multipart(reply: httpx.Response) -> bool:
    return str(reply.headers.get("content-type", "")).lower().startswith("multipart/")


def _is_multipart(reply: httpx.Response, head: bytes) -> bool:
    return _says_multipart(reply) or head.lstrip().lower().startswith((b"--", b"content-"))


def _whole(chunks: Iterator[bytes]) -> Iterator[bytes]:
    picture = io.BytesIO()
    for chunk in chunks:
        picture.write(chunk)
        if picture.tell() > LARGEST:
            raise CameraFault(f"What the camera sent has more than {LARGEST // 10**6} MB.")
    yield picture.getvalue()


def _packet(picture: bytes) -> "av.Packet[Any]":
    packet: av.Packet[Any] = av.Packet(len(picture))  # Made by size, it has the padding that decoders read into.
    packet.update(picture)
    packet.is_keyframe = True
    return packet


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except httpx.TimeoutException:
        raise NoAccess(TIMED_OUT) from None
    except httpx.RemoteProtocolError as error:
        if str(error).startswith("illegal"):  # A status line or header that FFmpeg may still put up with.
            raise OtherFormat from None
        raise CameraFault("The stream ended.") from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        cause: BaseException | None = error
        while cause is not None and not isinstance(cause, OSError):
            cause = cause.__cause__ or cause.__context__
        if cause is None:
            raise CameraFault(f"The camera could not be reached or read: {type(error).__name__}.") from None
        raise (tls_fault(cause) if isinstance(cause, ssl.SSLError) else fault_of(cause)) from None


def _fault_of_status(status: int) -> CameraFault:
    if status in (401, 403):
        return NoAccess(REFUSED_LOGIN)
    kind = NoVideoThere if 400 <= status < 500 else CameraFault
    return kind(NOT_FOUND if status == 404 else f"The camera answered with HTTP {status}.")
