"""How the API and the workers talk. Nothing on the bus is a record: whatever must survive is in the store."""

import threading
from collections import deque
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar, cast

Message = TypeVar("Message")


@dataclass(frozen=True)
class Channel(Generic[Message]):
    """A bounded queue. Each message goes to one taker."""

    name: str
    capacity: int = 1


class Bus(Protocol):
    def put(self, channel: Channel[Message], message: Message) -> list[Message]:
        """Never waits: a full channel gives up its oldest messages, which are returned."""

    def take(self, channel: Channel[Message], timeout: float) -> Message | None:
        """The oldest message, or None if none comes in time."""


class LocalBus:
    """For workers that are threads of one process."""

    def __init__(self) -> None:
        self._queues: dict[str, deque[object]] = {}
        self._changed = threading.Condition()

    def put(self, channel: Channel[Message], message: Message) -> list[Message]:
        with self._changed:
            queue = self._queues.setdefault(channel.name, deque())
            queue.append(message)
            self._changed.notify_all()
            return [cast(Message, queue.popleft()) for _ in range(len(queue) - channel.capacity)]

    def take(self, channel: Channel[Message], timeout: float) -> Message | None:
        with self._changed:
            if not self._changed.wait_for(lambda: channel.name in self._queues, timeout):
                return None
            message = self._queues[channel.name].popleft()
            if not self._queues[channel.name]:
                del self._queues[channel.name]
            return cast(Message, message)
