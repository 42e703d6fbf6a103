"""A visit's picture of the whole frame: what it shows, and that it leaves with whoever it may show."""

import io
import time
import zipfile
from base64 import b64decode
from dataclasses import replace

import cv2
import numpy as np
import pytest
from sqlalchemy import select

from facelearn.pipeline.faces import Box
from facelearn.pipeline.shots.scenes import MARK, Backdrop, Scene
from facelearn.service.bus.codec import decode, encode
from facelearn.service.history.amending import confirm_visits
from facelearn.service.history.held_scenes import HELD_SECONDS
from facelearn.service.history.visits import VisitLog
from facelearn.service.store import recognitions, retention, scenes, schema
from facelearn.service.workers.match import MatchWorker
from facelearn.service.workers.webhook_sender import WebhookSender
from tests.support.crowds import enroll_crowd, face_of, message_of
from tests.support.datasets import collins, hopper, model_dir
from tests.support.doorbell import Doorbell
from tests.support.pictures import empty_room, frames, other_photo, portrait, saved, side_by_side
from tests.support.reports import report
from tests.support.running import problem
from tests.support.stand_ins import StandIn
from tests.support.store_files import stored_bytes
from tests.support.streams import HttpCamera
from tests.support.waiting import until

pytestmark = pytest.mark.slow
BOX = Box(1, 1, 4, 4)
CORNER = {"mode": "ignore", "points": [[0.8, 0.8], [1, 0.8], [1, 1], [0.8, 1]]}


@pytest.fixture
def idle(start):
    return start(no_workers=True)


def scene_of(api, visit):
    reply = api.get(f"/v1/recognitions/{visit}/scene")
    assert api.get(f"/v1/recognitions/{visit}").json()["has_scene"] == reply.is_success
    return cv2.imdecode(np.frombuffer(reply.content, np.uint8), cv2.IMREAD_COLOR) if reply.is_success else None


def marked_in(pixels):
    x, y, width, height = cv2.boundingRect((np.abs(pixels.astype(int) - MARK).max(axis=2) < 30).astype(np.uint8))
    return Box(x, y, width, height)


def stored(api):
    """The JPEG of each, which in invented ones is a word."""
    with api.context.database.read() as connection:
        return sorted(connection.scalars(select(schema.scenes.c.jpeg)))


def record(api, track, span, label=None, *, camera="door", scene=None, taken=None, quality=0.8, **how):
    shown = Scene((scene or track).encode(), BOX, quality, *(taken or (span[0], span[0])))
    with api.context.database.write() as connection:
        judged = report(track, span, label, quality=quality, scene=shown, **how)
        VisitLog.of(api.context).record(connection, [(camera, judged)], span[1])
        return recognitions.of_track(connection, track).id


def test_each_visit_gets_the_frame_with_its_own_box_and_without_the_zones_to_ignore(either_store, idle):
    both = cv2.resize(side_by_side(collins(), hopper()), None, fx=1.5, fy=1.5)
    watched = {"mode": "watch", "points": [[0, 0], [1, 0], [1, 0.7], [0, 0.7]]}
    faces = Doorbell(idle, scenes=True, zones=[CORNER, CORNER, watched]).ring(saved(both, quality=95))
    assert len(faces) == 2
    for face in faces:
        scene, scale = scene_of(idle, face["recognition"]["id"]), 1280 / both.shape[1]
        assert scene.shape[:2] == (750, 1280)
        assert marked_in(scene).overlap(Box(**face["box"]).scaled(scale)) > 0.85
        difference = np.abs(scene - cv2.resize(both, (1280, 750)).astype(int))
        assert (scene[610:, 1035:].max() < 8, difference[610:, 1035:].mean() > 10) == (True, True)
        assert difference[:, :1000].mean() < 5
    (plain,) = Doorbell(idle).ring(portrait("hopper"))
    assert "no scene" in problem(idle.get(f"/v1/recognitions/{plain['recognition']['id']}/scene"), 404)


def test_blanking_leaves_the_camera_s_own_frame_alone_and_no_frame_is_enlarged():
    frame = np.full((2000, 100, 3), 200, np.uint8)
    small, tall = Backdrop.of(frame[:100], [CORNER["points"]]), Backdrop.of(frame, [])
    assert (frame.min(), small.scale, tall.scale) == (200, 1, 0.64)


def test_a_stream_s_alert_carries_the_scene_and_scenes_come_on_without_reconnecting(api):
    with HttpCamera(empty_room(0.2)) as camera, StandIn() as receiver:
        id = api.add_camera(camera.url, zones=[CORNER])
        for image in ("face", "scene"):
            api.post("/v1/webhooks", json={"url": f"{receiver.url}/{image}", "types": ["unknown"], "image": image})
        api.camera_when(id, "online")
        assert api.patch(f"/v1/cameras/{id}", json={"scenes": True}).json()["status"] == "online"
        until(lambda: api.get(f"/v1/cameras/{id}/preview").is_success)
        camera.show(frames("hopper"))
        until(lambda: len(receiver.requests) == 2)
    face, scene = (
        cv2.imdecode(np.frombuffer(b64decode(receiver.documents(path)[0]["data"]["image"]), np.uint8), cv2.IMREAD_COLOR)
        for path in ("/face", "/scene")
    )
    assert (scene.shape, scene[-20:, -20:].max() < 8) == (frames("hopper")[0].shape, True)
    assert face.shape[1] < scene.shape[1]
    assert 60 < marked_in(scene).width < scene.shape[1] / 2


def test_an_alert_for_a_scene_has_the_face_where_there_is_none(idle):
    with StandIn() as receiver:
        hook = idle.post("/v1/webhooks", json={"url": f"{receiver.url}/alert", "image": "scene"}).json()["id"]
        visits = [
            Doorbell(idle, scenes=each).ring(portrait("hopper"))[0]["recognition"]["id"] for each in (True, False)
        ]
        WebhookSender(idle.context)._send_all(hook)
    assert [(each["data"]["has_scene"], b64decode(each["data"]["image"])) for each in receiver.documents("/alert")] == [
        (True, idle.get(f"/v1/recognitions/{visits[0]}/scene").content),
        (False, idle.get(f"/v1/recognitions/{visits[1]}/image").content),
    ]


def test_a_visit_keeps_only_its_best_scene_and_none_of_a_face_that_did_not_earn_its_name(either_store, idle):
    (label,), now = enroll_crowd(idle.context, [1]), time.time()
    for n, (word, quality) in enumerate([("first", 0.6), ("best", 0.9), ("worse", 0.7)]):
        record(idle, "track", (now, now + 2 + 2 * n), scene=word, quality=quality)
    assert stored(idle) == [b"best"]
    record(idle, "same quality", (now + 7, now + 9), quality=0.9)
    record(idle, "track", (now, now + 10), scene="same moment", quality=0.9)
    assert stored(idle) == [b"best"]
    record(idle, "track", (now, now + 12), scene="later", quality=0.9, taken=(now + 1, now + 1))
    assert stored(idle) == [b"later"]
    record(idle, "named", (now + 13, now + 15), label, quality=0.5)
    record(idle, "looks away", (now + 16, now + 18), nearest=label, quality=1)
    assert (idle.seen(), stored(idle)) == (["Person 1"], [b"named"])


def test_two_visits_that_become_one_keep_the_better_scene_and_a_track_that_leaves_takes_its_own(idle):
    (one, two), now = enroll_crowd(idle.context, [1, 2]), time.time() - 100
    for track, start, quality in (("first", 0, 0.6), ("second", 50, 0.9), ("between", 25, 0.7)):
        record(idle, track, (now + start, now + start + 2), one, quality=quality, score=0.55)
    assert stored(idle) == [b"second"]
    record(idle, "second", (now + 50, now + 54), two, scene="other", quality=0.9)
    assert (idle.seen(), stored(idle)) == (["Person 1", "Person 2"], [b"other"])


def test_it_counts_toward_the_quota_and_expires_with_the_crops(either_store, start):
    api, now = start(no_workers=True, crop_days=10), time.time()
    (label,) = enroll_crowd(api.context, [1])
    record(api, "named", (now, now + 2), label, scene="n" * 5000)
    record(api, "other", (now, now + 2), camera="gate", scene="o" * 3000)
    with api.context.database.write() as connection:
        connection.execute(schema.recognitions.update().values(ended=True))
        assert retention.size(connection) == 2 * retention.ROW_BYTES + 8000 + len("named") + len("other")
    settings = api.context.settings
    for days, megabytes, left in ((6, 1, 2), (8, 1, 1), (8, 0.006, 0)):
        limited = settings.model_copy(update={"history_mb": megabytes})
        retention.enforce(api.context.database, limited, now + days * retention.DAY)
        assert (len(stored(api)), len(api.seen())) == (left, 2)


def test_none_is_kept_where_no_crop_is(start):
    api = start(no_workers=True, unknown_crop_days=0)
    (label,), now = enroll_crowd(api.context, [1]), time.time()
    record(api, "stranger", (now, now + 2), camera="gate")
    visit = record(api, "named", (now, now + 2), label)
    assert stored(api) == [b"named"]
    with api.context.database.write() as connection:
        confirm_visits(api.context, connection, [visit], None)
    assert stored(api) == []


@pytest.mark.one_process
def test_erasing_somebody_takes_the_scenes_of_all_who_were_there_with_them(idle):
    (grace, twin, other), now = enroll_crowd(idle.context, [1, 2, 3]), time.time() - 300
    record(idle, "their own", (now, now + 10), grace)
    record(idle, "merged", (now + 200, now + 210), twin, look=1)
    gone = {"came earlier": (-5, 1), "stayed longer": (9, 20), "beside the merged": (201, 203)}
    kept = {"just before": (-9, -0.1), "in between": (10.1, 199)}
    for look, (word, (begin, end)) in enumerate((gone | kept).items(), 2):
        record(idle, word, (now + begin, now + end), look=look, scene=f"scene: {word}")
    record(idle, "elsewhere", (now, now + 10), other, camera="gate", scene="scene: elsewhere")
    record(idle, "frigate", (now + 250, now + 252), other, look=9, taken=(now + 190, now + 310))
    ids = idle.ids_by_name()
    idle.merge(ids["Person 2"], ids["Person 1"])
    assert b"scene: came earlier" in stored_bytes(idle.context.settings.data_dir)
    idle.delete(f"/v1/people/{ids['Person 1']}")
    assert stored(idle) == [f"scene: {word}".encode() for word in ("elsewhere", "in between", "just before")]
    assert not any(f"scene: {word}".encode() in stored_bytes(idle.context.settings.data_dir) for word in gone)
    visits = idle.items("/v1/recognitions")
    assert [idle.get(f"/v1/recognitions/{each['id']}/image").status_code for each in visits] == [200] * 7
    with idle.context.database.read() as connection:
        pictures = sum(map(len, [*stored(idle), *connection.scalars(select(schema.crops.c.jpeg))]))
        assert retention.size(connection) == 7 * retention.ROW_BYTES + pictures


class Passers:
    """Tracks that a match worker judges, each with a scene that is its name."""

    def __init__(self, api):
        self.api, self.camera = api, api.add_camera(None, scenes=True)

    def message(self, seed, track, **how):
        message = message_of(self.api.context, face_of(self.api.context, seed), track, camera=self.camera, **how)
        scene = Scene(track.encode(), BOX, 0.9, time.time(), time.time())
        return decode(encode(replace(message, reports=[replace(message.reports[0], scene=scene)])).encode())

    def match(self, *messages):
        MatchWorker(self.api.context).match(*messages)
        return stored(self.api)


def test_a_scene_that_was_on_its_way_during_an_erasure_is_not_stored(either_store, api):
    for name, photo in (("Grace", "hopper"), ("Eileen", "collins")):
        api.enroll(name, portrait(photo))
    enroll_crowd(api.context, [1])
    until(lambda: all(each["status"] != "queued" for each in api.items("/v1/enrollments")))
    passers = Passers(api)
    late = passers.message(1, "late")
    api.delete(f"/v1/people/{api.ids_by_name()['Grace']}")
    assert (passers.match(late), api.seen()) == ([], ["Person 1"])
    assert passers.match(passers.message(2, "afterwards")) == [b"afterwards"]
    late = passers.message(3, "turned off")
    api.patch(f"/v1/cameras/{passers.camera}", json={"scenes": False})
    assert (passers.match(late), len(api.seen())) == ([b"afterwards"], 3)


def test_a_scene_that_came_before_its_visit_is_held_for_a_while(idle):
    passers, worker = Passers(idle), MatchWorker(idle.context)
    for seed, (track, waited) in enumerate([("soon", 0), ("too late", HELD_SECONDS)]):
        worker.match(first := passers.message(seed, track, ended=False))
        assert len(idle.seen()) == seed
        worker._scenes.forget_old(time.monotonic() + waited)
        worker.match(
            replace(first, sequence=first.sequence + 1, reports=[replace(first.reports[0], ended=True, scene=None)])
        )
    assert (stored(idle), len(idle.seen())) == ([b"soon"], 2)


def test_a_bar_that_a_wrong_clock_set_does_not_keep_scenes_out_for_years(idle):
    camera = idle.add_camera(None, scenes=True)
    with idle.context.database.write() as connection:
        connection.execute(schema.cameras.update().values(scenes_after=time.time() + 1e8))
        assert scenes.admitted_after(connection, [camera]) == {camera: 0}


def test_an_erased_stranger_leaves_the_scenes_and_enters_none_while_they_stay_though_a_poster_may(start):
    api = start(front_end="deep", model_dir=model_dir())
    passers, began = Passers(api), time.time() - 5
    passers.match(passers.message(9, "poster", began=began, ended=False))
    api.correct(api.items("/v1/recognitions")[0]["id"], "not_a_face")
    stranger = passers.message(1, "stranger", began=began, ended=False)
    passers.match(stranger)
    (group,) = until(lambda: api.items("/v1/strangers"))
    assert len(passers.match(passers.message(2, "beside", began=began))) == 2
    api.delete(f"/v1/strangers/{group['id']}", params={"erase": True})
    assert (stored(api), len(api.seen())) == ([], 1)
    meanwhile = passers.message(3, "meanwhile")
    passers.match(passers.message(1, "stranger", began=began))
    assert (passers.match(meanwhile), len(api.seen())) == ([], 2)
    assert passers.match(passers.message(4, "later"), passers.message(8, "poster", began=began)) == [b"later"]


def test_somebody_s_export_says_that_there_is_a_scene_but_shows_no_bystander(api):
    person = api.enroll("Grace", portrait("hopper"))["person"]["id"]
    Doorbell(api, scenes=True).ring(other_photo("hopper"))
    with zipfile.ZipFile(io.BytesIO(api.get(f"/v1/people/{person}/export").content)) as export:
        assert {name.partition("/")[0] for name in export.namelist()} == {"person.json", "samples", "crops"}
        assert b'"scenes": [\n' in export.read("person.json")
