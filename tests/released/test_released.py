"""What the releases wrote and promised. The files here are their own, from the two portraits, and never change.

Those with 0005 in their name, and the saved gallery, are from commit c18036b. The others are from 1d05e91.
"""

import json
import pickle
import shutil
from pathlib import Path

import pytest

from facelearn.service.bus.codec import decode, encode
from tests.support.pictures import other_photo
from tests.support.running import Api, cli

HERE = Path(__file__).parent
SAID = json.loads((HERE / "replies.json").read_text())
WORDS = ("summary", "description")
FOREVER = {"history_days": 36500, "unknown_crop_days": 36500}


def as_then(api, path):
    return [{key: now[key] for key in then} for now, then in zip(api.items(path), SAID["items"][path], strict=True)]


def is_all_there(start):
    api = start(no_workers=True)
    assert {path: as_then(api, path) for path in SAID["items"]} == SAID["items"]
    crops = [api.get(f"/v1/recognitions/{visit['id']}/image").content for visit in api.items("/v1/recognitions")]
    (camera,) = api.items("/v1/cameras")
    assert (camera["rotate"], camera["verify_tls"]) == (0, False)

    for path in ("/v1/cameras", "/v1/webhooks"):  # Before any worker could call their addresses.
        api.delete(f"{path}/{api.items(path)[0]['id']}")
    api = start(**FOREVER)
    with Api(api.base_url, SAID["viewer_key"]) as viewer:
        assert [viewer.names(crop) for crop in crops] == [["Grace Hopper"], ["Grace Hopper"], ["Eileen Collins"]]
    for path in (path for path in SAID["items"] if path.startswith("/v1/people")):  # Rebuilding changes none.
        assert as_then(api, path) == SAID["items"][path]
    api.reached(api.enroll("Grace Hopper", other_photo("hopper")), "optimized")
    return api.names(other_photo("collins")) == ["Eileen Collins"]


def test_its_data_folder_opens_whole(start, tmp_path, monkeypatch):
    monkeypatch.delenv("FACELEARN_DATABASE_URL", raising=False)
    shutil.copytree(HERE / "data-0001", tmp_path / "data", dirs_exist_ok=True)
    assert is_all_there(start)


def test_its_backup_restores_whole(either_store, start):
    result = cli("restore", HERE / "backup-0001.zip")
    assert result.returncode == 0, result.stderr
    assert is_all_there(start)


@pytest.mark.parametrize("number", range(5))
def test_its_pickled_learners_predict_and_go_on_learning(number):
    learner = pickle.loads((HERE / "learners.pickle").read_bytes())[number]
    assert list(learner.predict([[0.1, 0.1], [0.9, 0.9]])) == ["a", "b"]
    assert list(learner.partial_fit([[0.9, 0.1], [0.95, 0.05], [0.9, 0]], ["c"] * 3).predict([[0.9, 0.1]])) == ["c"]


def test_its_bus_messages_are_read_and_written_alike():
    text = (HERE / "message.json").read_bytes()
    message = decode(text)
    assert (message.reports[0].track_id, json.loads(encode(message))) == ("track", json.loads(text))
    assert decode(text.replace(b'"sequence"', b'"of_a_later_release":1,"sequence"')).sequence == 7


def facts(document):
    """Every route, parameter, field, type and allowed value as a path of words; and what a request has to hold."""

    def walk(node, path):
        if isinstance(node, list):
            for each in node:
                yield from walk(each, (*path, each["name"]) if isinstance(each, dict) and "name" in each else path)
        elif not isinstance(node, dict):
            yield (*path, node)
        elif "$ref" in node:
            yield from walk(document["components"]["schemas"][node["$ref"].rpartition("/")[2]], path)
        else:
            for key, value in node.items():
                if key not in WORDS or not isinstance(value, str):
                    yield from walk(value, (*path, key))

    found = set(walk(document["paths"], ()))
    asked = {fact for fact in found if fact[-2] == "required" and fact[-1] and "responses" not in fact}
    return found - asked, asked


@pytest.mark.parametrize("file", ["openapi.json", "openapi-0005.json"])
def test_its_routes_and_fields_are_still_there_and_ask_for_nothing_more(start, file):
    then, asked_then = facts(json.loads((HERE / file).read_text()))
    now, asked_now = facts(start(no_workers=True).get("/openapi.json").json())
    assert len(then) > 2000
    assert then - now == set()
    routes = {fact[:2] for fact in then}
    assert {fact for fact in asked_now if fact[:2] in routes} <= asked_then
