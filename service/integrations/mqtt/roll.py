"""Each person's entity that says whether they are inside. There are none until a site has a door or a passage."""

import time
from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy import Connection

from facelearn.service.history import presence
from facelearn.service.integrations.mqtt.ledger import Ledger
from facelearn.service.integrations.mqtt.link import Message
from facelearn.service.integrations.mqtt.topics import Topics
from facelearn.service.settings import Settings
from facelearn.service.store import inside, last_seen, passages
from facelearn.service.store.events import EventRow
from facelearn.service.store.last_seen import Whereabouts
from facelearn.service.store.pages import Paging
from facelearn.service.store.scopes import EVERY_CAMERA


class Roll:
    """Works out the messages that say who is inside.

    It serves one connection, and counts every message that it yields as sent.
    """

    def __init__(self, topics: Topics, ledger: Ledger, settings: Settings) -> None:
        self._topics, self._ledger, self._settings = topics, ledger, settings
        self._doors: dict[str, bool] = {}
        self._is_kept = False
        self._shown: dict[int, list[str]] = {}
        """Each person's topics."""
        self._last_passed: dict[int, str] = {}
        """The id of each person's latest visit to a door.

        It is kept because an event that takes the person's name from that visit does not say whose name it was.
        """
        self.inside: set[int] = set()

    def follow_doors(self, connection: Connection) -> bool:
        """Reads the doors anew, and says whether that may have changed everybody's entity."""
        before = self._doors, self._is_kept
        self._doors = passages.doors(connection, EVERY_CAMERA)
        self._is_kept = bool(self._doors or passages.page(connection, EVERY_CAMERA, None, Paging(1)).items)
        return before != (self._doors, self._is_kept)

    def messages(
        self,
        connection: Connection,
        labels: set[int],
        news: Sequence[EventRow],
        people: Mapping[int, Whereabouts],
        camera_names: Mapping[str, str],
    ) -> Iterator[Message]:
        """Yields the changed messages of the people with these labels, and of those whose passages may have changed."""
        labels = labels | self._passing(connection, news)
        kept = labels & people.keys() if self._is_kept else set()
        for label in labels:
            self._last_passed.pop(label, None)
            if label not in kept:
                yield from self._ledger.emptied(self._shown.pop(label, ()))
        self.inside -= labels
        if not kept:
            return
        found = presence.inside(connection, EVERY_CAMERA, self._settings, time.time(), labels=kept)
        entries = {entry.label: entry for entry in found}
        self.inside |= entries.keys()
        self._last_passed |= inside.latest_visits(connection, EVERY_CAMERA, kept)
        for label in kept:
            messages = list(self._topics.of_presence(people[label], entries.get(label), camera_names))
            self._shown[label] = [message.topic for message in messages]
            yield from self._ledger.changed(messages)

    def _passing(self, connection: Connection, news: Sequence[EventRow]) -> set[int]:
        """Returns the labels of the people whose latest passage is in the `news`, and of those who are at a door now.

        Somebody who comes straight back in only prolongs their visit to the entrance, which is no event.
        """
        labels = last_seen.in_view(connection, self._doors) if self._doors else set()
        if told := {id for event in news for id in (event.recognition_id, event.replaces)}:
            labels |= {label for label, id in self._last_passed.items() if id in told}
        return labels
