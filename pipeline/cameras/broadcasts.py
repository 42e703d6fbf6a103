"""A stream that is read like a recording: every frame in turn, until it ends. A camera skips frames and reconnects."""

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
"""Seconds. In a live stream, a longer one is a clock that was set, since the stream would have timed out."""

Stamped = tuple[float | None, av.VideoFrame]


class Broadcast:
    def __init__(self, address: Address, *, fps: float, is_stopped: Callable[[], bool] = lambda: False) -> None:
        """`fps` is how often a single picture is fetched anew."""
        self._address, self._period, self._is_stopped = address, 1 / fps, is_stopped
        self._clock = Clock(step=self._period)
        self.pixel_aspect: Fraction | None = None
        self.fault: str | None = None
        """Once the frames have ended, why some may be missing."""

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """With seconds from the first: by their stamps, or by our clock where a live stream has none."""
        stamped = self._received()
        if first := next(stamped, None):
            yield from timed(chain([first], stamped), self._clock)
        elif not self._is_stopped():
            raise Rejected(Reason.UNREADABLE, self.fault or "The stream ended without a frame that can be decoded.")

    def _received(self) -> Iterator[Stamped]:
        """From its first frame on, the stream's clock is known."""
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
    """A packet's frames, or with None those that the decoder still holds."""
    try:
        frames = feed.decoder.decode(packet)
    except av.FFmpegError:
        return []  # A damaged packet spoils the picture until the next key frame, and no longer.
    arrival = None if feed.repeats else time.monotonic()
    return [(arrival if frame.pts is None or not unit else float(frame.pts * unit), frame) for frame in frames]
