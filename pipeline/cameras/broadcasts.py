"""A stream that is read like a recording: every frame in turn, until the stream ends.

A camera's stream, in contrast, skips frames and reconnects.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain

import av

from facelearn.pipeline.cameras.addresses import Address
from facelearn.pipeline.cameras.connections import connect
from facelearn.pipeline.cameras.feeds import TIMED_OUT, CameraFault, Feed
from facelearn.pipeline.cameras.streams import SILENCE
from facelearn.pipeline.media.timing import Clock, timed
from facelearn.pipeline.rejections import Reason, Rejected

LONGEST_GAP = 2 * SILENCE
"""The longest gap between the stamps of a live stream, in seconds.

A longer gap means that a clock was set, since the stream would otherwise have timed out.
"""

Stamped = tuple[float | None, av.VideoFrame]


class Broadcast:
    def __init__(self, address: Address, *, fps: float, is_stopped: Callable[[], bool] = lambda: False) -> None:
        """Prepares to read the stream. If the address serves a single photo, `fps` is how often it is fetched anew."""
        self._address, self._period, self._is_stopped = address, 1 / fps, is_stopped
        self._clock = Clock(step=self._period)
        self.pixel_aspect: Fraction | None = None
        self.fault: str | None = None
        """Why some frames may be missing, if there was a fault. Read it once the frames have ended."""

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Yields each frame with its time, in seconds from the first frame.

        The times come from the frames' stamps, or from our clock where a live stream has no stamps.
        """
        stamped = self._received()
        if first := next(stamped, None):
            yield from timed(chain([first], stamped), self._clock)
        elif not self._is_stopped():
            raise Rejected(Reason.UNREADABLE, self.fault or "The stream ended without a frame that can be decoded.")

    def _received(self) -> Iterator[Stamped]:
        """Connects, and yields the stream's frames with their stamps. A fault ends them, and is noted in `fault`.

        The stream's clock is known from the first frame on.
        """
        try:
            with connect(self._address, period=self._period) as feed:
                clock = feed.clock or self._clock
                self._clock = clock if feed.repeats else replace(clock, longest_gap=LONGEST_GAP)
                for stamped in self._decoded(feed):
                    self.pixel_aspect = feed.pixel_aspect or feed.decoder.sample_aspect_ratio
                    yield stamped
        except CameraFault as fault:
            self.fault = str(fault)

    def _decoded(self, feed: Feed) -> Iterator[Stamped]:
        heard_at, unit, has_key_frame = time.monotonic(), None, False
        for packet in feed.packets:
            if self._is_stopped():
                return
            if packet is None:
                if time.monotonic() - heard_at > SILENCE:
                    raise CameraFault(TIMED_OUT)
                continue
            unit, has_key_frame = packet.time_base, has_key_frame or packet.is_keyframe
            if has_key_frame:
                yield from _stamped(feed, packet, unit)
            heard_at = time.monotonic()
        yield from _stamped(feed, None, unit)


def _stamped(feed: Feed, packet: "av.Packet[av.VideoStream] | None", unit: Fraction | None) -> list[Stamped]:
    """Decodes a packet into frames with their stamps. With None, it gives the frames that the decoder still holds."""
    try:
        frames = feed.decoder.decode(packet)
    except av.FFmpegError:
        return []  # A damaged packet spoils the picture until the next key frame, and no longer.
    arrival = None if feed.repeats else time.monotonic()
    return [(arrival if frame.pts is None or not unit else float(frame.pts * unit), frame) for frame in frames]
