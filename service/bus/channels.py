"""How the API and the workers talk. Nothing on the bus is a record: whatever must survive is in the store."""

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from facelearn.service.errors import Unavailable

Message = TypeVar("Message")

HURRIED_SECONDS = 0.02


@dataclass(frozen=True)
class Channel(Generic[Message]):
    """A bounded queue. Each message goes to one taker."""

    name: str
    capacity: int = 1
    is_reclaimed: bool = False
    """Whether a message goes to another taker if its first one dies while handling it."""


class Bus(ABC):
    """Carries messages between the API and the workers.

    Every method but `notify` raises Unavailable while the bus is out of reach.
    """

    @abstractmethod
    def put(self, channel: Channel[Message], message: Message) -> int:
        """Puts a message on a channel, and returns how many older messages that has displaced.

        It never waits: a full channel gives up its oldest messages.
        """

    @abstractmethod
    def handle(
        self, channels: Sequence[Channel[Message]], timeout: float, *, most: int = 1
    ) -> AbstractContextManager[list[Message]]:
        """Takes the oldest messages, up to `most` from each channel, for a `with` block to handle.

        The list is empty if no message comes within `timeout`. The messages count as handled when the block ends.
        """

    @abstractmethod
    def waiting(self, *channels: Channel[Message]) -> int: ...

    def neglected(self, channels: Sequence[Channel[Message]]) -> list[Channel[Message]]:
        """Returns the channels in which a message has waited so long that its taker has probably died."""
        return []

    def keep(self, channels: Sequence[Channel[Message]]) -> None:  # noqa: B027 (optional)
        """Keeps these channels' messages from expiring for another while, since somebody means to take them."""

    @abstractmethod
    def clear(self, channel: Channel[Message]) -> None: ...

    def hurry(self) -> None:  # noqa: B027 (optional)
        """Cuts short this process's waits for a message, now and from now on, so that its workers can stop at once."""

    def close(self) -> None:  # noqa: B027 (optional)
        """Closes the bus's connections. Call it after the last use."""

    def take(self, channel: Channel[Message], timeout: float) -> Message | None:
        with self.handle([channel], timeout) as messages:
            return next(iter(messages), None)

    def notify(self, channel: Channel[bool]) -> None:
        """Wake a worker. It looks at the store by itself too, so a lost notification only costs a moment."""
        with suppress(Unavailable):
            self.put(channel, True)


class LocalBus(Bus):
    """For workers that are threads of one process."""

    def __init__(self) -> None:
        self._queues: dict[str, deque[object]] = {}
        self._changed = threading.Condition()
        self._is_hurried = False

    def put(self, channel: Channel[Message], message: Message) -> int:
        with self._changed:
            queue = self._queues.setdefault(channel.name, deque(maxlen=channel.capacity))
            is_full = len(queue) == channel.capacity
            queue.append(message)
            self._changed.notify_all()
        return int(is_full)

    @contextmanager
    def handle(self, channels: Sequence[Channel[Message]], timeout: float, *, most: int = 1) -> Iterator[list[Message]]:
        taken: dict[Channel[Message], list[object]] = {}

        def has_come() -> bool:
            return any(channel.name in self._queues for channel in channels)

        with self._changed:
            if self._is_hurried:  # It still waits a little, or a worker's loop would spin.
                self._changed.wait_for(has_come, min(timeout, HURRIED_SECONDS))
            else:
                self._changed.wait_for(lambda: has_come() or self._is_hurried, timeout)
            for channel in channels:
                if queue := self._queues.get(channel.name):
                    taken[channel] = [queue.popleft() for _ in range(min(most, len(queue)))]
                    if not queue:
                        del self._queues[channel.name]
        try:
            yield [cast(Message, message) for messages in taken.values() for message in messages]
        except BaseException:
            with self._changed:
                for channel in (channel for channel in taken if channel.is_reclaimed):
                    later = self._queues.get(channel.name, ())
                    self._queues[channel.name] = deque([*taken[channel], *later], channel.capacity)
            raise

    def hurry(self) -> None:
        with self._changed:
            self._is_hurried = True
            self._changed.notify_all()

    def waiting(self, *channels: Channel[Message]) -> int:
        return sum(len(self._queues.get(channel.name, ())) for channel in channels)

    def clear(self, channel: Channel[Message]) -> None:
        with self._changed:
            self._queues.pop(channel.name, None)
