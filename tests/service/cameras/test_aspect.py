"""A recorder that squeezes its picture."""

import json

import pytest
from typer.testing import CliRunner

from facelearn.service.cli import app
from tests.support.pictures import clip, frames, other_photo, portrait, saved
from tests.support.recordings import squeezed
from tests.support.running import KEY, name_in, problem
from tests.support.streams import HttpCamera
from tests.support.waiting import until


def narrow():
    return [squeezed(image) for image in frames("hopper")]


def test_an_aspect_is_checked_kept_and_cleared_and_comes_before_the_rotation(either_store, start):
    api = start()
    assert "such as 16:9" in problem(api.post("/v1/cameras", json={"name": "door", "aspect": "wide"}), 422)
    path = f"/v1/cameras/{api.add_camera(None, aspect='3:4', rotate=90)}"
    assert "between 1:4 and 4:1" in problem(api.patch(path, json={"aspect": "16:0"}), 422)
    assert api.patch(path, json={"name": "gate"}).json()["aspect"] == "3:4"
    api.enroll("Grace", saved(narrow()[12]), aspect="4:3")
    assert api.names(other_photo("hopper")) == ["Grace"]
    (face,) = api.post(f"{path}/frames", content=saved(narrow()[12].swapaxes(0, 1)[::-1].copy())).json()["faces"]
    assert (name_in(face), face["score"] > 0.8) == ("Grace", True)
    assert "goes with files" in problem(api.offer("Grace", camera_id="any", aspect="4:3"), 422)
    assert api.patch(path, json={"aspect": None}).json()["aspect"] is None


@pytest.mark.slow
def test_a_camera_and_a_scan_suggest_the_aspect_that_mends_them(api, tmp_path):
    def run(*arguments, code=0):
        environment = {"FACELEARN_URL": str(api.base_url), "FACELEARN_API_KEY": KEY}
        result = CliRunner().invoke(app, [*map(str, arguments), "--data-dir", str(tmp_path / "data")], env=environment)
        assert result.exit_code == code, result.output
        return result

    (video := tmp_path / "narrow.mp4").write_bytes(clip(narrow()[:25]))
    api.enroll("Grace", portrait("hopper"))
    with HttpCamera(narrow()) as camera:
        path = f"/v1/cameras/{(id := api.add_camera(camera.url))}"
        assert until(lambda: api.get(path).json()["suggested_aspect"]) == "4:3"
        assert "--aspect 4:3" in run("cameras").output
        run("cameras", "change", "door", "--aspect", "4:3")
        assert api.get(path).json()["suggested_aspect"] is None
        until(lambda: "Grace" in api.seen())
        api.camera_when(id, "online")
        preview = api.get(f"{path}/preview", params={"width": 640}).json()
        assert (preview["width"], preview["height"]) == (640, 480)
        run("cameras", "change", "door", "--aspect", "none", "--pause")
    assert api.get(path).json()["aspect"] is None
    assert json.loads(run("cameras", "add", "bell", "--aspect", "16:9", "--json").stdout)["aspect"] == "16:9"

    unmended = run("scan", video, "--json")
    assert json.loads(unmended.stdout)["squeezed"] == [{"file": str(video), "suggested_aspect": "4:3"}]
    assert "--aspect 4:3" in unmended.stderr
    mended = json.loads(run("scan", video, "--json", "--aspect", "4:3").stdout)
    assert ([row["name"] for row in mended["items"]], mended["squeezed"]) == (["Grace"], [])
    assert "--aspect" in run("scan", video, "--aspect", "wide", code=2).output

    assert "--aspect goes" in run("enroll", "Grace", "--camera", "door", "--aspect", "4:3", code=2).output
    run("enroll", "Grace", video, "--aspect", "4:3", "--replace")
    until(lambda: api.faces(other_photo("hopper"))[0]["score"] > 0.8)
