"""Cameras that decode next to nothing while nothing moves, over real RTSP."""

import threading
import time

import av
import cv2
import pytest

from facelearn.pipeline.cameras.packets import Backlog
from facelearn.pipeline.tracking import resting
from tests.support.pictures import RATE, empty_room, frames, portrait
from tests.support.running import problem
from tests.support.streams import free_port
from tests.support.waiting import until

pytestmark = pytest.mark.slow


def film(path, images, *, key_every, size=(640, 480), b_frames=0):
    with av.open(path, "w") as container:
        options = {"preset": "ultrafast", "x264-params": f"keyint={key_every}:scenecut=0:bframes={b_frames}"}
        stream = container.add_stream("libx264", RATE, options)
        stream.codec_context.width, stream.codec_context.height = size
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(cv2.resize(image, size), "bgr24")))
        container.mux(stream.encode(None))
    return path


@pytest.fixture
def rests(monkeypatch):
    """When the main stream was last decoded, other than for a key frame."""
    monkeypatch.setattr(resting, "STAY_AWAKE", 0.5)
    decoded, last = Backlog._decoded, {}

    def noting(self, until):
        for each in decoded(self, until):
            if each and each.frame.width == 640:
                last[threading.current_thread().name] = time.monotonic()
            yield each

    monkeypatch.setattr(Backlog, "_decoded", noting)
    return lambda id, seconds=1: time.monotonic() - last.get(f"camera {id}", time.monotonic()) > seconds


def test_a_visit_between_two_key_frames_is_named_through_the_small_stream(api, rtsp, tmp_path, rests):
    api.enroll("Grace Hopper", portrait("hopper"))
    images = [*empty_room(7.4), *frames("hopper")[:25], *empty_room(1.6)]
    main, small = (
        film(tmp_path / "a.mp4", images, key_every=125),
        film(tmp_path / "b.mp4", images, key_every=25, size=(160, 120)),
    )
    rtsp.publish("open/main", main)
    rtsp.publish("open/small", small)
    watched = api.add_camera(rtsp.url("open/main"), "watched", watch_url=rtsp.url("open/small"))
    thrifty = api.add_camera(rtsp.url("open/main"), "thrifty", economy=True)
    until(lambda: rests(watched) and rests(thrifty))
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 1))
    assert until(lambda: api.seen(camera_id=watched, since=since)) == ["Grace Hopper"]
    until(lambda: rests(watched))
    assert api.seen(camera_id=thrifty, since=since) == []  # As the manual says.
    assert [camera["status"] for camera in api.items("/v1/cameras")] == ["online", "online"]


@pytest.mark.parametrize("b_frames", [0, 2])
def test_economy_wakes_for_a_visit_that_a_key_frame_shows_and_not_for_an_ignored_zone(
    api, rtsp, tmp_path, rests, b_frames
):
    api.enroll("Grace Hopper", portrait("hopper"))
    images = [*empty_room(6.2), *frames("hopper")[:25], *empty_room(0.8)]
    rtsp.publish("open/main", film(tmp_path / "a.mp4", images, key_every=25, b_frames=b_frames))
    id = api.add_camera(rtsp.url("open/main"), economy=True)
    everything = {"mode": "ignore", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}
    blind = api.add_camera(rtsp.url("open/main"), "blind", economy=True, zones=[everything])
    until(lambda: rests(id))
    assert until(lambda: api.seen(camera_id=id)) == ["Grace Hopper"]
    assert rests(blind, 2)


def test_a_resting_camera_gives_previews_and_recordings_and_does_without_a_dead_small_stream(
    api, rtsp, tmp_path, rests
):
    room = film(tmp_path / "a.mp4", empty_room(2), key_every=25)
    rtsp.publish("open/main", room)
    small = rtsp.publish("open/small", film(tmp_path / "b.mp4", empty_room(2), key_every=25, size=(160, 120)))
    id = api.add_camera(rtsp.url("open/main"), watch_url=rtsp.url("open/small"))
    api.camera_when(id, "online")
    until(lambda: rests(id))
    assert api.get(f"/v1/cameras/{id}/preview").json()["width"] == 640
    until(lambda: rests(id))
    assert "No face" in problem(api.offer("Nobody", camera_id=id, seconds=0.5), 422)
    until(lambda: rests(id))
    small.kill()
    camera = until(lambda: (now := api.get(f"/v1/cameras/{id}").json())["watch_error"] and now)
    assert camera["status"] == "online"
    until(lambda: not rests(id))


def test_the_small_streams_address_is_checked_and_its_secrets_stay_hidden(start):
    api, url = start(no_workers=True), f"rtsp://127.0.0.1:{free_port()}"
    new = {"name": "door", "url": f"{url}/main", "username": "me", "password": "marker"}
    assert "watch_url" in problem(api.post("/v1/cameras", json=new | {"watch_url": "/etc/passwd"}), 422)
    assert "another login" in problem(
        api.post("/v1/cameras", json=new | {"watch_url": url.replace("//", "//a:b@")}), 422
    )
    camera = api.post(
        "/v1/cameras", json=new | {"watch_url": url.replace("//", "//me:marker@") + "/s?token=marker"}
    ).json()
    assert camera["watch_url"] == f"{url}/s?token=***"
    path = f"/v1/cameras/{camera['id']}"
    assert api.patch(path, json={"economy": True}).json() == camera | {"economy": True, "version": 2}
    assert api.patch(path, json={"watch_url": None}).json()["watch_url"] is None
