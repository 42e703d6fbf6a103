"""Keeps the broker's retained messages equal to what the store implies, and passes the events on."""

import logging
import time

from sqlalchemy import Connection

from facelearn.service.context import Context
from facelearn.service.integrations.mqtt.broker import Broker
from facelearn.service.integrations.mqtt.link import Link, Message
from facelearn.service.integrations.mqtt.mirror import Mirror
from facelearn.service.integrations.mqtt.slots import Slots
from facelearn.service.integrations.mqtt.topics import Topics
from facelearn.service.store import events, last_seen, leases
from facelearn.service.store.last_seen import Counters
from facelearn.service.store.leases import Progress
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.workers.worker import Worker

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25
"""The seconds between two looks at the store's counters. Most steps do nothing else."""
CAMERAS_SECONDS = 2.0
"""The seconds between two readings of the cameras, whose names and crops can change without the counters moving."""
TIMES_SECONDS = 55.0
STALE_SECONDS = 60.0
LONGEST_PAUSE = 8.0


class Publisher(Worker):
    """The worker that publishes to the MQTT broker.

    Of the living publishers, only the one with the lowest id connects.
    """

    def __init__(self, context: Context, id: str, broker: Broker) -> None:
        super().__init__(context, "mqtt")
        self._id, self._broker = id, broker
        self._topics = Topics(context.settings.mqtt_prefix, context.settings.mqtt_discovery_prefix)
        self._link: Link | None = None
        self._slots = Slots()
        """The pictures' slots. They outlast a connection, since Home Assistant keeps pictures that a broker forgets."""
        self._mirror = self._new_mirror({})
        self._cursor: int | None = None
        """The last event that has been dealt with."""
        self._has_sent = False
        self._counters: Counters | None = None
        self._cameras_due = self._times_due = self._pause = 0.0
        self._progress = Progress()

    def step(self) -> None:
        try:
            if self._link is not None:
                self._listen(self._link)
                self._publish(self._link)
                self._pause = 0
            elif not self.stopping.wait(self._pause):
                self._connect()
        except Exception:  # The mirror may have counted messages as sent that were not.
            self._hang_up(with_will=True)
            self._pause = min(2 * self._pause + POLL_SECONDS, LONGEST_PAUSE)
            raise

    def progress(self) -> Progress:
        return self._progress

    def finish(self) -> None:
        self._hang_up(with_will=True)

    def _leads(self, connection: Connection) -> bool:
        if leases.first_living(connection, "mqtt") == self._id:
            return True
        self._cursor, self._has_sent, self._pause = None, False, 1.0
        return False

    def _connect(self) -> None:
        topics = self._topics
        with self.context.database.read() as connection:
            if not self._leads(connection):
                return
            latest = events.latest(connection)
        if self._cursor is None:
            self._cursor = latest
        # All processes use one client id. The broker then ends a former publisher's connection before it accepts this
        # one, and no late will marks the service as offline.
        client_id = f"facelearn-{self.context.settings.mqtt_prefix}"
        self._link = link = Link(self._broker, client_id, Message(topics.status, b"offline"))
        held: dict[str, bytes] = {}
        for each in (*topics.derived, topics.cursor):  # Singly: a broker may drop what queues behind the pictures.
            held |= link.retained([each], topics.echo)
        mark = held.pop(topics.cursor, b"")
        if mark.isdigit() and len(mark) < 20 and int(mark) <= latest:  # Where the publisher before this one stopped.
            self._cursor = max(self._cursor, int(mark)) if self._has_sent else int(mark)
        self._mirror, self._counters = self._new_mirror(held), None
        link.subscribe([topics.birth, topics.status])
        link.publish([Message(topics.status, b"online"), self._mark()])
        self._has_sent = True
        log.info("Publishing to %s.", self._broker)

    def _listen(self, link: Link) -> None:
        for message in link.receive(0 if self._mirror.is_behind else POLL_SECONDS):
            if message == (self._topics.birth, b"online", False):
                self._mirror.repeat()
                self._counters = None
            elif message == (self._topics.status, b"offline", False):
                link.publish([Message(self._topics.status, b"online")])

    def _publish(self, link: Link) -> None:
        now = time.monotonic()
        with self.context.database.read() as connection:
            counters = last_seen.counters(connection)
            is_due = counters != self._counters or counters.last_event != self._cursor or self._mirror.is_behind
            if not is_due and now < self._cameras_due:
                return
            if not self._leads(connection):
                self._hang_up(with_will=False)
                return
            if now >= self._times_due:
                self._mirror.doubt_times()
                self._times_due = now + TIMES_SECONDS
            stale = last_seen.last_event_before(connection, time.time() - STALE_SECONDS)
            news = events.after(connection, EVERY_CAMERA, max(self._cursor or 0, stale))
            messages = self._mirror.messages(connection, counters.revision, news)
        link.publish(messages)
        if (cursor := news[-1].serial if news else counters.last_event) != self._cursor:
            self._cursor = cursor
            link.publish([self._mark()])
        if news:
            self._progress = Progress(max(time.time() - news[-1].created_at, 0), self._progress.handled + len(news))
        self._counters, self._cameras_due = counters, now + CAMERAS_SECONDS

    def _new_mirror(self, retained: dict[str, bytes]) -> Mirror:
        return Mirror(self._topics, retained, self._slots, self.context.settings)

    def _mark(self) -> Message:
        return Message(self._topics.cursor, str(self._cursor).encode())

    def _hang_up(self, *, with_will: bool) -> None:
        link, self._link, self._mirror = self._link, None, self._new_mirror({})
        if link is not None:
            link.close(with_will=with_will)
