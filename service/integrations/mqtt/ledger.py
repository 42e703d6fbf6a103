"""What the broker retains, so that nothing is sent twice and nothing is left behind."""

import hashlib
from collections.abc import Iterable, Iterator

from facelearn.service.integrations.mqtt.link import Message


class Ledger:
    """A record of what the broker retains, kept for one connection. It counts every message that it yields as sent."""

    def __init__(self, retained: Iterable[str]) -> None:
        self._unclaimed = set(retained)
        """Topics that held something before this connection."""
        self._sent: dict[str, bytes | None] = {}
        """The digest of each topic's last payload, or None if the payload is to be sent again."""

    def suspect(self, topic: str) -> None:
        """Notes a topic whose last payload a subscriber may still hold, though the broker does not."""
        self._unclaimed.add(topic)

    def repeat(self) -> None:
        """Lets each message through once more."""
        self._sent = dict.fromkeys(self._sent)

    def changed(self, messages: Iterable[Message]) -> Iterator[Message]:
        """Yields those of the messages that differ from what their topic holds."""
        for message in messages:
            self._unclaimed.discard(message.topic)
            if self._sent.get(message.topic) != (digest := hashlib.blake2b(message.payload, digest_size=12).digest()):
                self._sent[message.topic] = digest
                yield message

    def emptied(self, topics: Iterable[str]) -> Iterator[Message]:
        """Yields an empty message for each of these topics that holds something."""
        for topic in topics:
            if topic in self._sent or topic in self._unclaimed:
                self._unclaimed.discard(topic)
                self._sent.pop(topic, None)
                yield Message(topic, b"")

    def leftovers(self) -> Iterator[Message]:
        """Yields an empty message for each topic that this connection found filled, and has not used since."""
        return self.emptied(list(self._unclaimed))
