"""The bus between a service and the capture processes that it has started, over a pair of pipes to each.

The channels are the parent's, and a child sends it whatever it puts. A camera asks for its own messages at nearly every
frame, and that must cost the parent nothing. So a child claims a channel once, and from then on is sent each message as
it comes. When another child claims that channel, the first gives back what it has not taken.

Messages are pickled, which is safe since no other process can reach a pipe.
"""

import pickle
import queue
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Lock, Thread
from typing import IO, Any

from facelearn.service.bus.channels import Channel, LocalBus, Message
from facelearn.service.errors import Unavailable

PUT, DISPLACED, CLAIM, REVOKE, PULSE = range(5)


def write(pipe: IO[bytes], letter: object) -> None:
    pipe.write(pickle.dumps(letter, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def letters(pipe: IO[bytes]) -> Iterator[Any]:
    """Yields each object that is written into a pipe, until the other end closes or dies in the middle of one."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


class Spoke:
    """The parent's end of the pipes to one child. Sending never waits, so a child that hangs holds up nobody."""

    def __init__(self, hub: "Hub", incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.pulses = 0
        self._outbox = queue.SimpleQueue[object]()
        self._reader = Thread(target=self._receive, args=(hub, incoming), name="pipe-reader", daemon=True)
        self._reader.start()
        Thread(target=self._deliver, args=(outgoing,), name="pipe-writer", daemon=True).start()

    def send(self, letter: object) -> None:
        self._outbox.put(letter)

    def hang_up(self) -> None:
        """Closes the pipe to the child, which tells it to stop. Its last messages still arrive."""
        self._outbox.put(None)

    def _deliver(self, outgoing: IO[bytes]) -> None:
        with suppress(OSError), outgoing:
            while (letter := self._outbox.get()) is not None:
                write(outgoing, letter)

    def _receive(self, hub: "Hub", incoming: IO[bytes]) -> None:
        try:
            for verb, channel, message in letters(incoming):
                if verb == PULSE:
                    self.pulses += 1
                elif verb == CLAIM:
                    hub.grant(channel, self)
                elif displaced := hub.put(channel, message):
                    self.send((DISPLACED, channel, displaced))
        finally:
            hub.forget(self)
            self.hang_up()
            incoming.close()


class Hub(LocalBus):
    """The parent's bus."""

    def __init__(self) -> None:
        super().__init__()
        self._claims: dict[str, Spoke] = {}

    def put(self, channel: Channel[Message], message: Message) -> int:
        with self._changed:
            if (spoke := self._claims.get(channel.name)) is None:
                return super().put(channel, message)
            spoke.send((PUT, channel, message))
        return 0

    def grant(self, channel: Channel[Message], spoke: Spoke) -> None:
        """Sends this child the channel's messages: those that wait, and all that come."""
        with self._changed:
            if before := self._claims.get(channel.name):
                before.send((REVOKE, channel, None))
            self._claims[channel.name] = spoke
            for message in self._queues.pop(channel.name, ()):
                spoke.send((PUT, channel, message))

    def forget(self, spoke: Spoke) -> None:
        with self._changed:
            self._claims = {name: holder for name, holder in self._claims.items() if holder is not spoke}


class ChildBus(LocalBus):
    """A child's bus. Its own queues hold only what the parent has sent it."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        super().__init__()
        self._incoming, self._outgoing = incoming, outgoing
        self._writing = Lock()
        self._claimed: set[str] = set()
        self._displaced = Counter[str]()

    def put(self, channel: Channel[Message], message: Message) -> int:
        """Sends a message to the parent, and returns a count of displaced messages.

        The child waits for no reply. So the count is of the messages that its earlier puts on this channel have
        displaced.
        """
        self._send(PUT, channel, message)
        with self._changed:
            return self._displaced.pop(channel.name, 0)

    @contextmanager
    def handle(self, channels: Sequence[Channel[Message]], timeout: float, *, most: int = 1) -> Iterator[list[Message]]:
        for channel in channels:
            if channel.name not in self._claimed:
                self._claimed.add(channel.name)
                with suppress(Unavailable):  # The parent is gone, and this process is about to follow.
                    self._send(CLAIM, channel)
        with super().handle(channels, timeout, most=most) as messages:
            yield messages

    def pulse(self) -> None:
        """Tells the parent that this process has not frozen."""
        self._send(PULSE)

    def listen(self) -> None:
        """Takes in what the parent sends, and returns once it has hung up or died."""
        with suppress(Unavailable):
            for verb, channel, message in letters(self._incoming):
                if verb == PUT:
                    super().put(channel, message)
                elif verb == DISPLACED:
                    with self._changed:
                        self._displaced[channel.name] += message
                else:
                    self._give_back(channel)

    def _give_back(self, channel: Channel[Message]) -> None:
        with self._changed:
            self._claimed.discard(channel.name)
            untaken = self._queues.pop(channel.name, ())
        for message in untaken:
            self._send(PUT, channel, message)

    def _send(self, verb: int, channel: object = None, message: object = None) -> None:
        try:
            with self._writing:
                write(self._outgoing, (verb, channel, message))
        except OSError:
            raise Unavailable("The service that started this process has ended.") from None
