"""What a search says besides its hits: the face that it took, how far back it looked, and which hits are weak."""

import json
import time
from base64 import b64decode

import pytest

from facelearn.service.documents import time_text
from tests.support.crowds import enroll_crowd, expire, face_of, stored_face, weakly_like
from tests.support.datasets import collins, hopper
from tests.support.pictures import saved, side_by_side
from tests.support.running import KEY, cli

DAY = 86_400
NOW = round(time.time())


@pytest.fixture
def api(either_store, start):
    api = start(no_workers=True)
    enroll_crowd(api.context, [1])
    return api


def search(api, key=KEY):
    asked = {"person_id": api.ids_by_name()["Person 1"]}
    return api.post("/v1/recognitions/search", json=asked, headers={"Authorization": f"Bearer {key}"}).json()


def test_it_says_how_far_back_the_faces_of_each_kind_of_visit_reach(api):
    assert (search(api)["unknown_since"], search(api)["named_since"]) == (None, None)
    stored_face(api.context, 1, NOW - 20 * DAY, label=1)
    old, recent = (stored_face(api.context, 1, NOW - days * DAY) for days in (8, 2))
    assert {old, recent} < {hit["id"] for hit in search(api)["items"]}

    expire(api.context)
    found = search(api)
    assert [hit["id"] for hit in found["items"] if not hit["person"]] == [recent]
    assert (found["unknown_since"], found["named_since"]) == (time_text(NOW - 2 * DAY), time_text(NOW - 20 * DAY))
    assert api.get("/v1/status").json()["unknown_crop_days"] == 7


def test_a_key_for_some_cameras_is_not_told_how_far_back_the_others_reach(api):
    door = api.add_camera(None, "door")
    stored_face(api.context, 1, NOW - 3 * DAY, camera="yard")
    stored_face(api.context, 1, NOW - DAY, camera=door)
    key = api.post("/v1/keys", json={"name": "desk", "role": "admin", "camera_ids": [door]}).json()["key"]
    photo = {"file": saved(hopper())}
    found = api.post("/v1/recognitions/search", files=photo, headers={"Authorization": f"Bearer {key}"}).json()
    assert found["unknown_since"] == time_text(NOW - DAY)


def test_a_face_is_never_said_to_be_kept_for_longer_than_the_history(start):
    assert start(no_workers=True, history_days=2).get("/v1/status").json()["unknown_crop_days"] == 2


def test_it_shows_the_face_that_it_took_from_the_photo(api):
    photo = {"file": saved(side_by_side(collins(), hopper()))}
    boxes = api.post("/v1/recognitions/search", files=photo).json()["boxes"]
    crops = [
        b64decode(api.post("/v1/recognitions/search", files=photo, data={"box": json.dumps(box)}).json()["image"])
        for box in boxes
    ]
    shown = api.post("/v1/recognize", params={"crops": True}, files=photo).json()["faces"]
    assert len(crops) == 2
    assert set(crops) == {b64decode(face["image"]) for face in shown}
    assert search(api)["image"] is None


@pytest.mark.slow
def test_the_command_names_a_weak_hit_only_when_it_is_told_to(api):
    stored_face(api.context, 1, NOW - 900, vector=weakly_like(api.context, face_of(api.context, 1)))
    stored_face(api.context, 1, NOW - 600)
    assert [hit["weak"] for hit in search(api)["items"]] == [False, True]

    command = "search", "--person", "Person 1", "--name-them", "--url", api.base_url, "--api-key", KEY
    done = cli(*command)
    assert (done.stdout.count("(weak)"), api.seen()) == (1, [None, "Person 1"])
    assert "Visits without a name were searched back to 20" in done.stdout
    assert "Named 1 of 2 visits." in done.stderr
    assert "--weak names them too" in done.stderr
    assert "--weak" not in cli(*command, "--weak").stderr
    assert api.seen() == ["Person 1"] * 2
