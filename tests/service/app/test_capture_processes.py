"""A service that watches its cameras in processes of their own."""

import os
import signal
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from facelearn.service.app import capture_main, capture_processes
from facelearn.service.app.capture_processes import CaptureProcess, CaptureProcesses
from facelearn.service.bus.pipes import Hub
from facelearn.service.settings import Settings
from facelearn.service.store import leases
from tests.support.pictures import clip, frames, portrait
from tests.support.running import name_in
from tests.support.streams import HttpCamera
from tests.support.waiting import until

pytestmark = pytest.mark.one_process

PULSING = """
import sys, time
from facelearn.service.bus.pipes import ChildBus
while True:
    ChildBus(sys.stdin.buffer, sys.stdout.buffer).pulse()
    time.sleep(0.01)
"""


def status(api):
    return api.get("/v1/status").json()


def watchers(api):
    """The capture workers that have analysed a frame, by their process's id."""
    return {each["pid"]: each for each in status(api)["workers"] if each["kind"] == "capture" and each["handled"]}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_two_processes_share_the_cameras_come_back_when_killed_and_end_with_their_parent(launch, tmp_path):
    for person in ("hopper", "collins"):
        (tmp_path / f"{person}.mp4").write_bytes(clip(frames(person)))
    files = "--camera", tmp_path / "hopper.mp4", "--camera", tmp_path / "collins.mp4"
    service = launch("--capture-processes", "2", "--front-end", "classic", *files)
    api, parent = service.api, psutil.Process(service.process.pid)
    api.enroll("Grace Hopper", portrait("hopper"))
    door, yard = (camera["id"] for camera in api.items("/v1/cameras"))
    until(lambda: "Grace Hopper" in api.seen(camera_id=door) and api.seen(camera_id=yard) == [None])
    until(lambda: sorted(each["cameras"] for each in watchers(api).values()) == sorted([[door], [yard]]))
    assert set(watchers(api)) == {child.pid for child in parent.children()}
    assert not any("numba" in each.path for child in parent.children() for each in child.memory_maps())

    recorded = api.post("/v1/enrollments", data={"name": "Eileen Collins", "camera_id": yard, "seconds": 1})
    assert recorded.status_code == 202, recorded.text
    until(lambda: name_in(api.items("/v1/recognitions", camera_id=yard)[0]) == "Eileen Collins")

    assert api.patch("/v1/model", json={"front_end": "paper"}).is_success
    until(lambda: api.get("/v1/model").json().get("front_end") == "paper")
    (killed,) = (pid for pid, each in watchers(api).items() if each["cameras"] == [door])
    psutil.Process(killed).kill()
    until(lambda: "A capture process was ended by signal 9, and is started again." in status(api)["problems"])
    until(lambda: killed not in (now := watchers(api)) and len(now) == 2)
    until(lambda: api.get(f"/v1/cameras/{door}/preview").json().get("faces"))
    assert api.get("/v1/model").json()["front_end"] == "paper"

    children = parent.children()
    service.kill()
    until(lambda: all(map(has_ended, children)), 10)
    assert (len(children), service.log.count("Ready."), "Traceback" in service.log) == (2, 2, False)


@pytest.mark.slow
def test_a_large_machine_starts_processes_as_cameras_come_and_stops_them_with_the_service(start, monkeypatch, caplog):
    monkeypatch.delenv("FACELEARN_CAPTURE_PROCESSES")
    monkeypatch.setenv("FACELEARN_CORES", "16")
    before = set(psutil.Process().children())
    api = start(fps=1)
    assert len(set(psutil.Process().children()) - before) == 1
    with HttpCamera(frames("hopper")[:1]) as camera:
        for number in range(5):
            api.add_camera(camera.url, f"door {number}")
        until(lambda: len(watchers(api)) == 2)
        children = [psutil.Process(pid) for pid in watchers(api)]
        children[0].send_signal(signal.SIGINT)  # As a terminal and systemd do, before the parent has noticed its own.
        children[1].send_signal(signal.SIGTERM)
        handled = {pid: each["handled"] for pid, each in watchers(api).items()}
        until(lambda: all(watchers(api)[pid]["handled"] > count for pid, count in handled.items()))
        assert {Path(f"/proc/{child.pid}/fd/0").resolve() for child in children} == {Path(os.devnull)}
        start.stop()
    assert all(map(has_ended, children))
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def supervised(monkeypatch, code, settings=None):
    monkeypatch.setattr(capture_processes, "COMMAND", [sys.executable, "-c", code])
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)) or started[-1])
    return CaptureProcess(settings or Settings(), 1, Hub()), started


@pytest.mark.slow
def test_a_process_pulses_and_stops_cleanly_when_its_parent_hangs_up(start, monkeypatch):
    settings = start(no_workers=True).context.settings
    patient = "from facelearn.service.app import capture_main as it; it.STOP_SECONDS = 600; it.main()"
    child, started = supervised(monkeypatch, patient, settings)
    began = time.monotonic()
    child.look_after()
    try:
        until(lambda: child._spoke.pulses >= 2)
        assert time.monotonic() - began >= capture_main.PULSE_EVERY
    finally:
        child.ask_to_stop()
        child.end_by(time.monotonic() + 30)
    assert started[0].poll() == 0


def test_processes_hold_their_leases_from_their_start_and_get_time_to_stop(start, monkeypatch):
    database = start(no_workers=True).context.database
    _, started = supervised(monkeypatch, "import sys, time; assert sys.stdin.buffer.read(); time.sleep(0.1)")

    def leased():
        with database.read() as connection:
            return len(leases.living(connection, "capture"))

    processes = CaptureProcesses(SimpleNamespace(settings=Settings(capture_processes=2), database=database), Hub())
    processes.grow()
    assert (len(started), leased()) == (2, 2)
    processes.finish()
    assert ([each.poll() for each in started], leased()) == ([0, 0], 0)


def test_a_step_notices_a_process_that_has_ended_and_then_waits(start, monkeypatch):
    context = SimpleNamespace(settings=Settings(capture_processes=1), database=start(no_workers=True).context.database)
    _, started = supervised(monkeypatch, "raise SystemExit(3)")
    processes, waits = CaptureProcesses(context, Hub()), []
    monkeypatch.setattr(processes.stopping, "wait", waits.append)
    processes.step()
    started[0].wait()
    processes.step()
    assert processes.problems() == ["A capture process ended with code 3 (see the log), and is started again."]
    assert waits == [capture_processes.LOOK_EVERY] * 2


def test_a_process_that_freezes_is_killed_and_one_that_answers_is_not(monkeypatch):
    child, started = supervised(monkeypatch, PULSING)
    child.look_after()
    for _ in range(capture_processes.SILENT_LOOKS + 2):
        until(lambda pulses=child._spoke.pulses: child._spoke.pulses > pulses)
        child.look_after()
    assert child.problem is None
    psutil.Process(started[0].pid).suspend()
    monkeypatch.setattr(capture_processes, "SILENT_LOOKS", 3)
    until(lambda: child.look_after() or child.problem)
    assert (child.problem, started[0].poll()) == ("A capture process had stopped answering, and is started again.", -9)


def test_a_process_that_keeps_failing_is_started_ever_more_slowly_and_forgiven_after_a_minute(monkeypatch):
    child, started = supervised(monkeypatch, "raise SystemExit(3)")
    now, starts = 1000.0, []
    monkeypatch.setattr(capture_processes, "time", type("Clock", (), {"monotonic": lambda: now}))
    while len(started) < 7:
        child.look_after()
        if len(started) > len(starts):
            starts.append(now)
            started[-1].wait()
            if len(started) == 6:
                assert child.problem == "A capture process ended with code 3 (see the log), and is started again."
                now += 61
                assert child.problem is None
        else:
            now += 0.5
    assert [later - earlier for earlier, later in pairwise(starts)] == [0.5, 2, 10, 30, 30, 61.5]


def test_a_process_that_does_not_stop_when_asked_is_killed(monkeypatch):
    child, started = supervised(monkeypatch, "import time; time.sleep(60)")
    child.look_after()
    child.ask_to_stop()
    child.end_by(0)
    assert started[0].poll() == -9
