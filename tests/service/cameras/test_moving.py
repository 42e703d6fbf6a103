"""A camera whose address changes. Without workers, nothing connects to the example addresses."""

import json

import pytest

from tests.support.pictures import frames
from tests.support.running import KEY, cli
from tests.support.streams import HttpCamera
from tests.support.waiting import until

OLD, NEW, THIRD = "rtsp://old.example", "rtsp://new.example", "rtsp://third.example"
MOVES = [
    # The small stream, the change, and the small stream afterwards.
    (f"{OLD}/small?token=a", {"url": f"{NEW}/main"}, f"{NEW}/small?token=***"),
    (f"{OLD}/small?token=a", {"url": f"{NEW}/main", "watch_url": f"{OLD}/small?token=***"}, f"{NEW}/small?token=***"),
    ("rtsp://OLD.example:554/small", {"url": f"{NEW}:8554/main"}, f"{NEW}:8554/small"),
    (f"{OLD}/small", {"url": f"{OLD}:8554/main"}, f"{OLD}:8554/small"),
    (f"{OLD}/small", {"url": f"{NEW}/other"}, None),
    (f"{OLD}/small", {"url": f"{NEW}/main?channel=2"}, None),
    (f"{OLD}/small", {"url": f"{NEW}/other", "watch_url": f"{OLD}/small"}, None),
    ("http://old.example/small", {"url": f"{NEW}/main"}, None),
    (f"{THIRD}/small", {"url": f"{NEW}/main"}, None),
    (f"{NEW}/small", {"url": f"{NEW}/main"}, f"{NEW}/small"),
    (f"{OLD}/small", {"url": f"{OLD}/other"}, f"{OLD}/small"),
    (f"{THIRD}/small", {}, f"{THIRD}/small"),
    (f"{OLD}/small", {"url": f"{NEW}/main", "watch_url": f"{THIRD}/tiny"}, f"{THIRD}/tiny"),
    (f"{OLD}/small", {"url": f"{NEW}/main", "watch_url": f"{OLD}/tiny"}, None),
    (f"{OLD}/small", {"url": f"{NEW}/main", "watch_url": f"{OLD}/tiny", "password": "first"}, f"{OLD}/tiny"),
    (f"{OLD}/small", {"watch_url": f"{OLD}/tiny"}, f"{OLD}/tiny"),
    (f"{OLD}/small", {"url": f"{NEW}/main", "watch_url": None}, None),
    (None, {"url": f"{NEW}/main"}, None),
]


def test_the_small_stream_moves_along_or_is_cleared(start):
    api = start(no_workers=True)
    for before, change, after in MOVES:
        id = api.add_camera(f"{OLD}/main", watch_url=before, username="admin", password="first")
        reply = api.patch(f"/v1/cameras/{id}", json={"password": "second", **change})
        assert (reply.status_code, reply.json()["watch_url"]) == (200, after), (before, change)


@pytest.mark.slow
def test_the_old_camera_is_never_sent_the_new_password(api):
    images = frames("hopper")[:2]
    with HttpCamera(images, login=("admin", "first")) as old, HttpCamera(images, login=("admin", "second")) as new:
        id = api.add_camera(old.url, watch_url=f"{old.url}?small", username="admin", password="first")
        until(lambda: "/video?small" in old.requests)
        api.patch(f"/v1/cameras/{id}", json={"url": new.url, "watch_url": f"{old.url}?small", "password": "second"})
        until(lambda: old.wrong_logins or "/video?small" in new.requests)
        assert old.wrong_logins == 0


@pytest.mark.slow
def test_adding_a_camera_without_a_url_says_what_was_made(start):
    api = start(no_workers=True)

    def add(*arguments):
        return cli("cameras", "add", *arguments, "--url", api.base_url, "--api-key", KEY)

    assert "bell is a camera that sends photos" in add("bell").stdout
    for_programs = add("chime", "--json")
    assert f"/v1/cameras/{json.loads(for_programs.stdout)['id']}/frames" in for_programs.stderr
    streamed = add("door", f"{OLD}/main")
    assert (streamed.returncode, "photos" in streamed.stdout) == (0, False)
