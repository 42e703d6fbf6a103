"""The audit, keys over the API, and the receptionist."""

import json
from typing import get_args

import pytest

from facelearn.service.store import audit
from tests.support.datasets import model_dir
from tests.support.doorbell import visit_of
from tests.support.pictures import other_photo, portrait
from tests.support.running import Api, cli
from tests.support.waiting import until


def key_for(api, name, role):
    return api.post("/v1/keys", json={"name": name, "role": role}).json()


@pytest.mark.slow
def test_every_change_export_and_search_is_noted_with_its_key_and_no_name(start, tmp_path):
    root = start(front_end="deep", model_dir=model_dir())
    key = key_for(root, "Office", "admin")
    with Api(root.base_url, key["key"]) as api:

        def do(method, path, **request):
            reply = api.request(method, f"/v1/{path}", **request)
            assert reply.is_success, reply.text
            return reply

        grace, twin = (api.enroll(name, other_photo("hopper", n)) for name, n in (("Grace", 1), ("Twin", 9)))
        person, other = grace["person"]["id"], twin["person"]["id"]
        do("PATCH", f"people/{person}", json={"name": "Grace Hopper"})
        do("POST", f"people/{other}/merge", json={"into": person})
        do("POST", f"people/{person}/split", json={"merged_id": other})
        do("PATCH", f"samples/{twin['sample_ids'][0]}", json={"person_id": person})
        do("DELETE", f"samples/{twin['sample_ids'][0]}")
        do("DELETE", "learned-samples")
        do("POST", f"recognitions/{visit_of(api, portrait('hopper'))}/correction", json={"verdict": "stranger"})
        do("DELETE", f"corrections/{api.items('/v1/corrections')[0]['id']}")
        (stranger,) = until(lambda: api.items("/v1/strangers"))
        do("DELETE", f"strangers/{stranger['id']}")
        do("POST", f"strangers/{stranger['id']}/restore")
        do("DELETE", f"strangers/{stranger['id']}", params={"erase": True})
        passage = do("PUT", f"presence/{person}", json={"inside": True}).json()
        do("DELETE", f"passages/{passage['id']}")
        do("POST", "recognitions/search", data={"person_id": person})
        for path in (f"people/{person}/export", "recognitions.csv", "attendance.csv"):
            do("GET", path)
        hook, camera = (
            do("POST", "webhooks", json={"url": "http://127.0.0.1:1/"}).json()["id"],
            api.items("/v1/cameras")[0]["id"],
        )
        do("POST", f"webhooks/{hook}/test")
        do("POST", f"webhooks/{hook}/retry")
        for path in (f"webhooks/{hook}", f"cameras/{camera}"):
            do("PATCH", path, json={})
            do("DELETE", path)
        do("PATCH", "model", json={"learning_paused": True})
        do("DELETE", f"enrollments/{grace['id']}")
        do("DELETE", f"people/{other}")
        assert api.delete("/v1/people/nobody").status_code == 404
        do("DELETE", f"keys/{key['id']}")
        assert api.get("/v1/people").status_code == 401
    assert cli("backup", tmp_path / "backup.zip").returncode == 0
    entries = root.items("/v1/audit")
    assert {entry["action"] for entry in entries} == set(get_args(audit.Action)) - {"store.restore"}
    assert [entry["key"] for entry in entries] == ["(command line)", *["Office"] * (len(entries) - 2), "(main key)"]
    assert [(e["key_id"], e["subject_id"]) for e in root.items("/v1/audit", action="person.delete")] == [
        (key["id"], other)
    ]
    assert root.items("/v1/audit", since=entries[0]["at"]) == root.items("/v1/audit", action="store") == entries[:1]
    assert not any(word in json.dumps(entries) for word in ("Grace", "Twin", key["key"]))


def test_a_receptionist_sees_who_came_and_can_take_nobodys_data_along(api):
    enrollment = api.enroll("Grace", portrait("hopper"))
    person, sample, visit = (
        enrollment["person"]["id"],
        enrollment["sample_ids"][0],
        visit_of(api, other_photo("hopper")),
    )
    closed = [
        f"/v1/people/{person}/export",
        f"/v1/people/{person}/samples",
        f"/v1/samples/{sample}/image",
        "/v1/recognitions.csv",
    ]
    shown = ["/v1/people", f"/v1/recognitions/{visit}/image", "/v1/attendance", "/v1/cameras", "/v1/strangers"]
    for role, answer in (("viewer", 200), ("receptionist", 403)):
        key = key_for(api, role, role)["key"]
        with Api(api.base_url, key) as client:
            assert {client.get(path).status_code for path in closed} == {answer}
            assert (
                client.get(f"/api/v1/recognition/faces/{sample}/img", headers={"x-api-key": key}).status_code == answer
            )
            assert {client.get(path).status_code for path in shown} == {200}
            assert client.names(other_photo("hopper")) == ["Grace"]
            assert {
                client.get("/v1/audit").status_code,
                client.get("/v1/keys").status_code,
                client.post("/v1/recognitions/search").status_code,
            } == {403}
    assert [(key["role"], key["key"]) for key in api.items("/v1/keys")] == [("viewer", None), ("receptionist", None)]
