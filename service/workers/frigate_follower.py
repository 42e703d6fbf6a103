"""Follows Frigate's person events, logs their faces as visits, and writes each name back."""

import math
import time
from dataclasses import dataclass, field, replace

from facelearn.pipeline.cameras.addresses import Address
from facelearn.pipeline.faces import Image
from facelearn.pipeline.rejections import Rejected
from facelearn.pipeline.shots.shots import Crop
from facelearn.pipeline.tracking.body_search import head_of
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.pipeline.tracking.zones import is_watched
from facelearn.service.cameras.photos import body_scene, log_body, log_photo
from facelearn.service.context import Context
from facelearn.service.errors import Unavailable
from facelearn.service.integrations.frigate.client import Frigate
from facelearn.service.integrations.frigate.messages import TrackedObject, person_in
from facelearn.service.integrations.frigate.snapshots import EventSnapshots
from facelearn.service.integrations.mqtt.broker import Broker
from facelearn.service.integrations.mqtt.link import Link
from facelearn.service.store import audit, cameras, leases, recognitions
from facelearn.service.store.cameras import CameraRow, CameraSetup
from facelearn.service.store.recognitions import TrackName
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.workers.worker import Worker

POLL_SECONDS, RETRY_SECONDS = 0.25, 1.0
PATIENCE = 60.0
"""For this many seconds after an event's last message, fetching its picture and writing its label are tried again."""
REMEMBERED = 2000


@dataclass
class _Followed:
    person: TrackedObject
    snapshots: EventSnapshots
    heard_at: float = 0.0
    due_at: float = 0.0
    examined: float | None = None
    """The frame time of the latest picture that has been examined."""
    is_labelled: bool = False
    began_at: float = field(default_factory=time.time)
    has_shown_a_face: bool = False
    body: TrackReport | None = None
    """A report of the person's body, from the latest picture that had them within the zones.

    It is kept only while they have shown no face.
    """


class FrigateFollower(Worker):
    """The worker that follows Frigate's events. It works only beside the MQTT publisher that is connected."""

    def __init__(self, context: Context, mqtt_id: str, broker: Broker) -> None:
        super().__init__(context, "Frigate")
        self._id, self._broker, settings = mqtt_id, broker, context.settings
        assert settings.frigate_url
        self._frigate = Frigate(settings.frigate_url.get_secret_value(), verify_tls=settings.frigate_verify_tls)
        self._link: Link | None = None
        self._linked_at = 0.0
        self._events: dict[str, _Followed] = {}
        self._fault: str | None = None

    def step(self) -> None:
        with self.context.database.read() as connection:
            leads = leases.first_living(connection, "mqtt") == self._id
        if not leads:
            self._hang_up()
            self.stopping.wait(RETRY_SECONDS)
            return
        self._listen()
        now = time.monotonic()
        # One event at a time, so that newer pictures take the place of those that wait.
        if due := [each for each in self._events.values() if each.due_at <= now < each.heard_at + PATIENCE]:
            event = min(due, key=lambda each: each.due_at)
            event.due_at = now + RETRY_SECONDS
            try:
                if self._work_on(event):
                    event.due_at = math.inf
            except Unavailable as outage:
                self._fault = outage.detail

    def problems(self) -> list[str]:
        return [*super().problems(), *filter(None, [self._fault])]

    def finish(self) -> None:
        self._hang_up()
        self._frigate.close()

    def _listen(self) -> None:
        settings, now = self.context.settings, time.monotonic()
        try:
            if self._link is None:
                self._link = Link(self._broker, f"facelearn-{settings.mqtt_prefix}-frigate", None)
                self._link.subscribe([f"{settings.frigate_prefix}/events"])
                self._linked_at = now
            is_busy = any(each.due_at <= now < each.heard_at + PATIENCE for each in self._events.values())
            messages = self._link.receive(0 if is_busy else POLL_SECONDS)
            while more := self._link.receive(0):
                messages += more
        except Unavailable:
            self._hang_up()
            raise
        for person in filter(None, (person_in(message.payload) for message in messages if not message.retain)):
            new = _Followed(person, EventSnapshots(self._frigate, settings.upload_limits))
            event = self._events[person.id] = self._events.pop(person.id, new)
            event.person, event.heard_at, event.due_at = person, now, min(event.due_at, now)
        while len(self._events) > REMEMBERED:
            del self._events[next(iter(self._events))]

    def _work_on(self, event: _Followed) -> bool:
        """Examines an event's latest picture, and writes the person's name to Frigate once there is one.

        Returns whether there is nothing more to do until the event's next message.
        """
        person, track_id = event.person, f"frigate-{event.person.id}"
        if event.is_labelled or not (camera := self._camera(person.camera)).enabled:
            return True
        if (named := self._named(track_id)) is None and event.examined != person.snapshot.frame_time:
            if not self._examine(event, camera, track_id):
                return False
            event.examined = person.snapshot.frame_time
            named = self._named(track_id)
        if person.has_ended and camera.bodies and event.body:
            log_body(self.context, camera, replace(event.body, last_seen=time.time()))
            event.body = None
        if person.has_ended and named is None:  # Until then, a better picture may earn a name from the gate.
            named = self._guessed(track_id)
        if named and named.name:
            event.is_labelled, self._fault = self._frigate.label(person.id, named.name, named.score), None
        return named is None or event.is_labelled

    def _examine(self, event: _Followed, camera: CameraRow, track_id: str) -> bool:
        """Logs the person's face in Frigate's latest picture of them. Returns False if that has to be tried again."""
        try:
            photo = event.snapshots.frame_of(event.person, is_latest=event.heard_at >= self._linked_at)
        except Rejected as rejected:
            self._fault = f"Frigate's picture of the event cannot be used. {rejected.detail}"
            return True
        self._fault = None
        if photo is None:
            return False
        faces = log_photo(self.context, camera, photo, time.time(), of=(track_id, event.person.snapshot.place))
        _note_body(event, camera, photo, track_id, has_face=any(face.is_usable for face in faces))
        return True

    def _named(self, track_id: str) -> TrackName | None:
        """The name that this face has earned by itself, if any. Its visit may have one from other faces."""
        with self.context.database.read() as connection:
            named = recognitions.name_of_track(connection, track_id)
        return named if named and named.name else None

    def _guessed(self, track_id: str) -> TrackName | None:
        """The name of this face's visit, if that is the ensemble's guess."""
        with self.context.database.read() as connection:
            visit = recognitions.of_track(connection, track_id)
        return TrackName(visit.person_id, visit.name, visit.score) if visit and not visit.verified else None

    def _camera(self, name: str) -> CameraRow:
        with self.context.database.read() as connection:
            if known := [camera for camera in cameras.every(connection, EVERY_CAMERA) if camera.frigate_name == name]:
                return known[0]
        with self.context.database.write() as connection:
            camera = cameras.add(connection, CameraSetup(name, Address("")), frigate_name=name)
            audit.note(connection, "camera.add", camera.id)
        return camera

    def _hang_up(self) -> None:
        link, self._link = self._link, None
        if link:
            link.close(with_will=False)


def _note_body(event: _Followed, camera: CameraRow, photo: Image, track_id: str, *, has_face: bool) -> None:
    event.has_shown_a_face |= has_face
    box = event.person.snapshot.place.within(photo)
    if event.has_shown_a_face or not camera.bodies:
        event.body = None
    elif box.area and is_watched(cameras.setup(camera).zones, head_of(box), photo):
        span, crop = (event.began_at, time.time()), Crop.of_body(photo, box)
        report = TrackReport.of_body(track_id, span, box, crop, body_id=None, ended=True)
        event.body = replace(report, scene=body_scene(camera, photo, box, report.last_seen))
