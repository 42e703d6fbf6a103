"""One capture worker among others, a step at a time."""

from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import Mock

import pytest

from facelearn.pipeline.tracking.turns import Need
from facelearn.service.store import cameras, leases
from facelearn.service.store.cameras import CameraHealth
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.workers import capture
from facelearn.service.workers.capture import CaptureWorker

pytestmark = pytest.mark.one_process


@pytest.fixture
def api(start, monkeypatch):
    monkeypatch.setattr(capture, "POLL_SECONDS", 0)
    return start(no_workers=True)


def test_the_only_capture_process_of_a_large_machine_analyses_four_frames_at_once(api, monkeypatch):
    monkeypatch.setenv("FACELEARN_CORES", "1")
    worker = CaptureWorker(replace(api.context, settings=api.context.settings.model_copy(update={"cores": 16})), "a")
    worker.step()
    with ExitStack() as held:
        turns = [held.enter_context(worker._turns.take(Need.NO_FACE, since=0, timeout=0)) for _ in range(5)]
    assert turns == [True] * 4 + [False]


def test_files_are_shared_out_at_once_among_the_processes_of_one_machine(start, tmp_path):
    for file in (files := [tmp_path / "door.mp4", tmp_path / "yard.mp4"]):
        file.touch()
    context = start(no_workers=True, camera=list(map(str, files))).context
    with context.database.write() as connection:
        for id in "ab":
            leases.renew(connection, id, "capture", leases.Progress())
        moves = CaptureWorker(context, "a")._moves(connection, cameras.every(connection, EVERY_CAMERA))
    assert sorted(moves.values()) == ["a", "b"]


def test_a_first_frame_and_new_advice_are_reported_at_once_and_other_figures_later(api, monkeypatch):
    monkeypatch.setattr(capture, "REPORT_EVERY", 1e12)
    monkeypatch.setattr(cameras, "report", report := Mock())
    worker, health, counts = CaptureWorker(api.context, "a"), CameraHealth(), []
    worker._watches["door"] = watch = Mock(camera_id="door")
    for change in {"status": "online"}, {"fps": 9}, {"fps": 10}, {"suggested_aspect": "16:9"}, {}:
        watch.health.return_value = health = replace(health, **change)
        worker._report()
        counts.append(report.call_count)
    assert counts == [1, 2, 2, 3, 3]
