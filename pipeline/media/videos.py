"""Reads a recording of any length, frame by frame."""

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
"""The most decoded frames that may wait for whoever reads them."""
LEAST_PART = 20_000
"""The fewest bytes after the last frame that count as another part of the video. Fewer are padding."""
UNKNOWN = "This is not a photo or a clip in a known format, or it is cut off."


class Video:
    """An open video file. It can be read only once, either by `frames` or by `lengths`."""

    def __init__(self, file: BinaryIO, *, threads: int | None, longest_side: int = UploadLimits.clip_side) -> None:
        """Open the file. Raises Rejected if it holds no video that can be read.

        Without `threads`, only one frame is decoded at a time. `longest_side` bounds the memory that opening takes.
        """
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
        """Why some frames may be missing. It is set once the video has been read."""

    @property
    def pixel_aspect(self) -> Fraction | None:
        return self._stream.sample_aspect_ratio or self._stream.codec_context.sample_aspect_ratio

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Yield each decoded frame with its time in seconds from the first frame."""
        time = None
        for time, _, frame in self._timed(self._decoded()):
            yield time, frame
        if time is None:
            raise Rejected(Reason.UNREADABLE, "The file holds no frame that can be decoded.")

    def lengths(self) -> Iterator[float]:
        """Yield the seconds of footage up to the end of each frame, without decoding anything."""
        stamped = ((_stamp_of(packet), None) for packet in self._packets() if packet.size)
        return (footage + 1 / float(self.rate) for _, footage, _ in self._timed(stamped))

    def _timed(self, stamped: Iterator[tuple[float | None, T]]) -> Iterator[tuple[float, float, T]]:
        """Yield each frame with its time and the seconds of footage before it. At the end, set `fault` if need be."""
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
        """The video's length in seconds, according to its header."""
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
        """Whether much of an MPEG-TS file was left unread.

        FFmpeg does not follow such a file into a next part that numbers its program differently.
        """
        if self._container.format.name != "mpegts":
            return False
        size = self._file.seek(0, io.SEEK_END)
        return size - self._bytes_read > max(size / 5, LEAST_PART)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()


def _stamp_of(packet: "av.Packet[Any]") -> float | None:
    """A packet's stamp in seconds: the time at which it is decoded if that is known, or else when it is shown.

    Packets come in the order in which they are decoded, and not in the order in which they are shown.
    """
    ticks = packet.pts if packet.dts is None else packet.dts
    return None if ticks is None or packet.time_base is None else float(ticks * packet.time_base)


def ahead(items: Iterator[T]) -> Generator[T, None, None]:
    """Yield the same items, while another thread makes them ahead of time. Closing the generator ends that thread."""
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
