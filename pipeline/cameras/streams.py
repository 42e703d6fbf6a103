"""A camera as a supply of fresh frames: it reconnects by itself, and drops what its consumer has no time for.

A thread of its own only moves packets from the socket to a queue, noting when each came. So a slow consumer never
backs up the network, a silent camera never blocks the consumer, and the age of every frame is known.
"""

import threading
import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from facelearn.pipeline.cameras.addresses import Address
from facelearn.pipeline.cameras.connections import connect
from facelearn.pipeline.cameras.feeds import TIMED_OUT, TIMEOUT, CameraFault, Feed
from facelearn.pipeline.cameras.packets import MAX_AGE, Arrival, Backlog, Decoded
from facelearn.pipeline.faces import Image
from facelearn.pipeline.images import Picture
from facelearn.pipeline.media.frames import FrameConverter

Status = Literal["connecting", "online", "offline"]

MAX_PACKETS = 600
RETRY_DELAYS = (0.5, 1.0, 2.0, 3.0)
SILENCE = 2 * TIMEOUT


class Frame(NamedTuple):
    picture: Picture
    time: float
    """When the frame arrived, in seconds since the epoch."""

    @property
    def image(self) -> Image:
        return self.picture.image


class CameraStream:
    """Gives the fresh frames of one camera, and keeps the camera connected.

    A file plays at its own pace, again and again.
    """

    def __init__(
        self, address: Address, *, fps: float, rotate: int = 0, aspect: str | None = None, roughly: bool = False
    ) -> None:
        """Starts to connect to the camera, on a thread of its own.

        `roughly` leaves the edges of blocks unsmoothed, which is cheaper and good enough to see motion.
        """
        self._address, self._roughly = address, roughly
        self._period = 1 / fps
        self._due = 0.0
        self._stream: Backlog | None = None
        self._error: str | None = None
        self._crash: Exception | None = None
        self._convert = FrameConverter(rotate=rotate, aspect=aspect)
        self._arrival = threading.Event()
        self._closed = threading.Event()
        self.dropped = 0
        """The number of frames that were due for analysis, but were passed over for lack of time."""
        threading.Thread(target=self._receive, name="camera-reader", daemon=True).start()

    @property
    def state(self) -> tuple[Status, str | None]:
        if self._error is not None:
            return "offline", self._error
        if (stream := self._stream) is None:
            return "connecting", None
        if time.monotonic() - stream.heard_at > SILENCE:  # FFmpeg can take several timeouts to give up.
            return "offline", TIMED_OUT
        return ("online" if stream.decoded else "connecting"), None

    def close(self) -> None:
        """Closes the stream, and returns at once. A reader that waits on a silent camera ends with its timeout."""
        self._closed.set()
        self._arrival.set()

    def read(self, timeout: float) -> Frame | None:
        """Returns the newest frame, no sooner than the rate allows, or None if no frame comes in time."""
        deadline = max(time.monotonic(), self._due) + timeout
        while self.wait(max(deadline - max(time.monotonic(), self._due), 0)):
            if (frame := self.take()) or time.monotonic() > deadline:
                return frame
        return None

    def wait(self, timeout: float) -> bool:
        """Waits until a frame is due and a packet is there, and returns whether one came in time.

        If the reader's thread has met an error of our own, this raises that error.
        """
        self._raise_any_crash()
        if (early := self._due - time.monotonic()) > 0:
            self._closed.wait(early)
        if not (self._stream and self._stream.packets):
            self._arrival.clear()
            if not (self._stream and self._stream.packets) and not self._closed.is_set():
                self._arrival.wait(timeout)
        return bool(self._stream and self._stream.packets) and not self._closed.is_set()

    def take(self, stride: float | None = None) -> Frame | None:
        """Returns the newest frame at once, or None if there is none.

        With a `stride`, it returns a frame at most that many seconds after the oldest waiting one, which spares
        decoding.
        """
        if (stream := self._stream) is None or not stream.packets:
            return None
        waiting, late = len(stream.packets), time.monotonic() - max(self._due, stream.packets[0].at)
        decoded = stream.newest() if stride is None else stream.next_within(stride, may_skip=stride > self._period)
        if stream.decoded:
            passed = waiting - len(stream.packets) - (decoded is not None)
            self.dropped += max(min(int(late / self._period), passed), 0)
        if decoded is None:
            return None
        self._due = max(self._due + self._period, time.monotonic() + self._period / 2)
        if stride is not None and len(stream.packets) > 1:
            self._due = time.monotonic()
        return self._frame(stream, decoded)

    def take_each(self) -> list[Frame]:
        """Returns the frames that were due during a short pause, or only the newest if the pause was too long."""
        stream, now = self._stream, time.monotonic()
        if not (stream and stream.packets) or stream.needs_key_frame or now - stream.packets[0].at > MAX_AGE:
            return list(filter(None, [self.take()]))
        steps = int((now - stream.packets[0].at) / self._period)
        moments = (now - back * self._period for back in range(steps, -1, -1))
        self._due = now + self._period
        return [self._frame(stream, decoded) for moment in moments if (decoded := stream.as_of(moment))]

    def rest(self, seconds: float) -> None:
        """Lets the stream rest: call this in place of reading.

        It keeps the packets that `replay` needs to go back by `seconds`, and decodes nothing unless too many pile up.
        """
        self._raise_any_crash()
        if stream := self._stream:
            stream.hold(time.monotonic() - seconds)

    def key_frame(self, seconds: float) -> Frame | None:
        """Returns the newest key frame of a resting stream, unless that frame has been given already."""
        decoded = (stream := self._stream) and stream.key_frame(time.monotonic() - seconds)
        return self._frame(stream, decoded) if stream and decoded else None

    def replay(self, seconds: float) -> Iterator[Frame]:
        """Yields the frames of the last `seconds` after a rest, at the usual rate, until they have caught up."""
        moment, stream = time.monotonic() - seconds, self._stream
        while stream and not self._closed.is_set() and moment < time.monotonic():
            if decoded := stream.as_of(moment):
                yield self._frame(stream, decoded)
            moment += self._period
        self._due = time.monotonic()

    def _frame(self, stream: Backlog, decoded: Decoded) -> Frame:
        stream.decoded = True
        aspect = stream.feed.pixel_aspect or stream.feed.decoder.sample_aspect_ratio
        return Frame(self._convert.picture(decoded.frame, aspect), time.time() - (time.monotonic() - decoded.at))

    def _raise_any_crash(self) -> None:
        if (crash := self._crash) is not None:
            self._crash = None
            raise crash

    def _receive(self) -> None:
        failures = 0
        while not self._closed.is_set():
            before = self._stream
            try:
                with connect(self._address, period=self._period) as feed:
                    error = self._queue_packets(feed)
            except CameraFault as fault:
                error = str(fault)
            except Exception as crash:
                error, self._crash = f"A fault in facelearn ({type(crash).__name__}); its log has the details.", crash
            worked = self._stream is not None and self._stream is not before and self._stream.decoded
            failures = 0 if worked else min(failures + 1, len(RETRY_DELAYS) - 1)
            if error is None and worked:
                continue
            self._error = error or "The stream ended without a frame that can be decoded."
            self._closed.wait(RETRY_DELAYS[failures])

    def _queue_packets(self, feed: Feed) -> str | None:
        """Queues a feed's packets until it stops. Returns why it stopped, or None at the end of a recording."""
        feed.decoder.thread_count = 1
        if self._roughly:
            feed.decoder.options = {"skip_loop_filter": "all"}
        stream = Backlog(feed, decoded=self.state[0] == "online")
        play_at, undecoded_since = time.monotonic(), time.monotonic()
        for packet in feed.packets:
            if self._closed.is_set():
                break
            if packet is None:
                if time.monotonic() - stream.heard_at > SILENCE:
                    return TIMED_OUT
                continue
            if feed.rate:
                self._closed.wait(max(play_at - time.monotonic(), 0))
                length = float((packet.duration or 0) * (packet.time_base or 0)) or 1 / feed.rate
                play_at = max(play_at, time.monotonic() - MAX_AGE) + min(length, TIMEOUT)
            if len(stream.packets) >= MAX_PACKETS:
                return "Nothing took the camera's frames for too long."
            if not stream.decoded and not stream.needs_key_frame and time.monotonic() - undecoded_since > 3 * SILENCE:
                return "The camera sends no frame that can be decoded."
            stream.heard_at = time.monotonic()
            stream.packets.append(Arrival(stream.heard_at, packet))
            self._stream, self._error = stream, None
            self._arrival.set()
        # Let the consumer take the last frames, which in a still picture are the only ones.
        self._closed.wait(2 * self._period)
        return None if feed.repeats else "The stream ended."
