import logging
import signal
import time
from urllib.parse import quote

import cv2
import pytest

from tests.support.pictures import clip, empty_room, frames, portrait, side_by_side
from tests.support.running import problem
from tests.support.streams import PASSWORD, USER, HttpCamera, free_port, silent_server
from tests.support.waiting import until

LEFT = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]
MARKER = "marker-7c1f"


@pytest.fixture
def hopper_file(tmp_path):
    path = tmp_path / "hopper.mp4"
    path.write_bytes(clip(frames("hopper")))
    return path


def closed_url(login=""):
    return f"rtsp://{login}127.0.0.1:{free_port()}/stream"


@pytest.mark.slow
@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_rtsp_works_when_joined_between_key_frames(api, rtsp, tmp_path, codec, capfd):
    (tmp_path / "clip.mp4").write_bytes(clip(frames("hopper"), codec=codec))
    api.enroll("Grace Hopper", portrait("hopper"))
    rtsp.publish("open/door", tmp_path / "clip.mp4")
    id = api.add_camera(rtsp.url("open/door"))
    until(lambda: api.seen() == ["Grace Hopper"])
    assert until(lambda: api.camera_when(id, "online")["fps"]) > 0
    assert capfd.readouterr().err == ""


@pytest.mark.slow
def test_a_password_is_encoded_exactly_once(api, rtsp, hopper_file):
    rtsp.publish("locked", hopper_file)
    url = rtsp.url("locked")
    apart = api.add_camera(url, username=USER, password=PASSWORD)
    inside = api.add_camera(url.replace("://", f"://{USER}:{quote(PASSWORD, safe='')}@"))
    wrong = api.add_camera(url, username=USER, password="wrong")
    assert api.camera_when(apart, "online")["url"] == api.camera_when(inside, "online")["url"] == url
    assert "refused the login" in api.camera_when(wrong, "offline")["error"]

    assert api.patch(f"/v1/cameras/{wrong}", json={"password": PASSWORD}).json()["status"] == "connecting"
    assert api.camera_when(wrong, "online")["error"] is None


@pytest.mark.slow
def test_an_http_camera_takes_the_same_password(api):
    with HttpCamera(frames("hopper"), login=f"{USER}:{PASSWORD}") as camera:
        api.camera_when(api.add_camera(camera.url, username=USER, password=PASSWORD), "online")
        assert "refused the login" in api.camera_when(api.add_camera(camera.url), "offline")["error"]


def test_a_password_reaches_no_reply_and_no_log(launch):
    service = launch()
    api = service.api
    with HttpCamera(frames("hopper"), login="other:login") as camera:
        bodies = [
            {"url": f"ftp://user:{MARKER}@127.0.0.1/"},
            {"url": f"rtsp://user:{MARKER}/x@127.0.0.1/"},
            {"url": f"rtsp://user:{MARKER}"},
            {"url": closed_url(), "password": [MARKER]},
            {"url": closed_url(), "password": MARKER * 500},
            {"password": MARKER},
            {"url": closed_url(f"user:{MARKER}@")},
            {"url": f"{closed_url()}?user=admin&password={MARKER}"},
            {"url": camera.url, "username": "user", "password": MARKER},
        ]
        replies = [api.post("/v1/cameras", json={"name": "door", **body}) for body in bodies]
        assert [reply.status_code for reply in replies] == [422] * 6 + [201] * 3
        offline = [api.camera_when(reply.json()["id"], "offline") for reply in replies[6:]]
    assert "is offline" in service.log
    assert MARKER not in f"{[reply.text for reply in replies]} {offline} {service.log}"


@pytest.mark.slow
def test_silent_and_stalled_cameras_go_offline_and_hold_up_no_other(api):
    with silent_server() as silent, HttpCamera(frames("hopper")) as stalling, HttpCamera(frames("collins")) as good:
        mute = api.add_camera(f"rtsp://127.0.0.1:{silent.getsockname()[1]}/")
        stalled = api.add_camera(stalling.url)
        api.camera_when(stalled, "online")
        stalling.show([])
        working = api.add_camera(good.url)
        until(lambda: api.seen(camera_id=working))
        assert "Timed out" in api.camera_when(mute, "offline")["error"]
        assert "Timed out" in api.camera_when(stalled, "offline")["error"]
        assert api.delete(f"/v1/cameras/{mute}").status_code == 204

        stalling.show(frames("hopper"))
        assert api.camera_when(stalled, "online")["error"] is None


@pytest.mark.slow
def test_a_server_that_freezes_or_goes_away_is_watched_again_when_it_returns(api, rtsp, hopper_file):
    rtsp.publish("open/door", hopper_file)
    id = api.add_camera(rtsp.url("open/door"))
    api.camera_when(id, "online")
    rtsp.process.send_signal(signal.SIGSTOP)
    assert api.camera_when(id, "offline")["fps"] == 0
    rtsp.stop()
    until(lambda: "Connection refused" in api.camera_when(id, "offline")["error"])
    rtsp.start()
    until(lambda: "no stream at this path" in api.camera_when(id, "offline")["error"])
    rtsp.publish("open/door", hopper_file)
    api.camera_when(id, "online")


def test_shutdown_is_clean_while_a_camera_hangs(launch):
    with silent_server() as silent:
        service = launch("--camera", f"rtsp://127.0.0.1:{silent.getsockname()[1]}/")
        silent.settimeout(30)
        with silent.accept()[0]:
            service.process.terminate()
            assert service.process.wait(30) == 0
    assert "Traceback" not in service.log


@pytest.mark.slow
def test_zones_are_relative_and_survive_a_change_of_resolution(api):
    pairs = [side_by_side(*both) for both in zip(frames("collins"), frames("hopper"), strict=True)]
    api.enroll("Eileen Collins", portrait("collins"))
    api.enroll("Grace Hopper", portrait("hopper"))
    with HttpCamera(pairs) as camera:
        left = api.add_camera(camera.url, zones=[{"mode": "watch", "points": LEFT}])
        right = api.add_camera(camera.url, zones=[{"mode": "ignore", "points": LEFT}])
        until(lambda: len(api.seen()) == 2)
        camera.show([cv2.resize(image[:, ::-1], None, fx=0.75, fy=0.75) for image in pairs])
        until(lambda: len(api.seen()) == 4)
    assert api.seen(camera_id=left) == ["Eileen Collins", "Grace Hopper"]
    assert api.seen(camera_id=right) == ["Grace Hopper", "Eileen Collins"]


def test_a_camera_is_changed_field_by_field(start):
    api = start(no_workers=True)
    url = f"{closed_url()}?pwd={MARKER}"
    id = api.add_camera(url, username="user", password="secret", zones=[{"points": LEFT}])
    path = f"/v1/cameras/{id}"
    shown = api.get(path).json()
    assert api.patch(path, json={"name": "gate", "url": shown["url"]}).json() == {**shown, "name": "gate", "version": 2}
    assert api.patch(path, json={"zones": None}).json()["zones"] == []
    assert api.patch(path, json={"url": f"{shown['url']}&channel=2"}).status_code == 200
    with api.context.database.read() as connection:
        stored = connection.exec_driver_sql("SELECT location, username, password FROM cameras").one()
    assert tuple(stored) == (f"{url}&channel=2", "user", "secret")
    assert api.delete(path).status_code == 204
    assert id in problem(api.get(path), 404)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"url": "file:///tmp/clip.mp4"}, "must start with rtsp://"),
        ({"url": "/dev/video0"}, "must start with rtsp://"),
        ({"url": "rtsp://user:p@ss/w#rd@127.0.0.1/"}, "percent-encode"),
        ({"name": " "}, "name is empty"),
        ({"zones": [{"points": [[0, 0], [1, 1]]}]}, "zones, number 1, points"),
        ({"zones": [{"points": [[0, 0], [640, 0], [640, 480]]}]}, "must be at most 1"),
        ({"zones": [{"points": [[0, 0], [0.5, 0.5], [1, 1]]}]}, "one line"),
        ({"rotate": 45}, "0, 90, 180 or 270"),
        ({"zone": []}, "zone: Extra"),
    ],
)
def test_a_bad_camera_is_refused_with_the_cause(api, fields, cause):
    assert cause in problem(api.post("/v1/cameras", json={"name": "door", "url": closed_url(), **fields}), 422)
    assert api.items("/v1/cameras") == []


@pytest.mark.slow
@pytest.mark.one_process
def test_a_file_camera_loops_and_belongs_to_the_start_that_named_it(start, hopper_file):
    api = start(camera=[str(hopper_file)])
    (camera,) = api.items("/v1/cameras")
    (first,) = until(lambda: api.items("/v1/recognitions"))
    later = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() + 5))
    assert [visit["id"] for visit in until(lambda: api.items("/v1/recognitions", since=later))] == [first["id"]]
    assert "--camera" in problem(api.patch(f"/v1/cameras/{camera['id']}", json={"url": closed_url()}), 409)

    assert [again["id"] for again in start(camera=[str(hopper_file)]).items("/v1/cameras")] == [camera["id"]]
    api = start()
    assert api.items("/v1/cameras") == []
    assert api.seen() == [None]


def test_a_playlist_from_a_camera_cannot_name_a_local_file(api, tmp_path):
    (tmp_path / "private.ts").write_bytes(clip(frames("hopper"), "mpegts"))
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nfile://{tmp_path}/private.ts\n#EXT-X-ENDLIST\n"
    with HttpCamera(document=playlist.encode()) as camera:
        api.camera_when(api.add_camera(f"{camera.url}.m3u8"), "offline")
    assert api.seen() == []


@pytest.mark.slow
def test_enrolling_from_a_camera_names_what_went_wrong(api, caplog):
    assert "no camera" in problem(api.offer("Nobody", camera_id="missing"), 404)
    offline = api.add_camera(closed_url())
    assert "Connection refused" in problem(api.offer("Nobody", camera_id=offline, seconds=1), 409)
    assert "600 seconds" in problem(api.offer("Nobody", camera_id=offline, seconds=601), 422)
    with HttpCamera(empty_room(1)) as camera:
        reply = api.offer("Nobody", camera_id=api.add_camera(camera.url), seconds=1)
    assert [rejection["reason"] for rejection in reply.json()["rejected"]] == ["no_face"]
    assert api.items("/v1/people") == []
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


@pytest.mark.slow
def test_an_upside_down_camera_names_nobody_and_suggests_the_rotation_that_mends_it(api):
    api.enroll("Grace Hopper", portrait("hopper"))
    with HttpCamera([image[::-1, ::-1] for image in frames("hopper")]) as camera:
        path = f"/v1/cameras/{api.add_camera(camera.url, rotate=90)}"
        assert until(lambda: api.get(path).json()["suggested_rotate"]) == 180
        assert api.seen() == []
        assert api.patch(path, json={"rotate": 180}).json()["suggested_rotate"] is None
        until(lambda: api.seen() == ["Grace Hopper"])


def test_a_camera_of_the_settings_keeps_its_rotation_and_tls_check(start):
    settings = {"camera": [closed_url()], "no_workers": True}
    api = start(**settings)
    (camera,) = api.items("/v1/cameras")
    assert (camera["rotate"], camera["verify_tls"]) == (0, False)
    api.patch(f"/v1/cameras/{camera['id']}", json={"rotate": 270, "verify_tls": True})
    api.patch(f"/v1/cameras/{camera['id']}", json={"name": "gate"})
    (camera,) = start(**settings).items("/v1/cameras")
    assert (camera["name"], camera["rotate"], camera["verify_tls"]) == ("gate", 270, True)
