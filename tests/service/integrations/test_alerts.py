"""Webhooks that choose their events, and cameras that go offline."""

import json
import time
from base64 import b64decode
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from standardwebhooks import Webhook

from facelearn.service.cameras import outages
from facelearn.service.history.visits import VisitLog
from facelearn.service.store.wishes import Whom, Wishes
from facelearn.service.workers import housekeeping
from tests.support.broker import Mosquitto, Subscriber
from tests.support.crowds import enroll_crowd, stored_face
from tests.support.doorbell import Doorbell, visit_of
from tests.support.pictures import empty_room, other_photo, portrait
from tests.support.reports import report
from tests.support.running import name_in, problem
from tests.support.servers import Link
from tests.support.stand_ins import StandIn
from tests.support.streams import HttpCamera
from tests.support.waiting import until


@pytest.fixture
def receiver():
    with StandIn() as receiver:
        yield receiver


def hook(api, receiver, path, **wishes):
    reply = api.post("/v1/webhooks", json={"url": f"{receiver.url}/{path}", **wishes})
    assert reply.status_code == 201, reply.text
    return reply.json()


@pytest.mark.parametrize(
    ("hours", "allowed"),
    [
        ("22:00-06:00", [0, 5, 22, 23]),
        ("06:00-22:00", [6, 21]),
        ("22:00-24:00", [22, 23]),
        ("00:00-00:00", [0, 5, 6, 21, 22, 23]),
    ],
)
@pytest.mark.parametrize("day", [(3, 29), (10, 25)])
def test_hours_are_by_the_wall_clock(hours, allowed, day):
    wishes, zone = Wishes(hours=hours, tz="Europe/Oslo"), ZoneInfo("Europe/Oslo")
    times = {hour: datetime(2026, *day, hour, tzinfo=zone).timestamp() for hour in (0, 5, 6, 21, 22, 23)}
    assert [
        hour for hour, time in times.items() if wishes.allow("unknown", "door", Whom(None, "stranger"), time)
    ] == allowed


def test_a_stranger_at_the_back_door_at_night_is_told_once_with_the_face(either_store, api, receiver):
    person = api.enroll("Grace", portrait("hopper"))["person"]["id"]
    api.patch(f"/v1/people/{person}", json={"groups": ["Family"]})
    back, front, now = Doorbell(api, "back"), Doorbell(api, "front"), datetime.now(ZoneInfo("Asia/Tokyo"))
    hours = f"{now - timedelta(hours=1):%H:%M}-{now + timedelta(hours=1):%H:%M}"
    night = {"types": ["unknown"], "camera_ids": [back.id], "hours": hours, "cooldown": 600, "include_image": True}
    hooks = {
        "night": night | {"tz": "Asia/Tokyo"},
        "day": night,
        "family": {"groups": ["family"]},
        "strangers": {"known": False},
        "all": {},
    }
    for path, wishes in hooks.items():
        hook(api, receiver, path, **wishes)
    front.ring(portrait("collins"))
    back.ring(other_photo("hopper"))
    visit = back.ring(portrait("collins"))[0]["recognition"]["id"]
    stored_face(api.context, 1, now.timestamp(), camera=back.id)
    until(lambda: not any(each["waiting"] for each in api.items("/v1/webhooks")))
    assert [len(receiver.documents(f"/{path}")) for path in hooks] == [1, 0, 1, 3, 4]
    assert (
        b64decode(receiver.documents("/night")[0]["data"]["image"])
        == api.get(f"/v1/recognitions/{visit}/image").content
    )
    assert "image" not in receiver.documents("/all")[0]["data"]


def told(api, receiver, path):
    until(lambda: not any(each["waiting"] for each in api.items("/v1/webhooks")))
    return [(each["type"].removeprefix("recognition."), name_in(each["data"])) for each in receiver.documents(path)]


def test_whoever_was_told_a_name_is_told_when_it_is_taken_back(either_store, api, receiver):
    enrollment = api.enroll("Grace", portrait("hopper"))
    api.enroll("Eileen", portrait("collins"))
    api.patch(f"/v1/people/{enrollment['person']['id']}", json={"groups": ["Watched"]})
    hooks = {
        "group": {"groups": ["watched"]},
        "known": {"known": True},
        "names": {"groups": ["watched"], "types": ["recognized"]},
        "others": {"groups": ["Family"]},
    }
    for path, wishes in hooks.items():
        hook(api, receiver, path, **wishes)
    first, _ = (visit_of(api, other_photo("hopper", n)) for n in (0, 20))
    assert told(api, receiver, "/group") == [("recognized", "Grace")] * 2
    api.correct(first, "stranger")
    api.delete(f"/v1/enrollments/{enrollment['id']}")
    taken_back = [*[("recognized", "Grace")] * 2, *[("corrected", None)] * 2]
    assert [told(api, receiver, f"/{path}") for path in hooks] == [taken_back, taken_back, taken_back[:2], []]

    api.correct(first, name="Eileen")
    assert (told(api, receiver, "/group"), told(api, receiver, "/known")[-1]) == (taken_back, ("corrected", "Eileen"))


@pytest.mark.slow
def test_a_stranger_s_alert_is_taken_back_once_they_are_named_whatever_the_cool_down(either_store, api, receiver):
    hook(api, receiver, "strangers", types=["unknown", "corrected"], known=False, cooldown=600)
    for seed, camera in enumerate(["door", "gate"]):
        visit = stored_face(api.context, seed, time.time(), camera=camera)
        told(api, receiver, "/strangers")
        for name in ("Grace", "Eileen"):
            api.correct(visit, name=name)
            told(api, receiver, "/strangers")
    assert told(api, receiver, "/strangers") == [("unknown", None), ("corrected", "Grace")] * 2


def record(api, *reports):
    with api.context.database.write() as connection:
        VisitLog.of(api.context).record(connection, [("door", each) for each in reports], time.time())


@pytest.mark.slow
def test_the_service_s_own_second_thoughts_reach_those_who_heard_the_first(either_store, api, receiver):
    (label,), now = enroll_crowd(api.context, [1]), time.time()
    api.patch(f"/v1/people/{api.ids_by_name()['Person 1']}", json={"groups": ["Watched"]})
    hooks = {"group": {"groups": ["Watched"]}, "known": {"known": True}, "strangers": {"known": False}}
    for path, wishes in hooks.items():
        hook(api, receiver, path, **wishes)
    named, unknown = ("recognized", "Person 1"), ("unknown", None)
    for number, name in enumerate([label, None, label]):
        record(api, report("track", (now, now + number), name, score=0.55))
        told(api, receiver, "/group")
    assert [told(api, receiver, f"/{path}") for path in hooks] == [[named, unknown, named]] * 2 + [[unknown, named]]


@pytest.mark.slow
def test_a_visit_that_was_no_face_is_taken_back_though_its_person_has_left_the_group(either_store, api, receiver):
    path = f"/v1/people/{api.enroll('Grace', portrait('hopper'))['person']['id']}"
    api.patch(path, json={"groups": ["Watched"]})
    hook(api, receiver, "group", groups=["Watched"])
    visit = visit_of(api, other_photo("hopper"))
    told(api, receiver, "/group")
    api.patch(path, json={"groups": []})
    api.correct(visit, "not_a_face")
    assert told(api, receiver, "/group") == [("recognized", "Grace"), ("corrected", None)]


def test_a_cool_down_holds_for_one_person_at_one_camera(either_store, api, receiver):
    one, two = enroll_crowd(api.context, [1, 2])
    hook(api, receiver, "names", types=["recognized"], cooldown=600)
    passing = [(one, "door"), (one, "door"), (two, "door"), (one, "gate"), (two, "door")]
    for number, (label, camera) in enumerate(passing):
        stored_face(api.context, label, time.time() - 1000 + 100 * number, camera=camera, label=label)
    assert [name for _, name in told(api, receiver, "/names")] == ["Person 1", "Person 2", "Person 1"]
    assert [each["data"]["camera_id"] for each in receiver.documents("/names")] == ["door", "door", "gate"]


def test_a_test_is_signed_and_a_wish_that_cannot_come_true_is_refused(api, receiver):
    made = hook(api, receiver, "test", cooldown=5)
    assert api.post(f"/v1/webhooks/{made['id']}/test").json() == {"delivered": True, "error": None}
    _, headers, body = receiver.requests[0]
    assert Webhook(made["secret"]).verify(body, headers)["type"] == "webhook.test"
    path = f"/v1/webhooks/{made['id']}"
    assert api.patch(path, json={"known": False}).json() == made | {"known": False, "secret": None}
    for wish, cause in (
        ({"camera_ids": ["x"]}, "no camera"),
        ({"tz": "CEST"}, "time zone"),
        ({"hours": "22-6"}, "hours"),
        ({"groups": ["a"]}, "no group"),
    ):
        assert cause in problem(api.patch(path, json=wish), 422)


@pytest.mark.slow
def test_a_camera_that_goes_and_returns_is_told_to_those_who_ask(start, receiver, monkeypatch):
    monkeypatch.setattr(outages, "GRACE", 0.5)
    monkeypatch.setattr(housekeeping, "OUTAGES_EVERY", 0)
    with Mosquitto() as broker, Subscriber(broker) as heard, HttpCamera(empty_room(0.1)) as camera:
        api, link = start(mqtt_url=broker.url), Link(int(camera.url.split(":")[2].partition("/")[0]))
        hook(api, receiver, "cameras", types=["camera_offline", "camera_online"], groups=["any"])
        hook(api, receiver, "released")
        with link:
            id = api.add_camera(f"http://127.0.0.1:{link.port}/video")
            api.camera_when(id, "online")
            until(lambda: heard.payloads(f"facelearn/camera/{id}/status")[-1:] == [b"online"])
        until(lambda: heard.payloads(f"facelearn/camera/{id}/status")[-1] == b"offline")
        with link:
            until(
                lambda: (
                    len(receiver.documents("/cameras")) == 2
                    and heard.payloads(f"facelearn/camera/{id}/status")[-1] == b"online"
                )
            )
        gone, back = receiver.documents("/cameras")[:2]
        assert (gone["type"], gone["data"]["camera_name"], bool(gone["data"]["error"]), back["type"]) == (
            "camera.offline",
            "door",
            True,
            "camera.online",
        )
        assert (receiver.documents("/released"), heard.payloads("facelearn/events")) == ([], [])
        visit_of(api, portrait("hopper"))
        for types, first in (("", "unknown"), ("?types=camera_online,unknown", "camera_online")):
            with api.stream("GET", f"/v1/events{types}", headers={"Last-Event-ID": "0"}) as stream:
                assert (
                    json.loads(next(line for line in stream.iter_lines() if line.startswith("data:"))[5:])["type"]
                    == first
                )
