import json
import os
import time
from functools import partial

import numpy as np
import pytest
from typer.testing import CliRunner

from facelearn.pipeline.checkup import combinations, footage, trials
from facelearn.pipeline.checkup.verdicts import cameras
from facelearn.service.app.apart import apart
from facelearn.service.cli import app, checkup
from facelearn.service.cli.commands import doctor as command
from facelearn.service.settings import Settings
from tests.support.datasets import model_dir

FILM = footage.film


@pytest.fixture(autouse=True)
def _a_large_machine(monkeypatch):
    monkeypatch.setattr(checkup, "allowed_cores", lambda: 20)
    monkeypatch.delenv("FACELEARN_CAPTURE_PROCESSES", raising=False)


@pytest.fixture
def doctor(monkeypatch, tmp_path):
    """To be quick, it works in this process, with OpenCV alone, and with a PyAV that cannot make the film."""

    def no_film():
        raise ValueError("libx264")

    def run(*arguments):
        result = CliRunner().invoke(app, ["doctor", "--data-dir", str(tmp_path / "data"), *map(str, arguments)])
        assert not (tmp_path / "data").exists()
        return result.exit_code, json.loads(result.stdout) if "--json" in arguments else result.stdout

    monkeypatch.setattr(
        command, "prepare_process", lambda cores: monkeypatch.setenv("FACELEARN_CORES", str(cores or 2))
    )
    monkeypatch.setattr(checkup, "apart", lambda work: work())
    monkeypatch.setattr(checkup, "RUNTIMES", ["opencv"])
    monkeypatch.setattr(footage, "film", no_film)
    monkeypatch.setattr(trials, "TIMINGS", 1)
    return run


def statuses(report):
    return {" ".join((row["front_end"], row["runtime"], row["device"])): row["status"] for row in report["devices"]}


@pytest.mark.slow
def test_without_the_networks_it_counts_cameras_for_classic_and_says_how_to_get_them(doctor, monkeypatch, capsys):
    monkeypatch.setattr(footage, "film", partial(FILM, plays=1))
    code, report = doctor("--cores", 16, "--json")
    assert (code, report["problems"]) == (0, [])
    assert report["cores"] == {"machine": os.cpu_count(), "allowed": 20, "budget": 16}
    assert report["capture_processes"] == report["cores_for_cameras"] == 16
    assert statuses(report) == {"classic opencv cpu": "ok", "deep opencv cpu": "untried"}
    classic = report["devices"][0]
    assert min(report["decoding"], classic["cost"]["still"], classic["scan_ms"], classic["read_ms"]) > 0
    assert all(abs(classic["cameras"][scene] - cameras(16, cost)) <= 2 for scene, cost in classic["cost"].items())
    assert "serve --front-end deep` downloads" in report["notes"][0]
    assert "face_recognition_sface_2021dec.onnx" in report["notes"][0]
    command._show(report)
    text = capsys.readouterr().out
    assert "20 allowed, and a budget of 16\nCapture processes: up to 16" in text
    assert f"takes {report['decoding']:.1%} of a core" in text
    (row,) = (line.split() for line in text.splitlines() if line.startswith("classic"))
    assert row[3:] == ["ok", *map(str, (classic["scan_ms"], classic["read_ms"], *classic["cameras"].values()))]


@pytest.mark.slow
@pytest.mark.parametrize(("levels", "code", "status"), [(2**20, 0, "ok"), (4, 1, "wrong")])
def test_a_runtime_that_rounds_its_vectors_too_coarsely_fails_the_check(doctor, monkeypatch, levels, code, status):
    from facelearn.pipeline.inference.onnxruntime import onnxruntime

    def run(*arguments, real=onnxruntime.InferenceSession.run):
        return [np.round(each * levels) / levels if each.size == 128 else each for each in real(*arguments)]

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", run)
    monkeypatch.setattr(checkup, "RUNTIMES", ["opencv", "onnxruntime"])
    exit_code, report = doctor("--model-dir", model_dir(), "--json")
    assert exit_code == code == len(report["problems"])
    assert statuses(report) == {"classic opencv cpu": "ok", "deep opencv cpu": "ok", "deep onnxruntime cpu": status}
    assert [row["cosine"] for row in report["devices"]][:2] == [None, None]
    assert (0.9 < report["devices"][2]["cosine"] < 0.999) == (status == "wrong")
    assert all("onnxruntime on cpu: its vectors are not the CPU's" in problem for problem in report["problems"])


@pytest.mark.slow
def test_a_runtime_that_crashes_hides_no_other(doctor, monkeypatch, tmp_path):
    (tmp_path / "openvino.py").write_text("import signal; signal.raise_signal(signal.SIGKILL)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(checkup, "apart", apart)
    monkeypatch.setattr(checkup, "RUNTIMES", ["openvino", "opencv"])
    code, report = doctor("--json")
    assert [(each["name"], each["devices"]) for each in report["runtimes"]] == [("openvino", []), ("opencv", ["cpu"])]
    assert "its process ended (Killed" in report["runtimes"][0]["error"]
    assert (code, statuses(report)) == (0, {"classic opencv cpu": "ok", "deep opencv cpu": "untried"})


@pytest.mark.slow
def test_a_device_that_cannot_run_is_a_problem_only_if_it_was_asked_for(doctor, monkeypatch):
    pytest.importorskip("onnx")
    monkeypatch.setattr(checkup, "RUNTIMES", ["onnxruntime"])
    monkeypatch.setattr(checkup, "devices_of", lambda _: ["cuda", "cpu"])
    code, text = doctor()
    assert code == 0
    assert "Runtime onnxruntime: cuda, cpu" in text
    assert "Note: The front end deep with onnxruntime on cuda cannot run" in text
    assert "Note: There is no count of cameras" in text
    assert "For an NVIDIA GPU" not in text
    assert text.endswith("No problems.\n")
    code, report = doctor("--runtime", "onnxruntime", "--device", "CUDA", "--json")
    assert (code, statuses(report)["deep onnxruntime cuda"]) == (1, "unusable")
    assert statuses(report)["deep onnxruntime cpu"] == "untried"
    assert "facelearn[cuda]" in report["problems"][0]


def test_a_broken_opencv_is_a_problem_and_an_accelerator_is_never_the_reference(doctor, monkeypatch, classic):
    clocks = []

    def load(name, *, runtime, device, **_):
        if (name, runtime) == ("deep", "opencv"):
            raise ValueError("it is broken")
        return classic

    def run_trial(front_end, film, clock):
        clocks.append(clock)
        return trials.run_trial(front_end, film, clock)

    monkeypatch.setattr(combinations, "load_front_end", load)
    monkeypatch.setattr(combinations, "run_trial", run_trial)
    monkeypatch.setattr(checkup, "RUNTIMES", ["opencv", "openvino"])
    monkeypatch.setattr(checkup, "devices_of", {"opencv": ["cpu"], "openvino": ["gpu", "cpu", "npu"]}.get)
    code, report = doctor("--model-dir", model_dir(), "--runtime", "openvino", "--json")
    assert (code, report["problems"]) == (1, ["The front end deep with opencv on cpu cannot run: it is broken."])
    assert [row["cosine"] for row in report["devices"][2:]] == [None, None, 1]
    assert clocks == [time.process_time, time.perf_counter, time.process_time, time.perf_counter]


def test_a_folder_that_was_named_must_hold_the_networks(doctor, tmp_path):
    code, text = doctor("--model-dir", tmp_path / "[bold]")
    assert code == 1
    assert f"Problem: The front end deep was not tried, since the model file {tmp_path / '[bold]'}" in text
    assert "Capture processes: none" in text
    assert "Note: For an NVIDIA GPU" in text
    assert "No problems" not in text


@pytest.mark.parametrize(
    ("settings", "cores"),
    [({}, 16), ({"capture_processes": 0}, 4), ({"capture_processes": 2}, 8), ({"redis_url": "redis://127.0.0.1"}, 16)],
)
def test_cameras_are_counted_only_for_the_cores_that_the_processes_can_fill(monkeypatch, settings, cores):
    monkeypatch.setenv("FACELEARN_CORES", "16")
    assert checkup.cores_for_cameras(Settings(**settings)) == cores


def test_a_budget_of_more_cores_than_are_allowed_brings_no_more_cameras(monkeypatch):
    monkeypatch.setenv("FACELEARN_CORES", "64")
    assert checkup.cores_for_cameras(Settings()) == 20
