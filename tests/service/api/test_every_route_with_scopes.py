"""Every route, with a key for one camera and with a device's. A new route fails until it is in one of these lists."""

import re
import time

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from facelearn.service.api.http.callers import cameraless, viewers
from facelearn.service.api.http.parameters import TheScope
from facelearn.service.history.grouping import Grouping
from facelearn.service.store.wishes import OF_CAMERAS, OF_VISITS
from tests.support.pictures import empty_room, saved
from tests.support.running import NO_TLS, problem
from tests.support.two_doors import Site, heard

WITHOUT_A_KEY = "page docs openapi check_alive check_ready"
OF_THE_WHOLE_SITE = """
    add_camera find_streams create_enrollment get_enrollment list_enrollments delete_enrollment
    put_person rename_person delete_person export_person find_erased_ids merge_person split_person
    undo_learning move_sample delete_sample list_findings name_stranger name_recognitions dismiss_stranger
    add_passage delete_passage add_webhook list_webhooks get_webhook change_webhook test_webhook retry_webhook
    delete_webhook restore_stranger add_key list_keys revoke_key list_audit get_model change_model get_metrics
    add_example list_examples delete_examples delete_listed_examples delete_example get_example_image
    verify_against_example add_subject delete_subjects rename_subject delete_subject
"""
READING = """
    list_cameras list_removed_cameras get_camera get_preview list_people get_person get_person_image list_merges
    list_samples list_learned_samples get_sample get_sample_image search_recognitions list_recognitions
    export_recognitions get_recognition get_recognition_image get_recognition_scene list_strangers get_stranger
    list_presence list_passages list_attendance export_attendance list_corrections get_correction_image
    list_samples_like_correction stream_events get_session get_status get_changes list_groups
    recognize_photo recognize_subjects detect_faces verify_two_photos list_subjects
"""
CHANGING = "sign_in send_frame change_camera correct_recognition delete_correction delete_camera sign_out"

ROOM = saved(empty_room(0.04)[0][:64, :64])
PHOTO = {"files": {"file": ROOM}}
BODIES = {
    **dict.fromkeys(["send_frame", "recognize_photo", "recognize_subjects", "detect_faces"], PHOTO),
    "verify_two_photos": {"files": {"source_image": ROOM, "target_image": ROOM}},
    "change_camera": {"json": {"name": "Renamed"}},
    "correct_recognition": {"json": {"verdict": "stranger"}},
}
WITH_NO_PICTURE = {"get_preview": 409, "recognize_subjects": 400, "detect_faces": 400, "verify_two_photos": 400}
"""These answer so for a camera with no stream, or a photo with no face."""
TELLING = [f"/v1/{path}" for path in ("people", "strangers/regular", "attendance", "presence", "changes", "status")]


def routes_of(api):
    """Each with its name. The mounted folders, which have no methods, hold only the page's and the docs' files."""
    return [
        (route.name, method, route.path)
        for route in iter_route_contexts(api.app.routes)
        for method in sorted(route.methods or ())
    ]


def filled(path, id="x"):
    return re.sub(r"{.*?}", id, path)


def kind_in(path):
    return (found := re.search(r"(\w+)/{", path)) and found[1]


def call(client, name, method, path, **more):
    key = {"x-api-key": client.headers.get("authorization", "").removeprefix("Bearer ")}
    return client.request(method, path, headers=key, **BODIES.get(name, {}), **more)


class Reader:
    """Asks every route that reads: for each id of its kind, and with each filter that it takes."""

    def __init__(self, api, person, ids):
        self._routes, self._person, self._ids = routes_of(api), person, ids
        self._taken = {
            operation["operationId"]: {each["name"] for each in operation.get("parameters", ())}
            for methods in api.get("/openapi.json").json()["paths"].values()
            for operation in methods.values()
        }
        yesterday = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 86_400))
        self._queries = [{}, {"limit": 1}, {"min_visits": 2}, {"known": False}, {"absent": True, "since": yesterday}]
        self._queries += [{f"{kind[:-1]}_id": id} for kind in ids for id in ids[kind][:1]]

    def read(self, client, queries=None):
        said = {}
        for name, method, path in self._routes:
            if name == "stream_events" and not queries:
                told = heard(client, 0), heard(client, 5, after=0, types=",".join(OF_VISITS + OF_CAMERAS))
                said[name, "", ""] = 200, repr(told).encode()
            elif name in READING.split():
                body = {"json": {"person_id": self._person}} if name == "search_recognitions" else {}
                taken = self._taken.get(name, set())
                for id in self._ids[kind] if (kind := kind_in(path)) else [""]:
                    for query in (each for each in queries or self._queries if each.keys() <= taken):
                        reply = call(client, name, method, filled(path, id), params=query, **body)
                        said[name, id, str(query)] = reply.status_code, reply.content
        return said


def busy_elsewhere(site, name):
    """Adds a door at which much happens. Returns its ids."""
    api, ids = site.api, site.door(name)
    (camera,), (_, enrolled, *_) = ids["cameras"], ids["recognitions"]
    ids["samples"] += [site.sample("recognition", enrolled, quality=1), site.sample("camera", quality=1)]
    ids["recognitions"] += [site.visit(camera, 2, label=site.other_label), site.visit(camera, 3, group="regular")]
    api.patch(f"/v1/cameras/{camera}", json={"scenes": True}).raise_for_status()
    api.correct(ids["recognitions"][-2], "stranger")
    removed = api.add_camera(None, f"{name} of old")
    ids["cameras"].append(removed)
    ids["recognitions"].append(site.visit(removed, label=site.label))
    api.delete(f"/v1/cameras/{removed}").raise_for_status()
    return ids


@pytest.mark.slow
def test_a_key_for_one_camera_learns_nothing_of_the_others_from_any_route(start):
    api = start(no_workers=True)
    site, routes = Site(api), routes_of(api)
    decided = f"{WITHOUT_A_KEY} {OF_THE_WHOLE_SITE} {READING} {CHANGING}".split()
    assert sorted(decided) == sorted({name for name, _, _ in routes}), "Decide what a key for some cameras gets."
    theirs, own = busy_elsewhere(site, "Vault"), site.door("Lobby")
    with site.key("admin", *own["cameras"]) as limited:
        shared = {"people": [site.person, site.other_person], "strangers": ["regular", *own["strangers"]]}
        reader = Reader(api, site.person, own | shared)
        seen, whole = reader.read(limited), [api.get(path).content for path in TELLING]

        # It gets an answer from each of these routes, and sees what is its own.
        for name in READING.split():
            assert WITH_NO_PICTURE.get(name, 200) in {reply[0] for asked, reply in seen.items() if asked[0] == name}
        text = b" ".join(content for status, content in seen.values() if status == 200)
        assert [id for ids in own.values() for id in ids if id.encode() not in text] == []

        # No reply holds an id, the name or a picture of another camera.
        paths = [f"/v1/{kind}/{id}/{part}" for kind in theirs for id in theirs[kind] for part in ("image", "scene")]
        pictures = [reply.content for reply in map(api.get, paths) if reply.is_success]
        secrets = [b"Vault", *(id.encode() for ids in theirs.values() for id in ids), *pictures]
        assert len(pictures) > 10
        assert [(asked, each[:40]) for asked, reply in seen.items() for each in secrets if each in reply[1]] == []

        # Another camera's id gets the very answer of one that does not exist: in a path, and as a filter.
        for name, method, path in routes:
            for id in theirs.get(kind_in(path), ()) if name in f"{READING} {CHANGING}".split() else ():
                replies = [call(limited, name, method, filled(path, each)) for each in (id, "nothing")]
                assert problem(replies[0], 404).replace(id, "nothing") == problem(replies[1], 404), name
        filters = {
            "camera_id": theirs["cameras"][0],
            "stranger_id": theirs["strangers"][0],
            "recognition_id": theirs["recognitions"][2],
        }
        for field, id in filters.items():
            real, invented = (list(reader.read(limited, [{field: each}]).values()) for each in (id, "nothing"))
            assert real == invented != [], field

        # Nothing that it reads changes with what happens elsewhere, though the main key's answers do.
        busy_elsewhere(site, "Vault too")
        site.sample("learned", theirs["recognitions"][0])
        while Grouping(api.context).step():
            pass
        assert reader.read(limited) == seen
        assert [path for path, before in zip(TELLING, whole, strict=True) if api.get(path).content == before] == []

        # The rest is closed, with the key and with its cookie.
        with httpx.Client(base_url=api.base_url, trust_env=False, verify=NO_TLS) as tab:
            tab.post("/v1/session", headers=limited.headers).raise_for_status()
            tab.headers["X-Requested-With"] = "page"
            for name, method, path in (route for route in routes if route[0] in OF_THE_WHOLE_SITE.split()):
                for client in [limited] if path.startswith("/api/") else [limited, tab]:
                    reply = call(client, name, method, filled(path))
                    assert (reply.status_code, "limited to some cameras" in reply.text) == (403, True), name
            for path in "/v1/session", "/v1/cameras", "/v1/recognitions", "/v1/strangers":
                assert tab.get(path).content == limited.get(path).content != api.get(path).content

        # It changes what is its own.
        by_name = {name: (method, path) for name, method, path in routes}
        for name in CHANGING.split():
            method, path = by_name[name]
            assert call(limited, name, method, filled(path, own.get(kind_in(path), [""])[0])).is_success, name


@pytest.mark.slow
def test_a_devices_key_posts_frames_to_its_cameras_and_does_nothing_else(start):
    api = start(no_workers=True)
    site, bell, other = Site(api), api.add_camera(None, "Bell"), api.add_camera(None, "Other")
    with site.key("device", bell) as device, site.key("device") as any_device, site.key("viewer") as viewer:
        for name, method, path in [*routes_of(api), ("", "GET", "/elsewhere"), ("", "GET", "/v1/cameras/x/frames")]:
            if name not in ["send_frame", *WITHOUT_A_KEY.split()]:
                for reply in (call(each, name, method, filled(path, bell)) for each in (device, any_device)):
                    assert (reply.status_code, "only posts frames" in reply.text) == (403, True), name

        def post(client, id):
            return client.post(f"/v1/cameras/{id}/frames", content=ROOM)

        assert [post(*each).status_code for each in ((device, bell), (any_device, other))] == [200, 200]
        assert problem(post(device, other), 404).replace(other, "x") == problem(post(device, "x"), 404)
        assert "device's key" in problem(post(viewer, bell), 403)


def test_a_route_is_closed_to_a_key_for_some_cameras_until_it_takes_the_scope_or_needs_none(start):
    api = start(no_workers=True)
    camera = api.add_camera(None)

    def scoped(scope: TheScope):
        return sorted(scope.camera_ids)

    api.app.post("/v1/forgotten")(viewers(lambda: "secret"))
    api.app.get("/v1/plain")(viewers(cameraless(lambda: "shown")))
    api.app.get("/v1/scoped")(viewers(scoped))
    with Site(api).key("viewer", camera) as limited:
        assert "limited to some cameras" in problem(limited.post("/v1/forgotten"), 403)
        assert [limited.get(path).json() for path in ("/v1/plain", "/v1/scoped")] == ["shown", [camera]]
        assert [limited.get(path).status_code for path in ("/v1/elsewhere", "/v1/cameras/")] == [404, 307]
