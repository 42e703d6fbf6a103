"""What makes a command start quickly takes nothing from it."""

import gc
import subprocess
import sys
import threading

import pytest

from facelearn.service.app.process import collect_seldom, tidy_up
from facelearn.service.cli.client import Client
from facelearn.service.errors import Refusal
from tests.support.streams import HttpCamera, certificate


def python(program, *arguments):
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, timeout=200)


@pytest.mark.slow
def test_a_command_that_needs_only_the_store_loads_nothing_for_faces(new_sqlite_store, tmp_path):
    new_sqlite_store(tmp_path / "data")
    report = "import atexit, sys; atexit.register(lambda: print({'av', 'cv2', 'numba'} & set(sys.modules)))"
    result = python(f"{report}; from facelearn.service.cli import main; main()", "keys")
    assert result.stdout.splitlines() == ["There is no named key. Make one with `keys add`.", "set()"]


def test_garbage_is_collected_as_usual_once_a_service_has_loaded(monkeypatch):
    thresholds, loaded = [], threading.Event()
    monkeypatch.setattr(gc, "set_threshold", lambda first, *_: thresholds.append(first))
    monkeypatch.setattr(gc, "freeze", lambda: None)
    collect_seldom()
    tidying = tidy_up(loaded)
    next(tidying)
    assert len(thresholds) == 1
    loaded.set()
    next(tidying)
    assert thresholds[1] < thresholds[0]


@pytest.mark.parametrize("scheme", ["https", "HTTPS"])
def test_a_services_certificate_is_checked(tmp_path, scheme):
    with (
        HttpCamera(document=b"{}", tls=certificate(tmp_path)) as server,
        Client(server.url.replace("https", scheme), "key") as client,
        pytest.raises(Refusal, match="CERTIFICATE_VERIFY_FAILED"),
    ):
        client.download("/")


@pytest.mark.parametrize(("thread", "output"), [("camera-reader", "stopped"), ("other", "stoppedshut down")])
def test_python_is_not_shut_down_under_a_reader_that_is_stuck(thread, output, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    program = f"""
import threading
from facelearn.service.app.process import leave_stuck_cameras
threading.Thread(target=threading.Event().wait, name={thread!r}, daemon=True).start()
print("stopped", end="")
leave_stuck_cameras()
print("shut down", end="")
"""
    result = python(program)
    assert (result.returncode, result.stdout) == (0, output)
