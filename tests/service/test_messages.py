"""Faults reach the user in words, without a library's phrases or the system's numbers."""

import httpx
import pytest
import redis

from facelearn.pipeline.causes import cause_in_words
from facelearn.pipeline.inference.downloads import fetch
from facelearn.pipeline.inference.model_files import ModelFile
from tests.support.running import KEY, cli, problem
from tests.support.streams import free_port


def test_a_limit_is_said_plainly(start):
    api, hook = start(no_workers=True), {"url": "https://automation.example/hook"}
    refusals = {
        "cooldown: must be at most 2,678,400.": ("webhooks", hook | {"cooldown": 1e9}),
        "cooldown: must be at least 0.": ("webhooks", hook | {"cooldown": -1}),
        "url: must have at most 2,000 characters.": ("cameras", {"name": "door", "url": "x" * 2001}),
        "groups: must have at most 1,000 items.": ("webhooks", hook | {"groups": ["x"] * 1001}),
    }
    assert [problem(api.post(f"/v1/{path}", json=body), 422) for path, body in refusals.values()] == list(refusals)


def test_a_refused_connection_has_no_number():
    port = free_port()
    with pytest.raises(httpx.ConnectError) as of_httpx:
        httpx.get(f"http://127.0.0.1:{port}", trust_env=False)
    with pytest.raises(redis.ConnectionError) as of_redis:
        redis.Redis("127.0.0.1", port, retry=None).ping()
    assert cause_in_words(of_httpx.value) == "Connection refused"
    assert cause_in_words(of_redis.value) == f"Error connecting to 127.0.0.1:{port}. Connection refused"
    assert cause_in_words(TimeoutError()) == "TimeoutError"
    assert "(Connection refused)" in cli("people", "--url", f"http://127.0.0.1:{port}", "--api-key", KEY).stderr


def test_a_download_that_fails_says_why(tmp_path, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    file = ModelFile("makers/net", "net.onnx", "0" * 64, url=f"http://127.0.0.1:{free_port()}/net.onnx")
    with pytest.raises(ValueError, match=r"^net.onnx could not be downloaded: Connection refused$"):
        fetch([file], tmp_path)


@pytest.mark.slow
def test_a_second_camera_of_one_name_is_pointed_out(start):
    service = "--url", start(no_workers=True).base_url, "--api-key", KEY
    said = [cli("cameras", "add", name, *service).stderr for name in ("exit", "Exit")]
    assert ["Another camera has this name" in each for each in said] == [False, True]
