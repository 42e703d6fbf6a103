"""A recording of any length, frame by frame."""

import queue
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import BinaryIO, Self, TypeVar

import av

from facelearn.pipeline.media.clips import open_clip
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.rejections import Reason, Rejected

T = TypeVar("T")
AHEAD = 8
"""Frames that may wait for whoever reads them."""
LONGEST_GAP = 3600.0


class Video:
    def __init__(self, file: BinaryIO, *, threads: int) -> None:
        self._container = open_clip(file, UploadLimits())
        self._stream = self._container.streams.video[0]
        self._stream.thread_type, self._stream.codec_context.thread_count = "AUTO", threads
        self.rate = self._stream.guessed_rate or self._stream.average_rate or Fraction(25)
        self.fault: str | None = None
        """Once the frames have ended, why some may be missing."""

    @property
    def pixel_aspect(self) -> Fraction | None:
        return self._stream.sample_aspect_ratio or self._stream.codec_context.sample_aspect_ratio

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """With seconds from the first, which only rise: recorders restart their clocks, and some stamp no time."""
        time, stamp, step, damaged = None, None, 1 / float(self.rate), 0
        try:
            for packet in self._container.demux(self._stream):
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    frames, damaged = [], damaged + 1
                for frame in frames:
                    gap = 0 if frame.pts is None or stamp is None else frame.time - stamp
                    time = 0.0 if time is None else time + (gap if 0 < gap < LONGEST_GAP else step)
                    stamp = None if frame.pts is None else frame.time
                    yield time, frame
        except av.FFmpegError as error:
            self.fault = f"The video is damaged after {time or 0:.1f} seconds: {error.strerror}."
        if time is None:
            raise Rejected(Reason.UNREADABLE, "The file holds no frame that can be decoded.")
        promised = float((self._stream.duration or 0) * (self._stream.time_base or 0))
        if time + step < 0.9 * promised - 0.2:
            self.fault = f"The video is cut off after {time:.1f} of its {promised:.1f} seconds."
        elif damaged and not self.fault:
            self.fault = f"{damaged} of its frames are damaged."

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()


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
