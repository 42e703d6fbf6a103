"""What the broker retains, so that nothing is sent twice and nothing is left behind."""

import hashlib
from collections.abc import Iterable, Iterator

from facelearn.service.integrations.mqtt.link import Message


class Ledger:
    """For one connection. It takes the messages that it gives for sent."""

    def __init__(self, retained: Iterable[str]) -> None:
        self._unclaimed = set(retained)
        """Topics that held something before this connection."""
        self._sent: dict[str, bytes | None] = {}
        """A digest by topic, or None if it is to be sent again."""

    def suspect(self, topic: str) -> None:
        """Notes a topic whose last payload a subscriber may still hold, though the broker does not."""
        self._unclaimed.add(topic)

    def repeat(self) -> None:
        """Lets each message through once more."""
        self._sent = dict.fromkeys(self._sent)

    def changed(self, messages: Iterable[Message]) -> Iterator[Message]:
        """Those that differ from what their topic holds."""
        for message in messages:
            self._unclaimed.discard(message.topic)
            if self._sent.get(message.topic) != (digest := hashlib.blake2b(message.payload, digest_size=12).digest()):
                self._sent[message.topic] = digest
                yield message

    def emptied(self, topics: Iterable[str]) -> Iterator[Message]:
        """An empty message for each of these that holds something."""
        for topic in topics:
            if topic in self._sent or topic in self._unclaimed:
                self._unclaimed.discard(topic)
                self._sent.pop(topic, None)
                yield Message(topic, b"")

    def leftovers(self) -> Iterator[Message]:
        """Empties what this connection has found and has had no use for."""
        return self.emptied(list(self._unclaimed))
