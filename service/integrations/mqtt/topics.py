"""What is published where, and how Home Assistant is told about it. Topics hold our ids, never a name."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from facelearn.pipeline.names import name_key
from facelearn.service.documents import time_text
from facelearn.service.history.documents import document_of
from facelearn.service.history.presence import Present
from facelearn.service.integrations.mqtt.link import Message
from facelearn.service.integrations.mqtt.slots import NUMBERS, Slot
from facelearn.service.store.events import EventRow
from facelearn.service.store.last_seen import FIRING, AtCamera, Visitor, Whereabouts
from facelearn.service.store.wishes import OF_CAMERAS

STRANGER = "Stranger"
RESERVED = {"unknown", "unavailable", "none", name_key(STRANGER)}
"""The names that mean something other than a person when they are a sensor's state. They are published in quotes."""
LONGEST_STATE = 255


class Topics:
    def __init__(self, prefix: str, discovery_prefix: str) -> None:
        self._prefix, self._discovery = prefix, discovery_prefix
        self.status, self.cursor, self.echo = f"{prefix}/status", f"{prefix}/cursor", f"{prefix}/echo"
        self.birth = f"{discovery_prefix}/status"
        self.derived = [f"{discovery_prefix}/+/{prefix}/+/config", f"{prefix}/camera/+/+", f"{prefix}/person/+/+"]
        """The topic filters that the publisher owns.

        Whatever is retained under them and does not follow from the store is removed.
        """

    def under(self, camera_id: str) -> str:
        return f"{self._prefix}/camera/{camera_id}"

    def face(self, camera_id: str) -> str:
        return f"{self.under(camera_id)}/face"

    def person(self, camera_id: str) -> str:
        return f"{self.under(camera_id)}/person"

    def picture(self, camera_id: str, number: int) -> str:
        return f"{self.under(camera_id)}/picture-{number}"

    def caption(self, camera_id: str, number: int) -> str:
        return f"{self.under(camera_id)}/caption-{number}"

    def of_camera(self, row: AtCamera) -> Iterator[Message]:
        """Yields the messages that declare a camera's entities, and one that says whether it is online."""
        base, device = self.under(row.id), ("camera", row.id, row.camera_name)
        person = _sensor(self.person(row.id), "state")
        yield self._config(device, "sensor", "Last person", **person, icon="mdi:account")
        yield self._config(device, "event", "Face", state_topic=f"{base}/event", event_types=FIRING)
        yield self._config(device, "image", "Last face", **_image(self.face(row.id)))
        for number in NUMBERS:
            picture = _image(self.picture(row.id, number)) | {"json_attributes_topic": self.caption(row.id, number)}
            yield self._config(device, "image", f"Picture {number}", **picture, entity_category="diagnostic")
        online = {"state_topic": f"{base}/status", "payload_on": "online", "payload_off": "offline"}
        yield self._config(device, "binary_sensor", "Online", **online, device_class="connectivity")
        yield Message(f"{base}/status", b"online" if row.is_online else b"offline")

    def of_visitor(self, camera_id: str, row: Visitor | None) -> Message:
        state = {
            "state": row and _state(row.name),
            "name": row and row.name,
            "person_id": row and row.person_id,
            "verified": row and row.verified,
            "reason": row and row.reason,
            "recognition_id": row and row.id,
            "score": row and round(row.score, 2),
            "time": row and time_text(row.first_seen),
        }
        return Message(self.person(camera_id), _json(state))

    def of_slot(self, camera_id: str, number: int, slot: Slot | None) -> Message:
        caption = {"recognition_id": slot and slot.visit_id, "time": slot and time_text(slot.announced_at)}
        return Message(self.caption(camera_id, number), _json(caption))

    def of_person(self, row: Whereabouts) -> Iterator[Message]:
        topic, device = f"{self._prefix}/person/{row.id}/seen", ("person", row.id, row.name)
        yield self._config(device, "sensor", "Last seen", **_sensor(topic, "time"), device_class="timestamp")
        time = row.last_seen and time_text(row.last_seen)
        seen = {"time": time, "camera_id": row.camera_id, "camera": row.camera_name, "verified": row.verified}
        yield Message(topic, _json(seen))

    def of_presence(self, row: Whereabouts, entry: Present | None, cameras: Mapping[str, str]) -> Iterator[Message]:
        """Yields the messages that declare a person's "Inside" entity and give its state.

        `entry` is None for somebody who is not inside, and `cameras` gives each camera's name by its id.
        """
        topic, device = f"{self._prefix}/person/{row.id}/inside", ("person", row.id, row.name)
        yield self._config(device, "binary_sensor", "Inside", **_sensor(topic, "state"), device_class="presence")
        state = {
            "state": "ON" if entry else "OFF",
            "since": entry and time_text(entry.since),
            "camera_id": entry and entry.camera_id,
            "camera": entry and entry.camera_id and cameras.get(entry.camera_id),
            "manual": entry and entry.camera_id is None,
            "doubtful": entry and entry.doubtful,
            "verified": entry and entry.verified,
        }
        yield Message(topic, _json(state))

    def of_event(self, row: EventRow, picture: str | None) -> Iterator[Message]:
        """Yields the messages that announce an event. `picture` is the topic that holds the face of its visit."""
        event = document_of(row).model_dump(mode="json")
        if row.type in OF_CAMERAS:
            yield Message(f"{self._prefix}/camera-events", _json(event), retain=False)
            return
        if row.is_of_a_body:
            yield Message(f"{self._prefix}/no-face-events", _json(event), retain=False)
            return
        event["picture"] = picture
        yield Message(f"{self._prefix}/events", _json(event), retain=False)
        if fires(row):
            yield Message(f"{self.under(row.camera_id)}/event", _json({"event_type": row.type, **event}), retain=False)

    def _config(self, device: tuple[str, str, str], component: str, name: str, **options: object) -> Message:
        kind, id, device_name = device
        object_id = f"{id}_{name.lower().replace(' ', '_')}"
        config = {
            "name": name,
            "unique_id": f"{self._prefix}_{object_id}",
            "availability_topic": self.status,
            "device": {
                "identifiers": [f"{self._prefix}_{id}"],
                "name": device_name,
                "manufacturer": "facelearn",
                "model": kind.title(),
            },
        }
        return Message(f"{self._discovery}/{component}/{self._prefix}/{object_id}/config", _json(config | options))


def fires(row: EventRow) -> bool:
    """Whether an event goes to its camera's event entity."""
    return row.type in FIRING and not row.is_of_a_body and row.camera_name is not None


def visit_in(payload: bytes) -> str | None:
    """Returns the id of the visit that the payload of a camera's `person` or caption names, or None.

    The payload is checked, because other clients may have written anything to the topic.
    """
    id = _fields(payload).get("recognition_id")
    return id if isinstance(id, str) and re.fullmatch(r"[\w-]+", id, re.ASCII) else None


def slot_in(payload: bytes) -> Slot | None:
    """The slot that a caption describes."""
    try:
        time = datetime.strptime(str(_fields(payload).get("time")), "%Y-%m-%dT%H:%M:%S.%f%z").astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    visit_id = visit_in(payload)
    return None if visit_id is None else Slot(visit_id, time.timestamp())


def _fields(payload: bytes) -> Mapping[str, object]:
    try:
        document = json.loads(payload)
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def _image(topic: str) -> dict[str, str]:
    return {"image_topic": topic, "content_type": "image/jpeg"}


def _sensor(topic: str, field: str) -> dict[str, str]:
    """Returns the options of a sensor whose state is one field of the JSON in this topic.

    A null renders as None, which Home Assistant takes for no state.
    """
    return {"state_topic": topic, "value_template": f"{{{{ value_json.{field} }}}}", "json_attributes_topic": topic}


def _state(name: str | None) -> str:
    if name is None:
        return STRANGER
    return f'"{name}"' if name_key(name) in RESERVED else name[:LONGEST_STATE]


def _json(document: object) -> bytes:
    return json.dumps(document, ensure_ascii=False).encode()
