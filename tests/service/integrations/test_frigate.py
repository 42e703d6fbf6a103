"""The whole service, between a stand-in for Frigate and a real broker."""

import math
import time
from contextlib import ExitStack
from functools import reduce

import pytest

from facelearn.pipeline.cameras.addresses import Address
from facelearn.service.integrations.frigate import client, snapshots
from facelearn.service.store import cameras, scenes
from facelearn.service.store.cameras import CameraSetup
from tests.support.broker import Mosquitto, Subscriber
from tests.support.datasets import collins, hopper
from tests.support.frigate import VERSIONS, FrigateStandIn
from tests.support.pictures import empty_room, other_photo, portrait, side_by_side
from tests.support.running import cli
from tests.support.waiting import until

pytestmark = pytest.mark.slow
LEFT, RIGHT = [0, 0, 512, 600], [512, 0, 1024, 600]


class Site:
    def __init__(self, api, frigate, broker, publisher):
        self.api, self.frigate, self.broker, self.publisher = api, frigate, broker, publisher

    def publish(self, message):
        self.publisher.publish("frigate/events", message)

    def tell(self, message, until_then):
        """Repeats a message, since the service may not have subscribed yet."""
        until(lambda: self.publish(message) or until_then())

    def status(self):
        return self.api.get("/v1/status").text


@pytest.fixture
def follow(start):
    """Starts a service that follows a stand-in."""
    with ExitStack() as running:

        def follow(*arguments, password="p%40ss", **settings):
            broker = running.enter_context(Mosquitto())
            publisher = running.enter_context(Subscriber(broker))
            frigate = running.enter_context(FrigateStandIn(*arguments, **settings))
            running.callback(start.stop)
            api = start(mqtt_url=broker.url, frigate_url=frigate.url_with(password))
            return Site(api, frigate, broker, publisher)

        yield follow


def test_each_event_gets_the_name_of_its_own_face_and_a_stranger_gets_none(follow):
    site = follow()
    api, frigate = site.api, site.frigate
    api.enroll("Grace Hopper", other_photo("hopper"))
    both = side_by_side(collins(), hopper())
    site.publish(b"not JSON")
    site.tell(frigate.see("1.0-left", both, LEFT), api.seen)
    site.publish(frigate.see("3.0-dog", both, RIGHT, label="dog"))
    site.tell(frigate.see("2.0-right", empty_room(0.1)[0], RIGHT), lambda: "2.0-right" in frigate.served)
    site.tell(frigate.see("2.0-right", both, RIGHT), lambda: frigate.labels)
    assert (frigate.labels, api.seen()) == ({"2.0-right": "Grace Hopper"}, [None, "Grace Hopper"])
    assert [(camera["name"], camera["frigate_name"]) for camera in api.items("/v1/cameras")] == [("porch", "porch")]
    assert frigate.asked_for("snapshot") == 3


@pytest.mark.parametrize("version", VERSIONS)
def test_nobody_gets_the_name_of_their_neighbour(follow, version):
    site = follow(version, height=300)
    api, frigate = site.api, site.frigate
    api.enroll("Grace Hopper", other_photo("hopper"))
    api.enroll("Eileen Collins", other_photo("collins"))
    both, swapped = side_by_side(collins(), hopper()), side_by_side(hopper(), collins())

    outdated = frigate.see("1.0-crosses", both, LEFT)
    latest = frigate.see("1.0-crosses", swapped, RIGHT)
    site.tell(outdated, lambda: frigate.asked_for("1.0-crosses"))
    # At half the size, Hopper stands where Collins does in the frame.
    row = reduce(side_by_side, [0 * hopper(), collins(), 0 * hopper(), hopper()])
    frigate.see("2.0-short", row, RIGHT)
    site.publish(frigate.end("2.0-short"))
    until(lambda: "2.0-short" in frigate.labels)
    assert frigate.labels == {"2.0-short": "Eileen Collins"}
    site.publish(latest)
    until(lambda: "1.0-crosses" in frigate.labels)
    assert (frigate.labels["1.0-crosses"], set(api.seen())) == ("Eileen Collins", {"Eileen Collins"})


def test_a_replay_makes_no_camera_and_no_visit(follow):
    site = follow()
    api, frigate = site.api, site.frigate
    api.enroll("Grace Hopper", other_photo("hopper"))
    with api.context.database.write() as connection:
        cameras.add(connection, CameraSetup("_replay_yard", Address("")), frigate_name="_replay_yard")
    site.tell(frigate.see("1.0-first", 0 * hopper(), LEFT), lambda: frigate.asked_for("1.0-first"))
    site.publish(frigate.see("2.0-new", hopper(), LEFT, camera="_replay_porch"))
    site.publish(frigate.see("3.0-known", hopper(), LEFT, camera="_replay_yard"))
    site.publish(frigate.see("4.0-live", hopper(), LEFT))
    until(lambda: "4.0-live" in frigate.labels)
    assert sorted(camera["name"] for camera in api.items("/v1/cameras")) == ["_replay_yard", "porch"]
    assert (frigate.labels, api.seen()) == ({"4.0-live": "Grace Hopper"}, ["Grace Hopper"])


def test_a_face_that_the_gate_refuses_gets_no_label_from_the_visit_that_it_joins(follow):
    site = follow()
    api, frigate = site.api, site.frigate
    api.enroll("Grace Hopper", other_photo("hopper"))
    site.tell(frigate.see("1.0-a", hopper(), LEFT), lambda: frigate.labels)
    api.enroll("Grace Hopper", portrait("collins"), replace=True)
    last_seen = api.items("/v1/recognitions")[0]["last_seen"]
    site.tell(frigate.see("2.0-b", hopper(), LEFT), lambda: api.items("/v1/recognitions")[0]["last_seen"] > last_seen)
    api.enroll("Grace Hopper", other_photo("hopper"), replace=True)
    site.tell(frigate.see("3.0-c", hopper(), LEFT), lambda: "3.0-c" in frigate.labels)
    assert (list(frigate.labels), api.seen()) == (["1.0-a", "3.0-c"], ["Grace Hopper"])


def test_a_person_who_ends_with_no_face_is_a_visit_on_a_camera_with_bodies(follow, caplog):
    site = follow()
    api, frigate = site.api, site.frigate
    nothing = empty_room(0.1)[0]

    def tell(message):
        asked = frigate.asked_for("snapshot")
        site.tell(message, lambda: frigate.asked_for("snapshot") > asked)

    frigate.see("1.0-off", nothing, LEFT)
    tell(frigate.end("1.0-off"))
    (camera,) = api.items("/v1/cameras")
    assert api.patch(f"/v1/cameras/{camera['id']}", json={"bodies": True, "scenes": True}).json()["bodies"]
    tell(frigate.see("2.0-face", hopper(), LEFT))
    until(api.seen)
    frigate.see("2.0-face", nothing, LEFT)
    tell(frigate.end("2.0-face"))
    tell(frigate.see("3.0-none", nothing, LEFT))
    tell(frigate.see("4.0-next", nothing, LEFT))  # Events are taken in turn, so the one before is done.
    assert api.seen(reason="no_face") == []
    site.publish(frigate.end("3.0-none"))
    (visit,) = until(lambda: api.items("/v1/recognitions", reason="no_face"))
    assert (api.get(f"/v1/recognitions/{visit['id']}/image").status_code, len(api.seen(bodies=True))) == (200, 2)
    assert "unexpected error" not in caplog.text
    with api.context.database.read() as connection:  # Either may be in the other's frame, though logged apart.
        assert len(scenes.showing(connection, [api.items("/v1/recognitions")[0]["id"]])) == 2


def test_a_label_that_fails_is_written_later_with_no_further_snapshot(follow):
    site = follow()
    frigate, answer = site.frigate, site.frigate.answer
    site.api.enroll("Grace Hopper", other_photo("hopper"))
    frigate.answer = lambda path, *rest: (500, b"", {}) if "sub_label" in path else answer(path, *rest)
    site.tell(frigate.see("1.0-a", hopper(), LEFT), lambda: frigate.asked_for("sub_label"))
    site.publish(frigate.see("1.0-a", collins(), LEFT))
    site.tell(frigate.see("2.0-next", 0 * hopper(), LEFT), lambda: "2.0-next" in frigate.served)
    frigate.answer = answer
    assert until(lambda: frigate.labels) == {"1.0-a": "Grace Hopper"}
    assert frigate.served.count("1.0-a") == 1


def test_without_a_clean_copy_the_status_says_so_and_what_came_before_the_end_still_counts(follow):
    site = follow("0.17", clean_copy=False)
    api, frigate = site.api, site.frigate
    api.enroll("Grace Hopper", other_photo("hopper"))
    site.tell(frigate.see("1.0-live", hopper(), LEFT), lambda: frigate.labels)
    (camera,) = api.items("/v1/cameras")
    api.patch(f"/v1/cameras/{camera['id']}", json={"bodies": True})
    site.publish(frigate.see("2.0-turns", 0 * hopper(), LEFT))
    until(lambda: frigate.served.count("2.0-turns") == 3)
    frigate.see("2.0-turns", hopper(), LEFT)
    site.publish(frigate.end("2.0-turns"))
    until(lambda: api.seen(reason="no_face") and "clean_copy" in site.status())
    assert frigate.labels == {"1.0-live": "Grace Hopper"}


def test_time_alone_does_not_vouch_for_a_message_from_before_a_lost_connection(follow, monkeypatch):
    site = follow("0.17")
    api, frigate = site.api, site.frigate
    api.enroll("Grace Hopper", other_photo("hopper"))
    answer = frigate.answer
    frigate.answer = lambda path, *rest: answer(path.replace("bbox=1", "bbox=0"), *rest)
    monkeypatch.setattr(snapshots, "ANNOUNCED_SECONDS", math.inf)
    site.tell(frigate.see("1.0-before", collins(), LEFT), lambda: frigate.served)
    site.broker.stop()
    frigate.see("1.0-before", hopper(), RIGHT)
    site.broker.start()
    with Subscriber(site.broker) as site.publisher:
        site.tell(frigate.see("2.0-after", hopper(), LEFT), lambda: "2.0-after" in frigate.served)
        monkeypatch.setattr(snapshots, "ANNOUNCED_SECONDS", 0)
        served = frigate.served.count("1.0-before")
        until(lambda: frigate.labels and frigate.served.count("1.0-before") > served + 5)
    assert frigate.labels == {"2.0-after": "Grace Hopper"}


def test_a_wrong_login_shows_in_the_status_and_its_password_does_not(follow):
    site = follow(password="marker")
    site.tell(site.frigate.see("1.0-a", hopper(), LEFT), lambda: "refuses the login" in site.status())
    assert "marker" not in site.status()
    assert "--mqtt-url" in cli("serve", "--frigate-url", site.frigate.url).stderr


def test_a_refused_login_is_not_repeated_for_each_event_and_works_later_by_itself(follow, monkeypatch):
    site = follow(password="later")
    api, frigate = site.api, site.frigate
    api.enroll("Grace Hopper", other_photo("hopper"))
    site.tell(frigate.see("1.0-a", hopper(), LEFT), lambda: frigate.logins)
    for id in ("2.0-b", "3.0-c", "4.0-d"):
        site.publish(frigate.see(id, 0 * hopper(), LEFT))
    until(lambda: any("4.0-d" in path for path, *_ in frigate.requests))
    assert len(frigate.logins) == 1
    until(lambda: "refuses the login" in site.status())

    frigate.password = "later"
    frigate.logins.clear()  # The stand-in's clock does not jump with ours.
    monkeypatch.setattr(client, "monotonic", lambda: time.monotonic() + client.FIRST_PAUSE)
    assert until(lambda: frigate.labels) == {"1.0-a": "Grace Hopper"}
    until(lambda: "refuses the login" not in site.status())
