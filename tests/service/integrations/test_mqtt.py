"""MQTT and Home Assistant's discovery, against a real broker."""

import json
import re
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from sqlalchemy import update

from facelearn.service.app.supervisor import Supervisor
from facelearn.service.cli.commands.serve import read_settings
from facelearn.service.errors import Refusal
from facelearn.service.settings import Settings
from facelearn.service.store import leases, retention, schema, visits
from facelearn.service.workers import mqtt_publisher
from tests.support.broker import Mosquitto, Subscriber
from tests.support.pictures import frames, portrait
from tests.support.replay import Camera
from tests.support.reports import announce
from tests.support.running import name_in
from tests.support.servers import Link
from tests.support.streams import silent_server
from tests.support.waiting import until

STATUS, EVENTS = "facelearn/status", "facelearn/events"


@pytest.fixture
def broker(monkeypatch):
    monkeypatch.setattr(mqtt_publisher, "CAMERAS_SECONDS", 0)
    monkeypatch.setattr(mqtt_publisher, "LONGEST_PAUSE", 0)
    monkeypatch.setattr(mqtt_publisher, "TIMES_SECONDS", 3600)  # So that it hides no change that went unnoticed.
    with Mosquitto() as server:
        yield server


@pytest.fixture
def heard(broker):
    with Subscriber(broker) as subscriber:
        yield subscriber


@pytest.fixture
def add_camera():
    with silent_server() as silent:
        yield lambda api: api.add_camera(f"http://127.0.0.1:{silent.getsockname()[1]}/")


def visit(api, camera_id, person):
    """Returns its id, once it has ended. A stranger takes longer to be called one."""
    Camera(api, camera_id).play(frames(person)[: 10 if person == "hopper" else 20])
    (id,) = (each["id"] for each in api.items("/v1/recognitions") if not each["ended"])
    with api.context.database.write() as connection:
        visits.end(connection, [id])
        announce(connection, "ended", id)
    return id


def entities(broker):
    """Each entity's state by its device's name and its own, found as Home Assistant finds it."""
    retained, found = broker.retained(), {}
    for topic in retained:
        if topic.startswith("homeassistant/"):
            assert re.fullmatch(
                r"homeassistant/(sensor|binary_sensor|event|image)/[\w-]+/[\w-]+/config", topic, re.ASCII
            )
            config = json.loads(retained[topic])
            assert (config["availability_topic"], len(config["device"]["identifiers"])) == (STATUS, 1)
            state = retained.get(config.get("state_topic") or config["image_topic"])
            if state and "value_template" in config:
                state = json.loads(state)[re.fullmatch(r"{{ value_json\.(\w+) }}", config["value_template"])[1]]
            found[config["device"]["name"], config["name"]] = state
    return found


def shows(broker, device, entity, state):
    until(lambda: entities(broker).get((device, entity), "no such entity") == state)


def holds(broker, trace):
    return any(trace in topic.encode() + payload for topic, payload in broker.retained().items())


@pytest.mark.slow
def test_entities_follow_visits_corrections_merges_and_deletions(either_store, start, broker, heard, add_camera):
    api = start(mqtt_url=broker.url)
    door, hopper = add_camera(api), api.enroll("Grace Hopper", portrait("hopper"))["person"]["id"]
    empty = [("door", "Last person"), ("door", "Face"), ("door", "Last face"), ("Grace Hopper", "Last seen")]
    empty += [("door", f"Picture {number}") for number in range(1, 9)]
    until(lambda: entities(broker) == dict.fromkeys(empty) | {("door", "Online"): b"online"})

    first = visit(api, door, "hopper")
    shows(broker, "door", "Last person", "Grace Hopper")
    shows(broker, "Grace Hopper", "Last seen", api.get(f"/v1/recognitions/{first}").json()["last_seen"])
    second = visit(api, door, "collins")
    shows(broker, "door", "Last person", "Stranger")
    assert json.loads(broker.retained()[f"facelearn/camera/{door}/person"])["reason"] == "stranger"
    shows(broker, "door", "Last face", crop := api.get(f"/v1/recognitions/{second}/image").content)
    collins = api.enroll("Eileen Collins", recognition_id=second)["person"]["id"]
    shows(broker, "door", "Last person", "Eileen Collins")

    until(lambda: len(heard.payloads(EVENTS)) == 5)
    assert [event["type"] for event in heard.documents(EVENTS)] == [
        "recognized",
        "ended",
        "unknown",
        "ended",
        "corrected",
    ]
    fired = heard.documents(f"facelearn/camera/{door}/event")
    assert [(each["event_type"], each["id"]) for each in fired] == [("recognized", first), ("unknown", second)]
    assert not holds(broker, b"event_id")

    api.post(f"/v1/people/{collins}/merge", json={"into": hopper})
    shows(broker, "door", "Last person", "Grace Hopper")
    shows(broker, "Grace Hopper", "Last seen", api.get(f"/v1/recognitions/{second}").json()["last_seen"])
    until(lambda: not holds(broker, collins.encode()))
    api.delete(f"/v1/people/{hopper}")
    until(lambda: not any(holds(broker, trace) for trace in (b"Hopper", hopper.encode(), crop)))
    api.delete(f"/v1/cameras/{door}")
    until(lambda: broker.retained().keys() == {STATUS, "facelearn/cursor"})


@pytest.mark.slow
def test_a_name_stays_text_and_is_told_from_a_stranger(start, broker, heard, add_camera):
    api = start(mqtt_url=broker.url)
    door, person = add_camera(api), api.enroll("Grace Hopper", portrait("hopper"))["person"]["id"]
    visit(api, door, "hopper")
    shows(broker, "door", "Last person", "Grace Hopper")
    topics = broker.retained().keys()
    quoted = {name: f'"{name}"' for name in ("unknown", "None", "unavailable", "Stranger")}
    for name in (*quoted, '{{ 1+1 }} A/B #1 "李雷"'):
        api.patch(f"/v1/people/{person}", json={"name": name})
        shows(broker, "door", "Last person", quoted.get(name, name))
        state = json.loads(broker.retained()[f"facelearn/camera/{door}/person"])
        assert (state["name"], state["person_id"], broker.retained().keys()) == (name, person, topics)
    configs = heard.documents(f"homeassistant/sensor/facelearn/{person}_last_seen/config")
    assert (len({config["unique_id"] for config in configs}), configs[-1]["device"]["name"]) == (1, name)
    assert len(heard.payloads(f"homeassistant/event/facelearn/{door}_face/config")) == 1

    heard.publish("homeassistant/status", "online")
    until(lambda: len(heard.payloads(f"homeassistant/event/facelearn/{door}_face/config")) == 2)


@pytest.mark.slow
def test_what_happened_while_it_was_stopped_is_made_good(start, broker, heard, add_camera):
    api = start(mqtt_url=broker.url)
    door, hopper = add_camera(api), api.enroll("Grace Hopper", portrait("hopper"))["person"]["id"]
    visit(api, door, "hopper")
    until(lambda: broker.retained().get("facelearn/cursor") == b"2")
    foreign = "homeassistant/sensor/other/thing/config"

    api = start()
    until(lambda: broker.retained()[STATUS] == b"offline")
    api.delete(f"/v1/people/{hopper}")
    stranger = visit(api, door, "collins")
    with api.context.database.write() as connection:  # Its first event is old, and its second is not.
        for kind, age in (("unknown", 61), ("ended", -600)):
            aged = update(schema.events).where(schema.events.c.type == kind).values(created_at=time.time() - age)
            connection.execute(aged)
    heard.publish(foreign, "{}", retain=True)

    api = start(mqtt_url=broker.url)
    until(lambda: len(heard.payloads(EVENTS)) >= 3)
    told = [(event["type"], name_in(event)) for event in heard.documents(EVENTS)]
    assert told == [("recognized", "Grace Hopper"), ("ended", "Grace Hopper"), ("ended", None)]
    retained, face = broker.retained(), f"facelearn/camera/{door}/face"
    assert (retained[STATUS], retained[foreign], holds(broker, hopper.encode())) == (b"online", b"{}", False)
    assert retained[face] == api.get(f"/v1/recognitions/{stranger}/image").content

    retention.enforce(api.context.database, api.context.settings, time.time() + 8 * retention.DAY)
    until(lambda: face not in broker.retained())
    assert holds(broker, b"Stranger")


def test_the_documented_automation_fires_for_its_person_and_outlasts_its_camera(start, broker, heard, add_camera):
    def holds_for(attributes):
        """The condition is Python as well as Jinja. A removed entity has no state, and an unavailable one no event."""
        page = (Path(__file__).parents[3] / "docs/integrations/mqtt.md").read_text(encoding="utf-8")
        condition = re.search(r"{{(.*)}}", page, re.S)[1]
        state = None if attributes is None else SimpleNamespace(attributes=attributes)
        return eval(f"({condition})", {"trigger": SimpleNamespace(to_state=state)})

    api = start(mqtt_url=broker.url)
    until(lambda: heard.payloads(STATUS))
    camera = add_camera(api)
    api.enroll("Grace", portrait("hopper"))
    visit(api, camera, "hopper")
    stranger = visit(api, camera, "collins")
    until(lambda: len(heard.documents(f"facelearn/camera/{camera}/event")) == 2)
    states = [*heard.documents(f"facelearn/camera/{camera}/event"), {}, None]
    assert [holds_for(attributes) for attributes in states] == [True, False, False, False]

    api.post(f"/v1/recognitions/{stranger}/correction", json={"verdict": "not_a_face"})
    until(lambda: heard.documents(EVENTS)[-1]["replaces"] == stranger, 10)


@pytest.mark.slow
def test_it_outlasts_a_broker_that_is_late_out_of_reach_or_emptied(start, broker, caplog):
    link = Link(broker.port)
    api = start(mqtt_url=broker.url_at(link.port))
    until(lambda: "Cannot reach the MQTT broker" in caplog.text)
    until(lambda: "Cannot reach the MQTT broker" in "".join(api.get("/v1/status").json()["problems"]), 10)
    hopper = api.enroll("Grace Hopper", portrait("hopper"))["person"]["id"]
    with link:
        shows(broker, "Grace Hopper", "Last seen", None)
        until(lambda: not api.get("/v1/status").json()["problems"])
    until(lambda: broker.retained()[STATUS] == b"offline")
    api.delete(f"/v1/people/{hopper}")
    api.enroll("Eileen Collins", portrait("collins"))
    with link:
        until(lambda: entities(broker) == {("Eileen Collins", "Last seen"): None})
        broker.stop()
    broker.start()
    with link:
        shows(broker, "Eileen Collins", "Last seen", None)
        assert broker.retained()[STATUS] == b"online"


@pytest.mark.slow
def test_of_two_processes_one_publishes_and_the_other_takes_over(start, broker, heard, redis, add_camera):
    api = start(redis_url=redis.url)
    api.enroll("Grace Hopper", portrait("hopper"))
    door, settings = add_camera(api), Settings(**dict(api.context.settings) | {"mqtt_url": broker.url})
    supervisors = sorted((Supervisor(settings, []) for _ in range(2)), key=lambda supervisor: supervisor._ids["mqtt"])
    with supervisors[1]:
        until(lambda: heard.payloads(STATUS))
        with supervisors[0]:
            until(
                lambda: (
                    heard.payloads(STATUS).count(b"online") >= 2 and supervisors[1]._workers["mqtt"][0]._link is None
                )
            )
            first = visit(api, door, "hopper")
            until(lambda: broker.retained()["facelearn/cursor"] == b"2")
            assert supervisors[1]._workers["mqtt"][0].progress().handled == 0
            assert 'facelearn_workers{kind="mqtt"} 2' in api.get("/metrics").text
        second = visit(api, door, "collins")
        until(lambda: len(heard.payloads(EVENTS)) >= 4)
        assert [event["id"] for event in heard.documents(EVENTS)] == [first, first, second, second]
        assert broker.retained()[STATUS] == b"online"
    until(lambda: broker.retained()[STATUS] == b"offline")
    with api.context.database.read() as connection:
        assert leases.living(connection, "mqtt") == []


def test_the_login_and_the_certificate_are_checked_and_no_log_quotes_the_login(start, broker, caplog, monkeypatch):
    caplog.set_level("INFO", "facelearn")
    start(mqtt_url=broker.url_at(broker.port, password="marker"), no_workers=True)
    until(lambda: "Not authorized" in caplog.text)
    secure = broker.url_at(broker.tls_port, "mqtts")
    api = start(mqtt_url=secure, mqtt_prefix="hall", mqtt_discovery_prefix="a/b", no_workers=True)
    until(lambda: "certificate verify failed" in caplog.text)
    monkeypatch.setenv("SSL_CERT_FILE", str(broker.certificate))
    person = api.offer("Grace Hopper", portrait("hopper")).json()["person"]["id"]
    until(lambda: broker.retained().keys() >= {"hall/status", f"a/b/sensor/hall/{person}_last_seen/config"})
    assert "marker" not in caplog.text + api.get("/v1/status").text + repr(api.context.settings)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mqtt_url": "http://user:marker@127.0.0.1:1"}, "must look like"),
        ({"mqtt_url": "mqtt://user:marker/x@127.0.0.1:1"}, "percent-encoded"),
        ({"mqtt_url": "mqtt://127.0.0.1:1#marker@127.0.0.1:1"}, "percent-encoded"),
        ({"mqtt_url": "mqtt://user:marker@"}, "must look like"),
        ({"mqtt_prefix": "a/b"}, "mqtt_prefix"),
        ({"mqtt_discovery_prefix": "#"}, "mqtt_discovery_prefix"),
    ],
)
def test_a_wrong_setting_stops_the_start(options, cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        Supervisor(read_settings(**options), ["api"])
    assert "marker" not in refusal.value.detail


def test_a_start_without_the_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "paho", None)
    with pytest.raises(Refusal, match=r"facelearn\[mqtt\]"):
        Supervisor(Settings(mqtt_url="mqtt://127.0.0.1:1"), ["api"])
