"""What the broker should retain, and how that differs from what it was sent. Only what may have changed is read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from sqlalchemy import Connection

from facelearn.service.integrations.mqtt.ledger import Ledger
from facelearn.service.integrations.mqtt.link import Message
from facelearn.service.integrations.mqtt.roll import Roll
from facelearn.service.integrations.mqtt.showcase import Showcase
from facelearn.service.integrations.mqtt.slots import Slots
from facelearn.service.integrations.mqtt.topics import Topics
from facelearn.service.settings import Settings
from facelearn.service.store import changes, last_seen, people
from facelearn.service.store.events import EventRow
from facelearn.service.store.last_seen import AtCamera, Whereabouts

TOGETHER = 500
"""How many of the people who are due are read in one step, so that events need not wait for a large gallery."""


class Mirror:
    """Works out the messages that bring the broker up to date with the store.

    It serves one connection, and counts every message that it returns as sent.
    """

    def __init__(self, topics: Topics, retained: Mapping[str, bytes], slots: Slots, settings: Settings) -> None:
        self._topics = topics
        self._ledger = Ledger(retained)
        self._showcase = Showcase(topics, self._ledger, slots, retained)
        self._roll = Roll(topics, self._ledger, settings)
        self._people: dict[int, Whereabouts] = {}
        self._seen_in: dict[str, int] = {}
        """By a visit's id, the label of the person whose last visit it is."""
        self._cameras: dict[str, AtCamera] = {}
        self._due: dict[int, None] = {}
        self._revision: int | None = None
        self._is_repeating = False

    @property
    def is_behind(self) -> bool:
        return bool(self._due)

    def repeat(self) -> None:
        """Has every state and entity sent again, for a Home Assistant that has just started."""
        self._ledger.repeat()
        self._showcase.repeat()
        self._is_repeating = True
        self._due |= dict.fromkeys(self._people)

    def doubt_times(self) -> None:
        """Has everybody who has a last visit, or is inside, read again.

        No event announces that a visit goes on, that a visit has left the history, or that an entry has become
        doubtful.
        """
        self._due |= dict.fromkeys([*self._seen_in.values(), *self._roll.inside])

    def messages(self, connection: Connection, revision: int, news: Sequence[EventRow]) -> list[Message]:
        """Returns the messages to publish: the states that have changed, and then the events.

        Each event comes after the face of its own visit.
        """
        states = list(self._of_cameras(connection))
        if self._roll.follow_doors(connection):
            self._due |= dict.fromkeys(self._people)
        labels = self._labels(connection, revision, news)
        states += self._of_people(connection, labels)
        states += self._roll.messages(connection, labels, news, self._people, _names(self._cameras))
        messages = [*_configs_first(states), *self._showcase.messages(connection, self._cameras.values(), news)]
        if not self._due:
            messages += _configs_first(self._ledger.leftovers())
        return messages

    def _labels(self, connection: Connection, revision: int, news: Sequence[EventRow]) -> set[int]:
        """The people to look at in this step."""
        if self._revision is None:
            self._due |= dict.fromkeys(people.labels(connection))
        changed = [] if self._revision in (None, revision) else changes.since(connection, self._revision or 0)
        shown = (self._seen_in.get(id or "") for event in news for id in (event.recognition_id, event.replaces))
        labels = [*filter(None, (*changed, *shown, *(event.label for event in news)))]
        self._revision = revision
        labels += [self._due.popitem()[0] for _ in range(min(TOGETHER, len(self._due)))]
        return set(labels)

    def _of_cameras(self, connection: Connection) -> Iterator[Message]:
        before = self._cameras
        self._cameras = {row.id: row for row in last_seen.at_cameras(connection)}
        for row in self._cameras.values():
            if row != before.get(row.id) or self._is_repeating:
                yield from self._ledger.changed(self._topics.of_camera(row))
        for id in before.keys() - self._cameras.keys():
            yield from self._ledger.emptied(message.topic for message in self._topics.of_camera(before[id]))
        if _names(before) != _names(self._cameras):
            self.doubt_times()
        self._is_repeating = False

    def _of_people(self, connection: Connection, labels: set[int]) -> Iterator[Message]:
        rows = {row.label: row for row in last_seen.of_people(connection, labels)}
        for was in [self._people.pop(label) for label in labels & self._people.keys()]:
            self._seen_in.pop(was.recognition_id or "", None)
            if was.label not in rows:
                yield from self._ledger.emptied(message.topic for message in self._topics.of_person(was))
        self._people |= rows
        self._seen_in |= {row.recognition_id: label for label, row in rows.items() if row.recognition_id}
        yield from self._ledger.changed(message for row in rows.values() for message in self._topics.of_person(row))


def _names(cameras: Mapping[str, AtCamera]) -> dict[str, str]:
    return {id: row.camera_name for id, row in cameras.items()}


def _configs_first(messages: Iterable[Message]) -> list[Message]:
    """Sorts Home Assistant's discovery messages before the others.

    So an entity is there before its state comes, and is gone before its state is emptied.
    """
    return sorted(messages, key=lambda message: not message.topic.endswith("/config"))
