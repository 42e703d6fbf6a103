"""Groups of unknown visits, and searching the history by face."""

import json
import shutil
import time
from pathlib import Path

import pytest

from facelearn.models.projection import unit
from facelearn.service.store import faces, recognitions, retention, strangers
from facelearn.service.store.scopes import EVERY_CAMERA
from tests.support.crowds import face_of, stored_face
from tests.support.datasets import collins, hopper, model_dir
from tests.support.doorbell import visit_of
from tests.support.pictures import other_photo, portrait, saved, side_by_side
from tests.support.running import KEY, cli, problem
from tests.support.store_files import stored_bytes
from tests.support.waiting import until

NOW = time.time() - 3600
pytestmark = pytest.mark.slow


@pytest.fixture
def deep_api(either_store, start):
    return start(front_end="deep", model_dir=model_dir())


def grouped(api, sizes, **query):
    until(lambda: sorted(each["visits"] for each in api.items("/v1/strangers", **query)) == sorted(sizes))
    return sorted(api.items("/v1/strangers", **query), key=lambda each: -each["visits"])


def read_unplaced(api):
    with api.context.database.read() as connection:
        return strangers.to_place(connection, 1)


def search(api, photo=None, **fields):
    reply = api.post("/v1/recognitions/search", data=fields, files=photo and {"file": photo})
    assert reply.status_code == 200, reply.text
    return [hit["id"] for hit in reply.json()["items"]]


def test_visits_are_grouped_across_cameras_and_named_together_without_the_wrong_one(deep_api):
    api = deep_api
    hers = [visit_of(api, other_photo("hopper", n), f"bell {n}") for n in (0, 10, 20, 30)]
    other = visit_of(api, portrait("collins"))
    group, alone = grouped(api, [4, 1])
    assert (len(group["camera_ids"]), set(group["recognition_ids"])) == (4, set(hers))
    assert {visit["id"] for visit in api.items("/v1/recognitions", stranger_id=group["id"])} == set(hers)
    assert api.get(f"/v1/recognitions/{other}").json()["stranger_id"] == alone["id"]
    assert (
        api.items("/v1/strangers", min_visits=2)
        == api.items("/v1/strangers", camera_id=group["camera_ids"][0])
        == [group]
    )

    path = f"/v1/strangers/{group['id']}/name"
    assert "no recognition" in problem(api.post(path, json={"name": "Grace", "except": ["mistyped"]}), 404)
    enrollment = api.post(path, json={"name": "Grace", "except": hers[:1]}).json()
    assert (enrollment["accepted"], api.seen()) == (3, [None, "Grace", "Grace", "Grace", None])
    assert api.names(portrait("hopper")) + api.names(portrait("collins")) == ["Grace", None]
    grouped(api, [1, 1])

    assert api.delete(f"/v1/enrollments/{enrollment['id']}").status_code == 204
    assert (api.seen(), api.items("/v1/people")) == ([None] * 5, [])
    grouped(api, [4, 1])


def test_a_poor_face_joins_nothing_and_a_dismissed_stranger_stays_away(deep_api):
    api = deep_api
    poor = stored_face(api.context, 1, NOW, quality=0.3)
    for n in (1, 2):
        stored_face(api.context, 1, NOW + 100 * n, view=n)
    (group,) = grouped(api, [2])
    assert api.get(f"/v1/recognitions/{poor}").json()["stranger_id"] is None
    api.delete(f"/v1/strangers/{group['id']}")
    stored_face(api.context, 1, NOW + 300, view=3)
    other = stored_face(api.context, 2, NOW + 400)
    assert grouped(api, [3], dismissed=True)[0]["id"] == group["id"]
    grouped(api, [1])
    api.delete(f"/v1/strangers/{group['id']}", params={"erase": True})
    assert [visit["id"] for visit in api.items("/v1/recognitions")] == [other]


def test_two_groups_that_a_face_links_become_one_under_the_larger_s_id(deep_api):
    api, one = deep_api, face_of(deep_api.context, 1)
    other = unit(0.4 * one + face_of(api.context, 2))
    for number, vector in enumerate((one, one, other)):
        lone = stored_face(api.context, 0, NOW + 100 * number, vector=vector)
    larger, smaller = grouped(api, [2, 1])
    with api.context.database.write() as connection:
        faces.unplace(connection, lone)
    until(lambda: not read_unplaced(api))
    assert grouped(api, [2, 1]) == [larger, smaller], "a face that is placed again keeps its group"
    stored_face(api.context, 0, NOW + 300, vector=unit(one + other))
    assert grouped(api, [4])[0]["id"] == larger["id"]


def test_a_dismissal_outlasts_the_visits_that_were_dismissed(deep_api):
    api = deep_api
    stored_face(api.context, 1, NOW)
    (group,) = grouped(api, [1])
    api.delete(f"/v1/strangers/{group['id']}")
    later = stored_face(api.context, 1, NOW + 1000, view=1)
    grouped(api, [2], dismissed=True)
    until(lambda: all(visit["ended"] for visit in api.items("/v1/recognitions")))
    retention.enforce(api.context.database, api.context.settings, NOW + 500 + 7 * retention.DAY)
    assert (grouped(api, [1], dismissed=True)[0]["recognition_ids"], api.items("/v1/strangers")) == ([later], [])


def test_a_dismissal_is_undone_also_for_the_visits_that_came_since(deep_api):
    api = deep_api
    stored_face(api.context, 1, NOW)
    stored_face(api.context, 2, NOW + 100)
    other, stranger = grouped(api, [1, 1])
    for each in (other, stranger):
        api.delete(f"/v1/strangers/{each['id']}")
    stored_face(api.context, 1, NOW + 200, view=1)
    grouped(api, [2, 1], dismissed=True)
    service = "--url", api.base_url, "--api-key", KEY
    assert stranger["id"] in cli("strangers", "--dismissed", *service).stdout

    assert cli("strangers", "restore", stranger["id"], *service).returncode == 0
    assert [each["id"] for each in api.items("/v1/strangers", dismissed=True)] == [other["id"]]
    stored_face(api.context, 1, NOW + 300, view=2)
    assert grouped(api, [3])[0]["id"] == stranger["id"]
    assert [entry["subject_id"] for entry in api.items("/v1/audit", action="stranger.restore")] == [stranger["id"]]
    assert "no stranger" in problem(api.post("/v1/strangers/nobody/restore"), 404)


def test_a_group_and_its_vectors_go_with_the_crops(start, tmp_path):
    api = start(front_end="deep", model_dir=model_dir(), unknown_crop_days=1, visit_gap=2)
    stored_face(api.context, 1, NOW)
    grouped(api, [1])
    until(lambda: api.items("/v1/recognitions")[0]["ended"])
    with api.context.database.read() as connection:
        trace = (
            next(faces.tables(connection, EVERY_CAMERA, api.context.front_end.space, recognitions.Filter()))
            .vectors[0, :8]
            .tobytes()
        )

    def is_stored():
        api.context.database.scrub()
        return trace in stored_bytes(tmp_path / "data")

    assert is_stored() or api.context.settings.database_url
    retention.enforce(api.context.database, api.context.settings, NOW + 2 * 86_400)
    assert (api.items("/v1/strangers"), api.seen(), is_stored()) == ([], [None], False)


def test_no_vector_is_stored_where_no_crop_is(start):
    api = start(front_end="deep", model_dir=model_dir(), unknown_crop_days=0)
    api.enroll("Grace", portrait("hopper"))
    hers, _ = (visit_of(api, other_photo(face)) for face in ("hopper", "collins"))
    assert (search(api, portrait("hopper")), search(api, portrait("collins"))) == ([hers], [])


def test_classic_groups_nobody_and_a_switch_to_deep_groups_what_it_saw(start):
    api = start()
    hers = {visit_of(api, other_photo("hopper", n)) for n in (0, 20)}
    assert (set(search(api, portrait("hopper"))), api.items("/v1/strangers")) == (hers, [])
    api = start(front_end="deep", model_dir=model_dir())
    assert set(search(api, portrait("hopper"))) == hers
    grouped(api, [2])


def test_a_search_finds_a_photos_face_or_a_persons_and_those_visits_are_named_together(deep_api, tmp_path):
    api = deep_api
    hers, other = [visit_of(api, other_photo("hopper", n)) for n in (0, 20)], visit_of(api, other_photo("collins"))
    hits = api.post("/v1/recognitions/search", files={"file": portrait("hopper")}).json()["items"]
    assert {hit["id"] for hit in hits} == set(hers)
    assert hits[0]["likeness"] >= hits[1]["likeness"] >= 0.5
    assert search(api, portrait("hopper"), camera_id=hits[1]["camera_id"]) == [hits[1]["id"]]
    first = api.post("/v1/recognitions/search?limit=1", files={"file": portrait("hopper")}).json()
    rest = api.post(f"/v1/recognitions/search?cursor={first['next_cursor']}", files={"file": portrait("hopper")}).json()
    assert [hit["id"] for hit in first["items"] + rest["items"]] == [hit["id"] for hit in hits]

    both = saved(side_by_side(collins(), hopper()))
    refusal = api.post("/v1/recognitions/search", files={"file": both})
    assert "2 faces" in problem(refusal, 422)
    assert search(api, both, box=json.dumps(min(refusal.json()["boxes"], key=lambda box: box["x"]))) == [other]

    person = api.enroll("Grace", portrait("hopper"))["person"]["id"]
    assert set(search(api, person_id=person, known="false")) == set(hers)
    result = cli("search", "--person", "grace", "--name-them", "--url", api.base_url, "--api-key", KEY)
    assert (result.returncode, api.seen()) == (0, ["Grace", "Grace", None]), result.stderr
    assert "Grace" in problem(
        api.post("/v1/recognitions/name", json={"name": "B", "recognition_ids": [other, hers[0]]}), 409
    )
    assert (api.seen()[2], len(api.items("/v1/people"))) == (None, 1)


def test_visits_of_the_first_release_are_searched_from_their_crops(start, tmp_path, monkeypatch):
    monkeypatch.delenv("FACELEARN_DATABASE_URL", raising=False)
    shutil.copytree(Path(__file__).parents[2] / "released" / "data-0001", tmp_path / "data", dirs_exist_ok=True)
    api = start(no_workers=True)
    visits = [visit["id"] for visit in api.items("/v1/recognitions")]
    assert (set(search(api, portrait("hopper"))), search(api, portrait("collins"))) == (set(visits[:2]), visits[2:])
