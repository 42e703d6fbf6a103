"""A cool-down spares a webhook what it has just been told, and never an alert that it has not had."""

import time

import numpy as np
import pytest

from facelearn.pipeline.faces import Reading
from facelearn.pipeline.frontends.haar.classic import CALIBRATION
from facelearn.pipeline.recognition.returning import has_returned
from facelearn.service.history.visits import VisitLog
from facelearn.service.store import events, retention, schema
from tests.support.crowds import enroll_crowd, stored_face
from tests.support.datasets import model_dir
from tests.support.doorbell import visit_of
from tests.support.pictures import other_photo
from tests.support.reports import ELSEWHERE, report

pytestmark = pytest.mark.slow


class Door:
    """A webhook that nothing delivers to, and people who come a minute apart."""

    def __init__(self, api, **wishes):
        self.api, self.time = api, time.time() - 500
        body = {"url": "http://127.0.0.1:1/", "types": ["unknown"], "cooldown": 600, **wishes}
        self.path = f"/v1/webhooks/{api.post('/v1/webhooks', json=body).json()['id']}"

    @property
    def alerts(self):
        return self.api.get(self.path).json()["waiting"]

    def rings_for(self, seed, **how):
        self.time, before = self.time + 40, self.alerts
        self.visit = stored_face(self.api.context, seed, self.time, **how)
        return self.alerts - before

    def see(self, track, seconds, *arguments, **how):
        judged, before = report(track, [self.time + each for each in seconds], *arguments, **how), self.alerts
        with self.api.context.database.write() as connection:
            VisitLog.of(self.api.context).record(connection, [("door", judged)], judged.report.last_seen)
        return self.alerts - before


@pytest.fixture
def api(start):
    return start(no_workers=True)


@pytest.mark.parametrize(("per", "rung"), [("face", [1, 0, 1, 0, 0]), ("camera", [1, 0, 0, 0, 1])])
def test_a_cool_down_for_each_face_quiets_who_returns_and_not_the_next(either_store, api, per, rung):
    door, passing = Door(api, cooldown_per=per), [(1, "door"), (1, "door"), (2, "door"), (1, "door"), (2, "gate")]
    assert [door.rings_for(seed, view=n, camera=camera) for n, (seed, camera) in enumerate(passing)] == rung


@pytest.mark.parametrize("known", [None, True])
def test_it_tells_named_people_apart_by_name_and_cameras_by_themselves(api, known):
    one, two = enroll_crowd(api.context, [1, 2])
    door = Door(api, cooldown_per="face", types=["recognized", "camera_offline"], known=known)
    passing = [(one, "door"), (one, "gate"), (two, "door")]
    assert [door.rings_for(7, label=label, camera=camera) for label, camera in passing] == [1, 0, 1]
    with api.context.database.write() as connection:
        for camera in ("door", "gate", "door"):
            events.add_of_camera(connection, "camera_offline", camera, "No.")
    assert door.alerts == 4


def test_a_poor_face_is_never_taken_for_another_and_one_visit_is_told_once(api):
    door = Door(api, cooldown_per="face")
    assert [door.rings_for(1, quality=quality) for quality in (0.45, 0.9, 0.45, 0.9)] == [1, 1, 1, 0]
    (label,), door.time = enroll_crowd(api.context, [1]), door.time + 100
    assert [
        door.see("poor", (0, 6 + n), name, score=0.55, quality=0.3) for n, name in enumerate([None, label, None])
    ] == [1, 0, 0]


def test_it_ends_in_time_and_outlasts_a_restart(start):
    door = Door(start(no_workers=True), cooldown_per="face")
    door.rings_for(1)
    door.api = start(no_workers=True)
    assert door.rings_for(1) == 0
    with door.api.context.database.write() as connection:
        connection.execute(schema.cooldowns.update().values(until=time.time()))
    assert door.rings_for(1) == 1


def test_with_no_crops_there_is_nothing_to_know_a_stranger_by(api):
    door = Door(api, cooldown_per="face", cooldown=30 * retention.DAY)
    door.rings_for(1)
    with api.context.database.write() as connection:
        connection.execute(schema.crops.delete())
    assert [door.rings_for(1), door.rings_for(1)] == [1, 0]


@pytest.mark.parametrize("per", ["camera", "face"])
@pytest.mark.parametrize("word", [{"name": "Grace"}, {"verdict": "not_a_face"}])
def test_an_alert_that_a_user_takes_back_starts_no_cool_down(api, per, word):
    door = Door(api, cooldown_per=per)
    door.rings_for(1)
    api.correct(door.visit, **word)
    assert [door.rings_for(1), door.rings_for(1)] == [1, 0]


def test_a_false_alarm_that_the_service_takes_back_does_not_silence_the_real_one(either_store, api):
    (label,), door = enroll_crowd(api.context, [1]), Door(api)
    assert [door.see("resident", (0, 2.5)), door.see("resident", (0, 3.5), label)] == [1, 0]
    assert [door.see(f"stranger {n}", (15 * n, 15 * n + 2), look=n, box=ELSEWHERE) for n in (1, 2)] == [1, 0]


def test_a_near_miss_that_was_a_stranger_starts_no_cool_down_for_near_misses(api):
    (label,), door = enroll_crowd(api.context, [1]), Door(api, reasons=["unsure"])
    assert [door.see("first", (0, 6), close_to=(label,)), door.see("first", (0, 8))] == [1, 1]
    assert [door.see(f"{n}", (40 * n, 40 * n + 6), look=n, close_to=(label,)) for n in (1, 2)] == [1, 0]


@pytest.mark.parametrize("is_delivered", [True, False])
def test_somebody_is_told_once_when_their_visit_becomes_part_of_an_earlier_one(either_store, api, is_delivered):
    (label,), door = enroll_crowd(api.context, [1]), Door(api, types=["recognized"])
    assert [door.see("first", (0, 2)), door.see("second", (3, 5), label, look=1, box=ELSEWHERE)] == [0, 1]
    if is_delivered:
        with api.context.database.write() as connection:
            connection.execute(schema.deliveries.delete())
    door.see("first", (0, 6), label)
    assert (api.seen(), door.alerts) == (["Person 1"], not is_delivered)


def test_more_is_asked_of_a_face_than_of_a_name_and_more_among_many():
    def at(cosine):
        return Reading(np.array([cosine, (1 - cosine**2) ** 0.5], np.float32), 1.0)

    calibration = CALIBRATION
    bar, others = calibration.floor + calibration.margin, [at(-1)] * 3
    assert [has_returned(at(1), [at(bar + by)], calibration) for by in (-0.01, 0.01)] == [False, True]
    rises = (calibration.growth, 2 * calibration.growth + 0.001)
    assert [has_returned(at(1), [*others, at(bar + by)], calibration) for by in rises] == [False, True]


def test_real_faces_are_told_apart(start):
    api = start(front_end="deep", model_dir=model_dir(), no_workers=True)
    door, rung = Door(api, cooldown_per="face"), []
    for who, frame in (("hopper", 0), ("collins", 0), ("hopper", 30), ("collins", 30)):
        visit_of(api, other_photo(who, frame))
        rung.append(door.alerts)
    assert rung == [1, 2, 2, 2]
