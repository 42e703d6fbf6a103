"""The visits that each camera's topics show, and the events between them: each event comes after its own face."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence

from sqlalchemy import Connection

from facelearn.service.integrations.mqtt.ledger import Ledger
from facelearn.service.integrations.mqtt.link import Message
from facelearn.service.integrations.mqtt.slots import NUMBERS, Slots
from facelearn.service.integrations.mqtt.topics import Topics, fires, slot_in, visit_in
from facelearn.service.store import last_seen
from facelearn.service.store.events import EventRow
from facelearn.service.store.last_seen import AtCamera, Visitor


class Showcase:
    """Works out the messages for the cameras' faces, pictures and events.

    It serves one connection, and counts every message that it yields as sent.
    """

    def __init__(self, topics: Topics, ledger: Ledger, slots: Slots, retained: Mapping[str, bytes]) -> None:
        self._topics, self._ledger, self._slots = topics, ledger, slots
        self._retained = {topic: payload for topic, payload in retained.items() if payload.startswith(b"{")}
        """What earlier connections left, without the pictures. Only the first step needs it."""
        self._shown: dict[str, str | None] = {}
        """By camera, the visit in its `face` and `person`."""
        self._visitors: dict[str, Visitor] = {}
        """The visits that this step may need, by id."""
        self._sources: dict[str, object] = {}
        """By topic, what its payload was made from, so that an idle step reads no crop and encodes nothing."""

    def repeat(self) -> None:
        """Makes the next step build every payload anew."""
        self._sources = dict.fromkeys(self._sources, object())

    def messages(
        self, connection: Connection, cameras: Collection[AtCamera], news: Sequence[EventRow]
    ) -> Iterator[Message]:
        """Yields the events in their order, with every change to the cameras' faces and pictures."""
        yield from self._follow({camera.id for camera in cameras})
        self._visitors = last_seen.visitors(connection, self._visit_ids(cameras, news))
        firing = {event.camera_id for event in news if fires(event)}
        for camera in cameras:
            yield from self._pictures(connection, camera.id)
            if camera.id not in firing:
                yield from self._show(connection, camera.id, self._latest(camera))
        for event in news:
            visitor = self._visitors.get(event.recognition_id or "")
            if fires(event):
                if visitor and visitor.crop is not None:
                    self._slots.give(event.camera_id, visitor.id, time.time())
                    yield from self._pictures(connection, event.camera_id)
                yield from self._show(connection, event.camera_id, visitor)
            yield from self._topics.of_event(event, self._picture_of(event.camera_id, visitor))
        for camera in cameras:
            if camera.id in firing:
                yield from self._show(connection, camera.id, self._latest(camera))

    def _follow(self, camera_ids: set[str]) -> Iterator[Message]:
        """Takes up the cameras that are new to this connection, and empties the topics of those that are gone."""
        for id in camera_ids - self._shown.keys():
            self._shown[id] = visit_in(self._retained.get(self._topics.person(id), b""))
            for number in NUMBERS:
                if slot := slot_in(self._retained.get(self._topics.caption(id, number), b"")):
                    self._slots.restore(id, number, slot)
            for number in self._slots.by_camera.get(id, ()):
                self._ledger.suspect(self._topics.picture(id, number))
        self._retained = {}
        for id in (self._shown.keys() | self._slots.by_camera.keys()) - camera_ids:
            self._shown.pop(id, None)
            self._slots.by_camera.pop(id, None)
            topics = [topic for topic in self._sources if topic.startswith(f"{self._topics.under(id)}/")]
            for topic in topics:
                del self._sources[topic]
            yield from self._ledger.emptied(topics)

    def _visit_ids(self, cameras: Collection[AtCamera], news: Sequence[EventRow]) -> set[str]:
        pictured = (slot.visit_id for slots in self._slots.by_camera.values() for slot in slots.values())
        named = (row.recognition_id for rows in (cameras, news) for row in rows)
        return set(filter(None, (*pictured, *named, *self._shown.values())))

    def _latest(self, camera: AtCamera) -> Visitor | None:
        """The visit that a camera shows between events."""
        shown = self._visitors.get(self._shown[camera.id] or "")
        # Events expire or are retracted before their visit goes, and that is no reason to show another.
        if shown and not shown.announcement and _is_in_view(shown, camera):
            return shown
        return self._visitors.get(camera.recognition_id or "")

    def _picture_of(self, camera_id: str, visitor: Visitor | None) -> str | None:
        """The topic that holds a visit's picture."""
        if visitor is None or visitor.crop is None:
            return None
        number = self._slots.number_of(camera_id, visitor.id)
        return None if number is None else self._topics.picture(camera_id, number)

    def _show(self, connection: Connection, camera_id: str, visitor: Visitor | None) -> Iterator[Message]:
        """Puts a visit in the camera's `face`, and then in its `person`, which may start an automation."""
        self._shown[camera_id] = None if visitor is None else visitor.id
        yield from self._crop(connection, self._topics.face(camera_id), visitor)
        if self._is_new(self._topics.person(camera_id), visitor):
            yield from self._ledger.changed([self._topics.of_visitor(camera_id, visitor)])

    def _pictures(self, connection: Connection, camera_id: str) -> Iterator[Message]:
        """Brings a camera's pictures up to date. Each goes before its caption, by which a subscriber finds it."""
        for number in NUMBERS:
            slot = self._slots.by_camera.get(camera_id, {}).get(number)
            visitor = None if slot is None else self._visitors.get(slot.visit_id)
            if visitor is None or visitor.crop is None:
                slot = None
            yield from self._crop(connection, self._topics.picture(camera_id, number), visitor)
            if self._is_new(self._topics.caption(camera_id, number), slot):
                yield from self._ledger.changed([self._topics.of_slot(camera_id, number, slot)])

    def _crop(self, connection: Connection, topic: str, visitor: Visitor | None) -> Iterator[Message]:
        """Puts a visit's best crop in a topic, or empties the topic."""
        if not self._is_new(topic, visitor and (visitor.id, visitor.crop, visitor.crop_bytes)):
            return
        if visitor is None or visitor.crop is None:
            yield from self._ledger.emptied([topic])
        else:
            yield from self._ledger.changed([Message(topic, last_seen.jpeg(connection, visitor.crop))])

    def _is_new(self, topic: str, source: object) -> bool:
        """Notes what a topic's payload is made from, and says whether that has changed."""
        is_new = topic not in self._sources or self._sources[topic] != source
        self._sources[topic] = source
        return is_new


def _is_in_view(visitor: Visitor, camera: AtCamera) -> bool:
    """Whether a visit has a face, and lasted until the camera's last one began."""
    return visitor.reason != "no_face" and camera.last_arrival is not None and visitor.last_seen >= camera.last_arrival
