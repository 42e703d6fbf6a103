"""A recording of any length, frame by frame."""

import io
import queue
import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from typing import Any, BinaryIO, Self, TypeVar

import av

from facelearn.pipeline.media.containers import open_sealed
from facelearn.pipeline.media.demuxing import main_video
from facelearn.pipeline.media.endings import lacks_bytes
from facelearn.pipeline.media.timing import timed, without_gaps
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.rejections import Reason, Rejected

T = TypeVar("T")
AHEAD = 8
"""Frames that may wait for whoever reads them."""
LEAST_PART = 20_000
"""Bytes. Fewer after the last frame are padding."""
UNKNOWN = "This is not a photo or a clip in a known format, or it is cut off."


class Video:
    """It is read once: by `frames` or by `lengths`."""

    def __init__(self, file: BinaryIO, *, threads: int | None, longest_side: int = UploadLimits.clip_side) -> None:
        """Without `threads`, only one frame is decoded at a time. `longest_side` bounds the memory for opening."""
        max_pixels = str(min(2 * longest_side**2, 2**31 - 1))
        with ExitStack() as held:
            try:
                self._container = held.enter_context(open_sealed(file, max_pixels=max_pixels))
                main = main_video(self._container)
            except (av.FFmpegError, OSError):
                raise Rejected(Reason.UNREADABLE, UNKNOWN) from None
            if main is None:
                raise Rejected(Reason.UNREADABLE, "The file holds no video that can be decoded.")
            held.pop_all()
        self._file, self._main, self._stream = file, main, main.stream
        if threads:
            self._stream.codec_context.thread_type, self._stream.codec_context.thread_count = "AUTO", threads
        self._packets_read = self._damaged = self._bytes_read = 0
        self._error: str | None = None
        self.rate = main.rate
        self.size = self._stream.codec_context.width, self._stream.codec_context.height
        self.fault: str | None = None
        """Once it has been read, why some frames may be missing."""

    @property
    def pixel_aspect(self) -> Fraction | None:
        return self._stream.sample_aspect_ratio or self._stream.codec_context.sample_aspect_ratio

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """With seconds from the first."""
        time = None
        for time, _, frame in self._timed(self._decoded()):
            yield time, frame
        if time is None:
            raise Rejected(Reason.UNREADABLE, "The file holds no frame that can be decoded.")

    def lengths(self) -> Iterator[float]:
        """The seconds of footage up to the end of each frame. It decodes nothing."""
        stamped = ((_stamp_of(packet), None) for packet in self._packets() if packet.size)
        return (footage + 1 / float(self.rate) for _, footage, _ in self._timed(stamped))

    def _timed(self, stamped: Iterator[tuple[float | None, T]]) -> Iterator[tuple[float, float, T]]:
        """Each with its time, and the footage before it. At the end it notes any fault."""
        time = footage = 0.0
        for footage, (time, frame) in without_gaps((each[0], each) for each in timed(stamped, self._main.clock)):
            yield time, footage, frame
        promised = self._promised()
        missing = promised - time - 1 / float(self.rate)
        if missing > 0.1 * (footage + missing) + 0.2 and self._has_lost_its_end():
            self.fault = f"The video is cut off after {time:.1f} of its {promised:.1f} seconds."
        elif self._error:
            self.fault = f"The video is damaged after {time:.1f} seconds: {self._error}."
        elif self._goes_on_in_another_stream():
            self.fault = f"Only its first {time:.1f} seconds can be read. Try the files that were joined one by one."
        elif self._damaged:
            self.fault = f"{self._damaged} of its frames are damaged or cut off."

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        try:
            for packet in self._main.packets:
                self._bytes_read = max(self._bytes_read, (packet.pos or 0) + packet.size)
                if packet.stream is self._stream:
                    self._packets_read += packet.size > 0
                    yield packet
        except av.FFmpegError as error:
            self._error = error.strerror

    def _decoded(self) -> Iterator[tuple[float | None, av.VideoFrame]]:
        for packet in self._packets():
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                self._damaged += 1
            else:
                yield from ((None if frame.pts is None else frame.time, frame) for frame in frames)

    def _promised(self) -> float:
        """The seconds that the header gives."""
        if ticks := max(self._stream.duration or 0, self._stream.frames):  # In AVI a frame is a tick.
            return float(ticks * (self._stream.time_base or 0))
        duration = self._container.duration or 0
        if self._container.format.name.startswith("matroska"):  # It gives its end, and need not start at zero.
            duration -= max(self._container.start_time or 0, 0)
        return duration / av.time_base

    def _has_lost_its_end(self) -> bool:
        if (format := self._container.format.name).startswith("mov"):  # Its header lists the frames.
            return self._packets_read != self._stream.frames
        return lacks_bytes(self._file, format)

    def _goes_on_in_another_stream(self) -> bool:
        """FFmpeg does not follow an MPEG-TS file whose next part numbers its program differently."""
        if self._container.format.name != "mpegts":
            return False
        size = self._file.seek(0, io.SEEK_END)
        return size - self._bytes_read > max(size / 5, LEAST_PART)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()


def _stamp_of(packet: "av.Packet[Any]") -> float | None:
    """When it is decoded, if that is known: packets come in that order, and not in the one in which they are shown."""
    ticks = packet.pts if packet.dts is None else packet.dts
    return None if ticks is None or packet.time_base is None else float(ticks * packet.time_base)


def ahead(items: Iterator[T]) -> Generator[T, None, None]:
    """The same items, which another thread makes meanwhile. Closing it ends that thread."""
    made: queue.Queue[tuple[T] | BaseException | None] = queue.Queue(AHEAD)
    closed = threading.Event()

    def make() -> None:
        try:
            for item in items:
                made.put((item,))
                if closed.is_set():
                    return
            made.put(None)
        except BaseException as error:
            made.put(error)

    (maker := threading.Thread(target=make, name="decoder", daemon=True)).start()
    try:
        while (taken := made.get()) is not None:
            if isinstance(taken, BaseException):
                raise taken
            yield taken[0]
    finally:
        closed.set()
        while maker.is_alive():
            with suppress(queue.Empty):
                made.get(timeout=0.01)
