"""CompreFace's API: through its own SDK, and as Double Take and Viseron call it."""

import json
import os
import subprocess
import uuid
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import pytest
from sqlalchemy import update
from sqlalchemy.exc import OperationalError

from facelearn.service.api.compreface import adding
from facelearn.service.store import leases, schema
from tests.support.datasets import collins, hopper
from tests.support.pictures import empty_room, frames, other_photo, portrait, saved, side_by_side
from tests.support.replay import Camera
from tests.support.running import KEY

TESTS = Path(__file__).parents[2]
SDK = Path(os.environ.get("FACELEARN_TEST_COMPREFACE") or TESTS.parent / ".tools/compreface/bin/python")
JSON = {"content-type": "application/json"}


def call(api, method, path, photo=None, **options):
    if photo is not None:
        options["files"] = {"file": ("image.jpg", photo)}
    path = path if path.startswith("/") else f"/recognition/{path}"
    return api.request(method, f"/api/v1{path}", headers={"x-api-key": KEY, **options.pop("headers", {})}, **options)


def add(api, name, photo):
    reply = call(api, "POST", "faces", photo, params={"subject": name, "det_prob_threshold": 0.8})
    assert (reply.status_code, reply.json().keys()) == (201, {"image_id", "subject"}), reply.text
    return reply.json()["image_id"]


def verdict(similarity):
    """Double Take's, with its default thresholds."""
    return "match" if similarity >= 0.6 else "unknown" if 0 <= similarity < 0.4 else "miss"


def verdicts(api, photo, query="face_plugins=undefined&det_prob_threshold=0.8"):
    reply = call(api, "POST", f"recognize?{query}", photo)
    assert reply.status_code == 200, reply.text
    return [[(s["subject"], verdict(s["similarity"])) for s in face["subjects"]] for face in reply.json()["result"]]


def fault(reply):
    assert (reply.headers["content-type"], reply.json().keys()) == ("application/json", {"message", "code"})
    return reply.status_code, reply.json()["code"]


@pytest.mark.skipif(not SDK.exists(), reason="compreface-sdk has no environment; .ci/run shows how to make one")
def test_every_method_of_the_sdk(api, tmp_path):
    for name, photo in (
        ("hopper", portrait("hopper")),
        ("again", other_photo("hopper")),
        ("collins", portrait("collins")),
    ):
        (tmp_path / f"{name}.jpg").write_bytes(photo)
    command = [SDK, "-I", TESTS / "support" / "compreface_client.py", str(api.base_url.port), KEY, tmp_path]
    run = subprocess.run(command, capture_output=True, text=True, env={}, check=False)
    assert run.returncode == 0, run.stderr
    replies = json.loads(run.stdout)
    id = str(uuid.UUID(replies["add"]["image_id"]))
    first = {step: reply["result"][0] for step, reply in replies.items() if "result" in reply}

    assert [(s["subject"], verdict(s["similarity"])) for s in first["recognize"]["subjects"]] == [
        ("Grace Hopper", "match")
    ]
    assert [verdict(each["similarity"]) for each in first["stranger"]["subjects"]] == ["unknown"]
    assert ["plugins_versions" in replies[step] for step in ("recognize", "stranger")] == [True, False]
    assert verdict(first["verify example"]["similarity"]) == "match"
    assert [verdict(each["similarity"]) for each in first["verify"]["face_matches"]] == ["unknown"]
    corners, box = first["detect"]["box"], api.faces(portrait("hopper"))[0]["box"]
    assert corners == first["verify"]["source_image_face"]["box"]
    assert (corners["x_min"], corners["y_max"]) == (box["x"], box["y"] + box["height"])
    assert replies["list"]["faces"] == [replies["add"]] == [{"image_id": id, "subject": "Grace Hopper"}]
    assert (replies["add subject"], replies["rename"]) == ({"subject": "Zoë"}, {"updated": True})
    assert replies["subjects"] == {"subjects": ["A/B", "Zoë"]}
    assert (replies["delete"], replies["delete subject"]) == ({"image_id": id, "subject": "A/B"}, {"subject": "A/B"})
    assert replies["delete faces"] == replies["delete subjects"] == {"deleted": 1}
    assert (replies["wrong key"]["code"], api.items("/v1/people")) == (10, [])


@pytest.mark.slow
def test_double_take_matches_whom_we_name_and_nobody_else(start, front_end_settings):
    api, both = start(**front_end_settings), saved(side_by_side(hopper(), collins()))
    assert verdicts(api, portrait("hopper")) == [[("unknown", "unknown")]]
    assert fault(call(api, "POST", "recognize?face_plugins=undefined", saved(empty_room(1)[0]))) == (400, 28)
    add(api, "Grace Hopper", portrait("hopper"))
    assert verdicts(api, other_photo("hopper")) == [[("Grace Hopper", "match")]]
    assert verdicts(api, portrait("collins"), "prediction_count=-1") == [[("Grace Hopper", "unknown")]]

    add(api, "Eileen Collins", portrait("collins"))
    large, small = api.names(both)
    assert verdicts(api, both) == [[(large, "match")], [(small, "match")]]
    assert verdicts(api, both, "limit=1&prediction_count=5") == [[(large, "match"), (small, "unknown")]]
    box = api.faces(portrait("hopper"))[0]["box"]
    face = hopper()[box["y"] : box["y"] + box["height"], box["x"] : box["x"] + box["width"]]
    assert verdicts(api, saved(face), "detect_faces=False")[0][0][0] == "Grace Hopper"
    assert fault(call(api, "POST", "recognize?detect_faces=false", saved(face[:1, :1]))) == (400, 28)
    assert fault(call(api, "POST", "faces?subject=Both", both)) == (400, 31)

    assert call(api, "DELETE", "faces/?subject=Eileen%20Collins").json() == {"deleted": 1}
    assert verdicts(api, portrait("collins")) == [[("Grace Hopper", "unknown")]]
    assert (api.seen(), [person["samples"] for person in api.items("/v1/people")]) == ([], [1, 0])


@pytest.mark.slow
def test_viseron_deleting_and_adding_every_face_keeps_people_and_their_history(either_store, api):
    photos = [portrait("hopper"), other_photo("hopper")]
    assert call(api, "DELETE", "faces?subject=Grace Hopper").json() == {"deleted": 0}
    with ThreadPoolExecutor() as pool:
        ids = list(pool.map(lambda photo: add(api, "Grace Hopper", photo), photos * 2))
    assert ids[:2] == ids[2:] != ids[:1] * 2
    assert add(api, " grace hopper ", photos[0]) == ids[0]
    Camera(api).play(frames("hopper")[:10])
    before = api.items("/v1/people")

    for query in ("?subject=Grace Hopper", ""):
        assert call(api, "DELETE", f"faces{query}").json() == {"deleted": 2}
        assert verdicts(api, photos[0]) == [[("unknown", "unknown")]]
        for photo in photos:
            add(api, "Grace Hopper", photo)
            assert verdicts(api, photo) == [[("Grace Hopper", "match")]]
    assert (api.items("/v1/people"), api.seen()) == (before, ["Grace Hopper"])
    assert call(api, "DELETE", "subjects").json() == {"deleted": 1}
    assert api.seen() == []


def test_examples_and_subjects_are_our_samples_and_people(either_store, api):
    person = api.enroll("A/B #1", portrait("hopper"))["person"]["id"]
    first = api.items(f"/v1/people/{person}/samples")[0]["id"]
    in_json = {"file": b64encode(other_photo("hopper")).decode()}
    second = call(api, "POST", "faces/?subject=李雷", json=in_json).json()["image_id"]
    assert call(api, "GET", "faces/?size=1&page=1").json() == {
        "faces": [{"image_id": second, "subject": "李雷"}],
        "page_number": 1,
        "page_size": 1,
        "total_pages": 2,
        "total_elements": 2,
    }
    assert call(api, "GET", f"faces/{first}/img/").content == api.get(f"/v1/samples/{first}/image").content
    assert fault(call(api, "POST", "subjects/", json={"subject": " a/b #1"})) == (400, 43)

    assert call(api, "GET", "faces?subject=").json()["faces"] == []
    for path in ("faces?subject=", "faces/", "subjects/"):
        assert fault(call(api, "DELETE", path)) == (400, 0)
    assert call(api, "PUT", "subjects/李雷/", json={"subject": "a/b #1"}).json() == {"updated": True}
    assert call(api, "PUT", f"subjects/{quote('A/B #1')}", json={"subject": "A/b #1"}).json() == {"updated": True}
    assert [(p["id"], p["name"], p["samples"]) for p in api.items("/v1/people")] == [(person, "A/b #1", 2)]
    removed = call(api, "POST", "faces/delete", content=json.dumps([second, second, "x", "\0", "\ud800"]), headers=JSON)
    assert removed.json() == [{"image_id": second, "subject": "A/b #1"}]
    assert [face["image_id"] for face in call(api, "GET", "faces").json()["faces"]] == [first]


def test_every_error_has_a_message_and_a_code(start, monkeypatch):
    api, photo = start(no_workers=True, max_photo_megapixels=1), portrait("hopper")
    for expected, method, path, options in [
        ((400, 21), "POST", "recognize", {"photo": b"text"}),
        ((400, 21), "POST", "recognize", {"photo": photo[:500]}),
        ((400, 21), "POST", "recognize", {"json": {"file": "é"}}),
        ((400, 12), "POST", "recognize?prediction_count=0", {"photo": photo}),
        ((400, 12), "POST", "recognize?prediction_count=x", {"photo": photo}),
        ((400, 28), "POST", "/detection/detect/?det_prob_threshold=1", {"photo": photo}),
        ((400, 0), "POST", "recognize?limit=-1", {"photo": photo}),
        ((400, 0), "POST", "recognize", {}),
        ((400, 0), "POST", "recognize", {"json": []}),
        ((400, 0), "POST", "recognize", {"content": "{", "headers": JSON}),
        ((400, 0), "POST", "/verification/verify", {"photo": photo}),
        ((400, 0), "POST", "faces", {"photo": photo}),
        ((400, 0), "POST", "faces?subject=", {"photo": photo}),
        ((400, 0), "POST", "subjects", {"content": "{", "headers": JSON}),
        ((400, 0), "GET", f"faces?page={10**30}", {}),
        ((413, 0), "POST", "recognize", {"photo": saved(hopper().repeat(4, 0).repeat(4, 1))}),
        ((404, 42), "DELETE", "subjects/x", {}),
        ((404, 42), "PUT", "subjects/x", {"json": {"subject": "y"}}),
        ((404, 44), "DELETE", "faces/x", {}),
        ((404, 44), "GET", "faces/x/img", {}),
        ((404, 44), "POST", "faces/x/verify", {"photo": photo}),
        ((404, 0), "GET", "/elsewhere", {}),
        ((405, 0), "GET", "recognize", {}),
        ((503, 0), "POST", "faces?subject=x", {"photo": photo}),
    ]:
        assert fault(call(api, method, path, **options)) == expected, path
    assert api.items("/v1/people") == []

    def fail():
        raise OperationalError(None, None, Exception("disk I/O error"))

    with monkeypatch.context() as patch:
        patch.setattr(api.context.database, "read", fail)
        assert fault(call(api, "GET", "subjects")) == (503, 0)


@pytest.mark.slow
def test_a_face_that_is_not_learned_in_time_is_no_success_and_may_be_sent_again(start, monkeypatch):
    api = start(no_workers=True)
    with monkeypatch.context() as patch:
        patch.setattr(adding, "LEARN_SECONDS", 0)
        patch.setattr(leases, "LEASE", 3600)
        with api.context.database.write() as connection:
            leases.renew(connection, "stuck", "learn", leases.Progress())
        reply = call(api, "POST", "faces?subject=Grace Hopper", portrait("hopper"))
        with api.context.database.write() as connection:
            leases.release(connection, "stuck")
    assert (fault(reply), "stored" in reply.json()["message"]) == ((503, 0), True)
    api = start()
    id = add(api, "Grace Hopper", portrait("hopper"))
    assert [face["image_id"] for face in call(api, "GET", "faces").json()["faces"]] == [id]
    assert api.names(portrait("hopper")) == ["Grace Hopper"]


@pytest.mark.slow
def test_a_deleted_face_takes_the_learned_ones_that_it_may_have_vouched_for(api):
    others = [add(api, "Eileen", other_photo("collins", index)) for index in range(2)]
    for delete in (
        lambda id: call(api, "DELETE", f"faces/{id}"),
        lambda id: call(api, "POST", "faces/delete", json=[id]),
    ):
        given, kept, *learned = (add(api, "Grace", other_photo("hopper", index)) for index in range(4))
        with api.context.database.write() as connection:
            marked = schema.samples.c.id.in_([*learned, others[1]])
            connection.execute(update(schema.samples).where(marked).values(origin="learned"))
        for id, left in ((learned[0], {given, kept, learned[1]}), (given, {kept})):
            assert delete(id).status_code == 200
            assert {face["image_id"] for face in call(api, "GET", "faces").json()["faces"]} == {*left, *others}
