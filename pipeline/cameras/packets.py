"""One connection's packets, from their arrival until they are decoded or found to be of no use."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import av

from facelearn.pipeline.cameras.feeds import Feed

MAX_AGE, OLDEST = 0.8, 3.0
"""The most seconds that a frame may have waited: as a rule, and while cameras queue for the cores."""
MOST_HELD = 300
"""The most packets that wait undecoded while a camera rests.

If the key frames are further apart than that, the older packets are decoded.
"""


class Arrival(NamedTuple):
    at: float
    """When the packet came, by the monotonic clock."""
    packet: "av.Packet[av.VideoStream]"


class Decoded(NamedTuple):
    at: float
    frame: av.VideoFrame


@dataclass
class Backlog:
    """The packets of one connection that wait to be decoded.

    One thread appends to it, and one other thread does all the rest.
    """

    feed: Feed
    packets: deque[Arrival] = field(default_factory=deque)
    heard_at: float = field(default_factory=time.monotonic)
    needs_key_frame: bool = True
    decoded: bool = False
    _glimpsed_at: float = 0.0

    def newest(self) -> Decoded | None:
        """Decodes the waiting packets, and returns the newest frame, or None if no frame is fresh enough.

        Packets that are too old are skipped, as far as the key frames allow.
        """
        started, count = time.monotonic(), len(self.packets)
        if count and (self.needs_key_frame or started - self.packets[0].at > MAX_AGE):
            self.skip_to(started)
        newest = None
        for decoded in self._decoded(started):
            newest = decoded or newest
            if time.monotonic() - started > MAX_AGE:  # Even decoding cannot keep up.
                self.needs_key_frame = True
                break
        return newest if newest and time.monotonic() - newest.at <= MAX_AGE else None

    def next_within(self, seconds: float, *, may_skip: bool) -> Decoded | None:
        """Returns a frame at most `seconds` after the oldest waiting packet, in place of the newest frame.

        Such a frame is late but cheap, which suits a machine that cannot decode everything. If the waiting packets are
        too old, it may skip to a key frame and return that instead.
        """
        now, count = time.monotonic(), len(self.packets)
        self.needs_key_frame |= now - self.packets[0].at > OLDEST
        if self.needs_key_frame or (may_skip and now - self.packets[0].at > MAX_AGE):
            self.skip_to(now)
        if not self.packets:
            return None
        return self.as_of(self.packets[0].at + (seconds if len(self.packets) >= count else 0))

    def as_of(self, moment: float) -> Decoded | None:
        """Returns the last frame that had come by this moment, however old, unless it has been given already."""
        return next(iter(deque(filter(None, self._decoded(moment)), maxlen=1)), None)

    def hold(self, moment: float) -> None:
        """Drops the packets that are not needed to show this moment and everything since."""
        self.skip_to(moment)
        if len(self.packets) > MOST_HELD:
            self.as_of(self.packets[-MOST_HELD - 1].at)

    def skip_to(self, moment: float) -> None:
        """Drops the packets before the last key frame that had come by this moment.

        If none had come and the decoder needs a key frame, it drops the packets before the first key frame.
        """
        waiting = list(self.packets.copy())
        keys = [n for n, (_, packet) in enumerate(waiting) if packet.is_keyframe]
        first = (keys[0] if keys else len(waiting)) if self.needs_key_frame else 0
        skipped = max((n for n in keys if waiting[n].at <= moment), default=first)
        for _ in range(skipped):
            self.packets.popleft()
        if skipped:
            self.feed.decoder.flush_buffers()  # Or frames from before the gap would come out after it.
        self.needs_key_frame &= not keys

    def key_frame(self, moment: float) -> Decoded | None:
        """Decodes the newest key frame by itself and returns it, unless it has been given already.

        The packets that are still held then start with a key frame.
        """
        keys = [each for each in self.packets.copy() if each.packet.is_keyframe]
        if not keys or keys[-1].at <= self._glimpsed_at:
            return None
        self.skip_to(max(moment, keys[0].at))
        decoder, self._glimpsed_at, frames = self.feed.decoder, keys[-1].at, []
        decoder.flush_buffers()
        decoder.skip_frame = "DEFAULT"
        with suppress(av.FFmpegError):
            frames = decoder.decode(keys[-1].packet) or decoder.decode(None)
        decoder.flush_buffers()
        return Decoded(keys[-1].at, frames[0]) if frames else None

    def _decoded(self, until: float) -> Iterator[Decoded | None]:
        """Decodes the packets that had come by `until`, and yields a frame or None for each that it decodes."""
        decoder = self.feed.decoder
        while self.packets and self.packets[0].at <= until:
            at, packet = self.packets.popleft()
            self.needs_key_frame &= not packet.is_keyframe
            if self.needs_key_frame:
                continue
            if decoder.name == "h264":  # In H.265 a frame of another temporal layer may need a skipped one.
                decoder.skip_frame = "NONREF" if self.packets and self.packets[0].at <= until else "DEFAULT"
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                frames = []  # A damaged packet spoils the picture until the next key frame, and no longer.
            yield Decoded(at, frames[-1]) if frames else None
