"""The route and the command, against a stand-in that answers in ONVIF's SOAP."""

import json
from dataclasses import replace

import pytest

from tests.support.onvif_device import PASSWORD, USERNAME, OnvifStandIn, recorder
from tests.support.running import KEY, cli, problem
from tests.support.stand_ins import StandIn
from tests.support.streams import free_port

pytest.importorskip("lxml", reason="the extra onvif is not installed")
pytestmark = pytest.mark.slow


def add(api, device, *options):
    login = "--onvif", f"127.0.0.1:{device.port}", "--username", USERNAME, "--json"
    result = cli("cameras", "add", "Gate", *login, *options, "--url", api.base_url, "--api-key", KEY, input=PASSWORD)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), result.stderr


def test_a_host_and_a_login_give_both_streams(start):
    api = start(no_workers=True)
    with OnvifStandIn() as camera:
        added, told = add(api, camera)
    assert (added["url"], added["watch_url"], added["username"]) == (
        "rtsp://127.0.0.1:1/main?a=1&b=2",
        "rtsp://127.0.0.1:1/small?a=1&b=2",
        "admin",
    )
    assert "channel" not in told


def test_the_command_lists_a_recorders_channels_and_takes_one(start):
    api = start(no_workers=True)
    *working, faulty = recorder([1, 2, 3])
    with OnvifStandIn([*working, replace(faulty, trouble="Action")], login="digest") as device:
        first, told = add(api, device)
        second, told_again = add(api, device, "--channel", 2, "--watch-url", "rtsp://127.0.0.1:1/own")
    assert first["url"] == "rtsp://127.0.0.1:1/main1?a=1&b=2"
    assert told.splitlines()[-5:] == [
        "The device has 3 channels. This is number 1; --channel takes another:",
        "   1  Main1",
        "   2  Main2",
        "   3  Main3",
        'Left out, since the device answered with the fault Action: "Small3" of channel 3.',
    ]
    assert (second["url"], second["watch_url"]) == ("rtsp://127.0.0.1:1/main2?a=1&b=2", "rtsp://127.0.0.1:1/own")
    assert "channel" not in told_again
    assert "needs --onvif" in cli("cameras", "add", "Gate", "--channel", 2).stderr


def test_each_fault_is_named(start, monkeypatch):
    api = start(no_workers=True)
    login = {"host": "127.0.0.1", "username": "admin", "password": "marker"}
    with OnvifStandIn() as camera, StandIn() as other:
        for port, cause in (
            (camera.port, "refused the login"),
            (other.port, "does not answer as"),
            (free_port(), "Nothing answers"),
        ):
            reply = api.post("/v1/onvif", json=login | {"port": port})
            assert (cause in problem(reply, 422), "marker" in reply.text) == (True, False), reply.text
        login["port"] = camera.port
        assert "channel" in problem(api.post("/v1/onvif", json=login | {"channel": 0}), 422)
        monkeypatch.setattr("facelearn.service.api.v1.onvif.find_spec", lambda _: None)
        assert "facelearn[onvif]" in problem(api.post("/v1/onvif", json=login), 422)
