"""Why a visit has no name, as the API, the events and a user's answer have it."""

import csv
import io
import json
import time
import zipfile
from itertools import islice

import pytest

from facelearn.models.projection import unit
from facelearn.service.store import retention
from facelearn.service.workers.match import MatchWorker
from tests.support.crowds import enroll_crowd, face_of, message_of, near_miss, nearly, stored_face
from tests.support.datasets import hopper
from tests.support.doorbell import Doorbell
from tests.support.pictures import other_photo, portrait, saved, side_by_side
from tests.support.running import name_in, problem
from tests.support.stand_ins import StandIn
from tests.support.waiting import until


def seen(api, vector, track, **how):
    """Has a match worker judge a track, and returns the newest visit."""
    MatchWorker(api.context).match(message_of(api.context, vector, track, **how))
    return api.items("/v1/recognitions", limit=1)[0]


def close_to(api, seed):
    return nearly(face_of(api.context, seed))


def guesses(api, visit):
    return [each["name"] for each in api.get(f"/v1/recognitions/{visit['id']}").json()["candidates"]]


def test_each_visit_says_why_it_has_no_name_and_is_found_by_that(either_store, api):
    enroll_crowd(api.context, [1, 2])
    stored_face(api.context, 7, time.time() - 9, quality=0.3, camera="far")
    visits = [
        seen(api, vector, f"t{n}")
        for n, vector in enumerate([face_of(api.context, 1), close_to(api, 2), face_of(api.context, 3)])
    ]
    assert [(name_in(visit), visit["reason"], guesses(api, visit)) for visit in visits] == [
        ("Person 1", None, []),
        (None, "unsure", ["Person 2"]),
        (None, "stranger", []),
    ]
    assert visits[1]["candidates"] == [{"id": api.ids_by_name()["Person 2"], "name": "Person 2"}]
    for reason, camera in (("unsure", "t1"), ("stranger", "t2"), ("poor_face", "far")):
        assert [visit["camera_id"] for visit in api.items("/v1/recognitions", reason=reason)] == [camera]
    assert api.items("/v1/recognitions", reason="unsure", camera_id="t2") == api.seen(reason="unsure", known=True) == []
    assert "reason" in problem(api.get("/v1/recognitions", params={"reason": "odd"}), 422)
    rows = csv.DictReader(io.StringIO(api.get("/v1/recognitions.csv").text))
    assert [row["reason"] for row in rows] == ["stranger", "unsure", "", "poor_face"]


@pytest.mark.slow
def test_candidates_follow_a_rename_a_merge_its_undo_a_restart_and_an_erasure(either_store, start):
    api = start()
    enroll_crowd(api.context, [1, 2, 3])
    visit = seen(api, unit(face_of(api.context, 1) + 1.03 * face_of(api.context, 2)), "both")
    ids = api.ids_by_name()
    assert (visit["reason"], sorted(guesses(api, visit))) == ("unsure", ["Person 1", "Person 2"])
    first = guesses(api, visit)[0]
    api.patch(f"/v1/people/{ids[first]}", json={"name": "Ann <b> Lee"})
    (other,) = {"Person 1", "Person 2"} - {first}
    api.merge(ids[other], ids[first])
    assert guesses(api, visit) == ["Ann <b> Lee"]
    api.split(ids[first], merged_id=ids[other])
    api = start()
    assert guesses(api, visit) == ["Ann <b> Lee", other]
    with zipfile.ZipFile(io.BytesIO(api.get(f"/v1/people/{ids[other]}/export").content)) as archive:
        assert [each["recognition_id"] for each in json.loads(archive.read("person.json"))["candidates"]] == [
            visit["id"]
        ]
    api.delete(f"/v1/people/{ids[first]}")
    with api.stream("GET", "/v1/events", headers={"Last-Event-ID": "0"}) as reply:
        (line,) = islice((line for line in reply.iter_lines() if line.startswith("data: ")), 1)
    assert (guesses(api, visit), json.loads(line[6:])["candidates"]) == ([other], [{"id": ids[other], "name": other}])


def test_of_two_faces_in_a_photo_that_pass_for_one_person_the_second_is_unsure(api):
    api.enroll("Grace", other_photo("hopper"))
    photo = saved(side_by_side(hopper(), hopper()[::2, ::2]))
    for faces in (Doorbell(api).ring(photo), api.faces(photo)):
        faces.sort(key=lambda face: -face["score"])
        said = [(name_in(face), face["reason"], [each["name"] for each in face["candidates"]]) for face in faces]
        assert said == [("Grace", None, []), (None, "unsure", ["Grace"])]
    assert api.seen() == ["Grace"]


def test_a_yes_names_a_near_miss_and_learns_it_and_an_undo_asks_again(api):
    api.enroll("Grace", other_photo("hopper"))
    asked = near_miss(api, hopper())
    api.correct(asked["id"], person_id=asked["candidates"][0]["id"])
    visit = api.get(f"/v1/recognitions/{asked['id']}").json()
    assert (name_in(visit), visit["reason"], visit["candidates"]) == ("Grace", None, [])
    assert (api.items("/v1/people")[0]["samples"], api.seen(reason="unsure")) == (2, [])
    api.delete(f"/v1/enrollments/{api.items('/v1/enrollments')[0]['id']}")
    assert api.items("/v1/recognitions", reason="unsure")[0]["candidates"] == asked["candidates"]


def test_a_no_makes_a_stranger_of_a_near_miss_and_is_not_asked_again(api):
    enroll_crowd(api.context, [1, 2])
    visit = seen(api, close_to(api, 1), "first")
    api.correct(visit["id"], "stranger")
    assert (api.get(f"/v1/recognitions/{visit['id']}").json()["reason"], guesses(api, visit)) == ("stranger", [])
    later = [
        seen(api, vector, f"t{n}")
        for n, vector in enumerate([close_to(api, 1), close_to(api, 2), face_of(api.context, 1)])
    ]
    assert [name_in(each) or each["reason"] for each in later] == ["stranger", "unsure", "Person 1"]


def test_a_visit_whose_name_is_undone_is_a_stranger_s_again(api):
    enrollment = api.enroll("Grace", portrait("hopper"))
    Doorbell(api).ring(other_photo("hopper"))
    api.delete(f"/v1/enrollments/{enrollment['id']}")
    assert (api.seen(reason="stranger"), api.faces(portrait("hopper"))[0]["reason"]) == ([None], "stranger")


def test_a_webhook_hears_its_reasons_once_and_when_they_are_taken_back(either_store, api):
    enroll_crowd(api.context, [1])
    hooks = {
        "all": {},
        "sure": {"reasons": ["stranger"]},
        "either": {"reasons": ["unsure", "stranger"]},
        "poor": {"reasons": ["poor_face"]},
    }
    with StandIn() as receiver:
        for path, wishes in hooks.items():
            assert api.post("/v1/webhooks", json={"url": f"{receiver.url}/{path}", **wishes}).json()[
                "reasons"
            ] == wishes.get("reasons")
        began = time.time() - 9
        for vector in (close_to(api, 1), face_of(api.context, 901), face_of(api.context, 1), face_of(api.context, 1)):
            seen(api, vector, "track", began=began, ended=False)
        until(lambda: not any(each["waiting"] for each in api.items("/v1/webhooks")))
        heard = {path: [each["data"]["reason"] for each in receiver.documents(f"/{path}")] for path in hooks}
    assert heard == {"all": ["unsure", None], "sure": ["stranger", None], "either": ["unsure", None], "poor": []}
    refused = api.post("/v1/webhooks", json={"url": receiver.url, "reasons": ["stranger"], "known": True})
    assert "would get nothing" in problem(refused, 422)


def test_candidates_expire_with_their_visit(api):
    enroll_crowd(api.context, [1])
    seen(api, close_to(api, 1), "track")
    with api.context.database.write() as connection:
        connection.exec_driver_sql("UPDATE recognitions SET ended = true")
        assert connection.exec_driver_sql("SELECT count(*) FROM candidates").scalar() == 1
    retention.enforce(api.context.database, api.context.settings, time.time() + 31 * retention.DAY)
    with api.context.database.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM candidates").scalar() == 0


def test_a_webhook_hears_the_first_reason_that_it_asks_for_whatever_came_before(api):
    enroll_crowd(api.context, [1])
    hooks = {"all": {}, "either": {"reasons": ["unsure", "stranger"]}, "unsure": {"reasons": ["unsure"]}}
    looks = (face_of(api.context, 901), 0.3), (close_to(api, 1), 0.9), (face_of(api.context, 901), 0.9)
    with StandIn() as receiver:
        for path, wishes in hooks.items():
            api.post("/v1/webhooks", json={"url": f"{receiver.url}/{path}", **wishes})
        began = time.time() - 9
        for vector, quality in looks:
            seen(api, vector, "track", began=began, ended=False, quality=quality)
        until(lambda: not any(each["waiting"] for each in api.items("/v1/webhooks")))
        heard = [[each["data"]["reason"] for each in receiver.documents(f"/{path}")] for path in hooks]
    assert heard == [["poor_face"], ["unsure"], ["unsure", "stranger"]]


def test_the_candidates_are_those_of_the_latest_look(api):
    enroll_crowd(api.context, [1, 2])
    began = time.time() - 9
    assert guesses(api, seen(api, close_to(api, 1), "track", began=began, ended=False)) == ["Person 1"]
    assert guesses(api, seen(api, close_to(api, 2), "track", began=began)) == ["Person 2"]
