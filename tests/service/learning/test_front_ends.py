"""Getting the deep front end's files, and changing the front end."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from facelearn.pipeline.frontends.haar.arrays import SHIPPED
from tests.support.datasets import MODEL_FILES, dataset, model_dir
from tests.support.pictures import clip, frames, other_photo, portrait
from tests.support.running import cli, problem
from tests.support.streams import HttpCamera
from tests.support.waiting import until


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A stand-in for the model hub on loopback, which serves the files in `hub.folder` and refuses the rest."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = server.folder / self.path.rpartition("/")[2]
            self.send_response(200 if file.is_file() else 403)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", '"1"')
            self.send_header("Content-Length", str(file.stat().st_size if file.is_file() else 0))
            self.end_headers()
            return file

        def do_GET(self):
            if (file := self.do_HEAD()).is_file():
                server.downloads.append(self.path)
                self.wfile.write(file.read_bytes())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.downloads = tmp_path / "hub", []
        server.folder.mkdir()
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("HF_HUB_DISABLE_PROGRESS_BARS", raising=False)
        monkeypatch.setenv("TQDM_POSITION", "-1")  # Shows the progress bar without a terminal.
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub-cache"))
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def refusal(*arguments):
    result = cli("serve", "--port", 0, "--front-end", "deep", *arguments)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False), result.stderr
    assert all(text in result.stderr for text in ("--model-dir", *MODEL_FILES))
    return result.stderr


def test_the_files_are_downloaded_once_and_again_only_if_damaged(hub, launch, tmp_path):
    hub.folder = model_dir()
    service = launch("--front-end", "deep")
    assert "100%" in service.log
    assert hub.downloads == [
        "/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx",
        "/opencv/face_recognition_sface/resolve/main/face_recognition_sface_2021dec.onnx",
    ]
    service.kill()
    (tmp_path / "data" / "models" / MODEL_FILES[0]).write_bytes(b"cut off")
    assert launch().api.get("/v1/model").json()["front_end"] == "deep"
    assert hub.downloads[2:] == hub.downloads[:1]


@pytest.mark.slow
def test_without_the_files_the_service_stops_says_how_to_get_them_and_keeps_its_front_end(hub, start, tmp_path):
    assert "could not be downloaded" in refusal()
    assert str(tmp_path / "empty") in refusal("--model-dir", tmp_path / "empty")
    assert start().get("/v1/model").json()["front_end"] == "classic"


@pytest.mark.slow
def test_a_file_with_other_contents_is_refused_wherever_it_comes_from(hub):
    shutil.copytree(model_dir(), hub.folder, dirs_exist_ok=True)
    with (hub.folder / MODEL_FILES[0]).open("ab") as file:
        file.write(b"\0")
    assert "SHA-256" in refusal()
    assert "SHA-256" in refusal("--model-dir", hub.folder)


@pytest.mark.slow
def test_deep_names_on_a_camera_someone_enrolled_from_a_photo(start):
    api = start(front_end="deep", model_dir=model_dir())
    assert api.enroll("Grace Hopper", portrait("hopper"))["warnings"] == []
    with HttpCamera(frames("hopper")) as camera:
        api.add_camera(camera.url)
        until(lambda: api.seen() == ["Grace Hopper"])
        camera.show(frames("collins"))
        until(lambda: api.seen() == ["Grace Hopper", None])
    api.enroll("Eileen Collins", recognition_id=api.items("/v1/recognitions")[0]["id"])
    assert api.names(portrait("collins")) == ["Eileen Collins"]


@pytest.mark.slow
def test_changing_to_deep_and_back_loses_nobody(start, caplog):
    caplog.set_level("INFO", "facelearn")
    api = start()
    api.enroll("Grace Hopper", portrait("hopper"))
    api.enroll("Eileen Collins", clip(frames("collins")))
    people = api.items("/v1/people")
    for front_end in ("deep", "classic"):
        api = start(front_end=front_end, model_dir=model_dir())
        assert api.names(other_photo("hopper")) + api.names(portrait("collins")) == ["Grace Hopper", "Eileen Collins"]
        assert api.items("/v1/people") == people
        assert f"for {front_end}: 0 of {sum(person['samples'] for person in people)} samples" in caplog.text


@pytest.mark.slow
def test_a_sample_that_the_new_front_end_cannot_use_is_kept_and_reported(start, caplog):
    profile = (dataset("pointing04") / "p03" / "series1" / "41.jpg").read_bytes()
    deep = {"front_end": "deep", "model_dir": model_dir()}
    api = start(**deep)
    api.enroll("In profile", profile)
    api.enroll("Grace Hopper", portrait("hopper"))

    api = start(front_end="classic")
    assert [(person["samples"], person["unusable_samples"]) for person in api.items("/v1/people")] == [(1, 1), (1, 0)]
    assert api.get("/v1/model").json()["unusable_samples"] == 1
    assert "classic cannot use 1 samples" in caplog.text
    api.reached(api.enroll("Eileen Collins", portrait("collins")), "optimized")

    api = start(**deep)
    assert api.get("/v1/model").json()["unusable_samples"] == 0
    assert api.names(profile) + api.names(portrait("collins")) == ["In profile", "Eileen Collins"]


def switched(api, front_end):
    """Every state of the model from the request to the switch's end."""
    reply = api.patch("/v1/model", json={"front_end": front_end})
    assert reply.status_code == 202, reply.text
    states = [reply.json()]

    def is_over():
        states.append(api.get("/v1/model").raise_for_status().json())
        return states[-1]["switch"] is None or states[-1]["switch"]["status"] == "failed"

    until(is_over)
    return states


def test_a_failed_download_leaves_all_as_it_was_and_a_second_try_switches_a_running_camera(hub, launch):
    api = launch().api
    api.enroll("Grace Hopper", portrait("hopper"))
    failed = switched(api, "deep")[-1]
    assert (failed["front_end"], failed["switch"]["status"]) == ("classic", "failed")
    assert "could not be downloaded" in failed["switch"]["error"]
    assert api.names(other_photo("hopper")) == ["Grace Hopper"]

    hub.folder = model_dir()
    with HttpCamera(frames("collins")) as camera:
        api.add_camera(camera.url)
        until(lambda: api.seen() == [None])
        *under_way, done = switched(api, "deep")
        assert {(state["front_end"], state["switch"]["front_end"]) for state in under_way} == {("classic", "deep")}
        assert ("rebuilding", 1) in [(state["switch"]["status"], state["switch"]["total"]) for state in under_way]
        assert (done["front_end"], api.names(other_photo("hopper"))) == ("deep", ["Grace Hopper"])
        camera.show(frames("hopper"))
        until(lambda: api.seen()[-1] == "Grace Hopper")


@pytest.mark.slow
def test_a_switch_is_stored_and_one_at_a_time(start, monkeypatch):
    api, may_load = start(), threading.Event()
    assert switched(api, "classic")[0]["switch"] is None
    assert "front_end" in problem(api.patch("/v1/model", json={"front_end": "best"}), 422)
    switchboard = api.app.state.supervisor.switchboard
    monkeypatch.setattr(switchboard, "_load", lambda choice, load=switchboard._load: may_load.wait() and load(choice))
    assert [api.patch("/v1/model", json={"front_end": "paper"}).status_code for _ in range(2)] == [202, 202]
    assert "paper is still loading" in problem(api.patch("/v1/model", json={"front_end": "deep"}), 409)
    may_load.set()
    assert switched(api, "paper")[-1]["front_end"] == start().get("/v1/model").json()["front_end"] == "paper"


@pytest.mark.slow
def test_a_users_projection_is_judged_warily_and_survives_a_switch_and_a_restart(start):
    own = {"projection": SHIPPED / "classic.npz", "model_dir": model_dir()}
    shipped, api = start().context.front_end.space.calibration, start(**own)
    assert api.context.front_end.space.calibration.floor > shipped.floor
    assert [switched(api, name)[-1]["front_end"] for name in ("deep", "classic")] == ["deep", "classic"]
    assert api.app.state.supervisor.context.choice.projection == own["projection"].read_bytes()
    switched(api, "deep")
    assert start(**own).get("/v1/model").json()["front_end"] == "classic"
