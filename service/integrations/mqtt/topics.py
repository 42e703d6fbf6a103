"""What is published where, and how Home Assistant is told about it. Topics hold our ids, never a name."""

import json
from collections.abc import Iterator

from facelearn.pipeline.names import name_key
from facelearn.service.documents import time_text
from facelearn.service.history.documents import document_of
from facelearn.service.integrations.mqtt.link import Message
from facelearn.service.store.events import EventRow
from facelearn.service.store.presence import AtCamera, Whereabouts
from facelearn.service.store.wishes import OF_CAMERAS

FIRING = ("recognized", "unknown")
STRANGER = "Stranger"
RESERVED = {"unknown", "unavailable", "none", name_key(STRANGER)}
"""As a state, each of these means something other than a name."""
LONGEST_STATE = 255


class Topics:
    def __init__(self, prefix: str, discovery_prefix: str) -> None:
        self._prefix, self._discovery = prefix, discovery_prefix
        self.status, self.cursor, self.echo = f"{prefix}/status", f"{prefix}/cursor", f"{prefix}/echo"
        self.birth = f"{discovery_prefix}/status"
        self.derived = [f"{discovery_prefix}/+/{prefix}/+/config", f"{prefix}/camera/+/+", f"{prefix}/person/+/+"]
        """Whatever is retained under these and does not follow from the store is removed."""

    def of_camera(self, row: AtCamera, jpeg: bytes | None) -> Iterator[Message]:
        base, device = f"{self._prefix}/camera/{row.id}", ("camera", row.id, row.camera_name)
        yield self._config(device, "sensor", "Last person", **_sensor(f"{base}/person", "state"), icon="mdi:account")
        yield self._config(device, "event", "Face", state_topic=f"{base}/event", event_types=FIRING)
        yield self._config(device, "image", "Last face", image_topic=f"{base}/face", content_type="image/jpeg")
        online = {"state_topic": f"{base}/status", "payload_on": "online", "payload_off": "offline"}
        yield self._config(device, "binary_sensor", "Online", **online, device_class="connectivity")
        yield Message(f"{base}/status", b"online" if row.is_online else b"offline")
        state = {
            "state": row.recognition_id and _state(row.name),
            "name": row.name,
            "person_id": row.person_id,
            "reason": row.reason,
            "recognition_id": row.recognition_id,
            "score": row.score and round(row.score, 2),
            "time": row.first_seen and time_text(row.first_seen),
        }
        yield Message(f"{base}/person", _json(state))
        if jpeg:
            yield Message(f"{base}/face", jpeg)

    def of_person(self, row: Whereabouts) -> Iterator[Message]:
        topic, device = f"{self._prefix}/person/{row.id}/seen", ("person", row.id, row.name)
        yield self._config(device, "sensor", "Last seen", **_sensor(topic, "time"), device_class="timestamp")
        time = row.last_seen and time_text(row.last_seen)
        yield Message(topic, _json({"time": time, "camera_id": row.camera_id, "camera": row.camera_name}))

    def of_event(self, row: EventRow) -> Iterator[Message]:
        event = document_of(row).model_dump(mode="json")
        if row.type in OF_CAMERAS:
            yield Message(f"{self._prefix}/camera-events", _json(event), retain=False)
            return
        if row.is_of_a_body:
            yield Message(f"{self._prefix}/no-face-events", _json(event), retain=False)
            return
        yield Message(f"{self._prefix}/events", _json(event), retain=False)
        if row.type in FIRING and row.camera_name is not None:
            topic = f"{self._prefix}/camera/{row.camera_id}/event"
            yield Message(topic, _json({"event_type": row.type, **event}), retain=False)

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


def _sensor(topic: str, field: str) -> dict[str, str]:
    """A null renders as None, which Home Assistant takes for no state."""
    return {"state_topic": topic, "value_template": f"{{{{ value_json.{field} }}}}", "json_attributes_topic": topic}


def _state(name: str | None) -> str:
    if name is None:
        return STRANGER
    return f'"{name}"' if name_key(name) in RESERVED else name[:LONGEST_STATE]


def _json(document: object) -> bytes:
    return json.dumps(document, ensure_ascii=False).encode()
