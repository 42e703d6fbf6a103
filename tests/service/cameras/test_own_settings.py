"""A camera's own settings, pausing it, and cameras that are sent their pictures."""

import csv
import time

import pytest

from tests.support.datasets import collins, hopper
from tests.support.doorbell import Doorbell
from tests.support.pictures import empty_room, frames, other_photo, portrait, saved, side_by_side
from tests.support.running import name_in, problem
from tests.support.streams import HttpCamera
from tests.support.waiting import until


def names(faces):
    return [name_in(face) for face in faces]


@pytest.mark.slow
def test_sent_pictures_are_logged_as_visits_within_the_zones(api):
    api.enroll("Grace", portrait("hopper"))
    bell, both = Doorbell(api), saved(side_by_side(collins(), hopper()))
    assert names(bell.ring(both)) == ["Grace", None]
    assert names(api.post(f"/v1/cameras/{bell.id}/frames", content=both).json()["faces"]) == ["Grace", None]
    assert sorted(api.seen(), key=str) == ["Grace", None]
    assert bell.ring(saved(empty_room(0.1)[0])) == []
    assert names(Doorbell(api, zones=[{"points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}]).ring(both)) == [None]
    assert names(Doorbell(api, min_face=150).ring(both)) == ["Grace"]
    assert [(each["status"], each["url"]) for each in api.items("/v1/cameras")] == [("online", "")] * 3
    assert "not a JPEG" in problem(api.post(f"/v1/cameras/{bell.id}/frames", content=b"x"), 422)
    api.patch(f"/v1/cameras/{bell.id}", json={"enabled": False})
    assert "paused" in problem(api.post(f"/v1/cameras/{bell.id}/frames", content=both), 409)


def test_each_camera_judges_by_its_own_strictness(api):
    api.enroll("Grace", portrait("hopper"))
    lenient, usual, strict = (
        Doorbell(api, strictness=level).ring(other_photo("hopper"))[0]["score"] for level in (-1, None, 1)
    )
    assert lenient > usual > strict


@pytest.mark.slow
def test_a_paused_camera_is_not_connected_and_its_own_rate_and_smallest_face_apply(api):
    with HttpCamera(frames("hopper")) as camera:
        path = f"/v1/cameras/{(id := api.add_camera(camera.url, enabled=False, fps=2, min_face=400))}"
        api.camera_when(api.add_camera(camera.url.replace("video", "other"), "other"), "online")
        until(api.seen)
        assert (api.get(path).json()["status"], "/video" in camera.requests) == ("paused", False)
        assert "URL" in problem(api.post(f"{path}/frames", content=portrait("hopper")), 409)
        api.patch(path, json={"enabled": True})
        until(lambda: api.get(path).json()["fps"])
        time.sleep(3)  # The first rate is of three frames, which come closer together after a late one.
        assert 0 < api.get(path).json()["fps"] <= 3
        assert api.seen(camera_id=id) == []
        changed = api.patch(path, json={"min_face": None}).json()
        assert (changed["min_face"], changed["wanted_fps"]) == (None, 2)
        until(lambda: api.seen(camera_id=id))


def test_a_stale_change_is_refused_and_a_removed_camera_keeps_its_name(api):
    bell = Doorbell(api, "Back yard")
    bell.ring(portrait("hopper"))
    path = f"/v1/cameras/{bell.id}"
    assert api.patch(path, json={"rotate": 90, "version": 1}).json()["version"] == 2
    assert "meanwhile" in problem(api.patch(path, json={"zones": [], "version": 1}), 409)
    api.delete(path)
    assert api.items("/v1/cameras/removed") == [{"id": bell.id, "name": "Back yard"}]
    assert next(csv.DictReader(api.get("/v1/recognitions.csv").text.splitlines()))["camera"] == "Back yard (removed)"
