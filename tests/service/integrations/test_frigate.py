"""Against a stand-in that follows Frigate's API and MQTT messages, and a real broker."""

import json

import pytest

from tests.support.broker import Mosquitto, Subscriber
from tests.support.datasets import collins, hopper
from tests.support.pictures import empty_room, other_photo, portrait, saved, side_by_side
from tests.support.running import cli
from tests.support.stand_ins import FrigateStandIn
from tests.support.waiting import until

pytestmark = pytest.mark.slow
LEFT, RIGHT = [0, 0, 512, 600], [512, 0, 1024, 600]


def message(id, box, *, at=1.0, label="person", camera="porch", end_time=None):
    after = {
        "id": id,
        "camera": camera,
        "label": label,
        "sub_label": None,
        "false_positive": False,
        "end_time": end_time,
        "box": [0, 0, 9, 9],
    }
    after["snapshot"] = {"frame_time": at, "box": box, "score": 0.8}
    return json.dumps({"type": "end" if end_time else "update", "before": after, "after": after})


@pytest.fixture
def parts():
    with Mosquitto() as broker, Subscriber(broker) as publisher, FrigateStandIn() as frigate:
        yield broker, publisher, frigate


def test_each_event_gets_the_name_of_its_own_face_and_a_stranger_gets_none(parts, start):
    broker, publisher, frigate = parts
    api = start(mqtt_url=broker.url, frigate_url=frigate.url.replace("://", "://admin:p%40ss@"))
    api.enroll("Grace Hopper", other_photo("hopper"))
    both = saved(side_by_side(collins(), hopper()))
    frigate.snapshots |= {"1.0-left": both, "2.0-right": saved(empty_room(0.1)[0]), "3.0-dog": both}

    def tell(text, until_then):
        until(lambda: publisher.publish("frigate/events", text) or until_then())

    publisher.publish("frigate/events", b"not JSON")
    tell(message("1.0-left", LEFT), api.seen)
    publisher.publish("frigate/events", message("3.0-dog", RIGHT, label="dog"))
    tell(message("2.0-right", RIGHT), lambda: any("2.0-right" in path for path, *_ in frigate.requests))
    frigate.snapshots["2.0-right"] = both
    tell(message("2.0-right", RIGHT, at=2.0), lambda: frigate.labels)
    assert (frigate.labels, api.seen()) == ({"2.0-right": "Grace Hopper"}, [None, "Grace Hopper"])
    assert [(camera["name"], camera["frigate_name"]) for camera in api.items("/v1/cameras")] == [("porch", "porch")]
    assert sum("snapshot" in path and "Authorization" in headers for path, headers, _ in frigate.requests) == 3
    start.stop()


def test_a_face_that_the_gate_refuses_gets_no_label_from_the_visit_that_it_joins(parts, start):
    broker, publisher, frigate = parts
    api = start(mqtt_url=broker.url, frigate_url=frigate.url.replace("://", "://admin:p%40ss@"))
    frigate.snapshots |= dict.fromkeys(["1.0-a", "2.0-b", "3.0-c"], portrait("hopper"))
    api.enroll("Grace Hopper", other_photo("hopper"))

    def tell(id, until_then):
        until(lambda: publisher.publish("frigate/events", message(id, LEFT)) or until_then())

    tell("1.0-a", lambda: frigate.labels)
    api.enroll("Grace Hopper", portrait("collins"), replace=True)
    last_seen = api.items("/v1/recognitions")[0]["last_seen"]
    tell("2.0-b", lambda: api.items("/v1/recognitions")[0]["last_seen"] > last_seen)
    api.enroll("Grace Hopper", other_photo("hopper"), replace=True)
    tell("3.0-c", lambda: "3.0-c" in frigate.labels)
    assert (list(frigate.labels), api.seen()) == (["1.0-a", "3.0-c"], ["Grace Hopper"])
    start.stop()


def test_a_person_who_ends_with_no_face_is_a_visit_on_a_camera_with_bodies(parts, start):
    broker, publisher, frigate = parts
    api = start(mqtt_url=broker.url, frigate_url=frigate.url.replace("://", "://admin:p%40ss@"))
    nothing = saved(empty_room(0.1)[0])
    frigate.snapshots |= {"1.0-off": nothing, "2.0-face": portrait("hopper"), "3.0-none": nothing}

    def tell(id, **more):
        asked = len(frigate.requests)
        until(lambda: publisher.publish("frigate/events", message(id, LEFT, **more)) or len(frigate.requests) > asked)

    tell("1.0-off", end_time=9)
    (camera,) = api.items("/v1/cameras")
    assert api.patch(f"/v1/cameras/{camera['id']}", json={"bodies": True}).json()["bodies"]
    tell("2.0-face")
    until(api.seen)
    frigate.snapshots["2.0-face"] = nothing
    tell("2.0-face", at=2.0, end_time=9)
    tell("3.0-none")
    assert api.seen(reason="no_face") == []
    publisher.publish("frigate/events", message("3.0-none", LEFT, end_time=9))
    (visit,) = until(lambda: api.items("/v1/recognitions", reason="no_face"))
    assert (api.get(f"/v1/recognitions/{visit['id']}/image").status_code, len(api.seen(bodies=True))) == (200, 2)
    start.stop()


def test_a_wrong_login_shows_in_the_status_and_its_password_does_not(parts, start):
    broker, publisher, frigate = parts
    api = start(mqtt_url=broker.url, frigate_url=frigate.url.replace("://", "://admin:marker@"))
    until(
        lambda: (
            publisher.publish("frigate/events", message("1.0-a", LEFT))
            or "refuses the login" in api.get("/v1/status").text
        )
    )
    assert "marker" not in api.get("/v1/status").text
    start.stop()
    assert "--mqtt-url" in cli("serve", "--frigate-url", frigate.url).stderr
