"""The budget of cores, and how many capture processes it makes."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from facelearn.models.cores import core_budget
from facelearn.service.app.opening import open_context
from facelearn.service.app.sizing import capture_processes, cores_of_each, needed_for
from facelearn.service.cli.commands.serve import read_settings
from facelearn.service.errors import Refusal
from facelearn.service.settings import Settings
from facelearn.service.workers.capture import CaptureWorker

PINNED = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
os.cpu_count = lambda: 16
from facelearn.models.cores import core_budget
from facelearn.service.app.process import prepare_process
print(core_budget())
prepare_process(3)
import cv2
print(core_budget(), cv2.getNumThreads())
"""


@pytest.fixture
def machine(monkeypatch):
    def of(cores, **settings):
        monkeypatch.setenv("FACELEARN_CORES", str(cores))
        return Settings(**settings)

    monkeypatch.delenv("FACELEARN_CAPTURE_PROCESSES")
    return of


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="Only Linux pins a process.")
def test_the_budget_is_what_the_process_was_given_unless_the_setting_overrides_it():
    said = subprocess.run([sys.executable, "-c", PINNED], capture_output=True, text=True, check=True).stdout
    assert said.split() == ["1", "3", "3"]


@pytest.mark.parametrize("given", ["0", "-2", "1.5", "all"])
def test_a_budget_that_is_no_number_of_cores_is_refused_by_name(monkeypatch, given):
    monkeypatch.setenv("FACELEARN_CORES", given)
    with pytest.raises(ValueError, match=f"FACELEARN_CORES .* not '{given}'"):
        core_budget()
    with pytest.raises(Refusal, match="cores"):
        read_settings()


def test_a_small_machine_stays_one_process_and_a_large_one_can_be_filled(machine):
    assert [capture_processes(machine(cores)) for cores in (1, 4, 5, 16, 24, 25, 64)] == [0, 0, 5, 16, 24, 13, 22]
    for cores in range(5, 200, 7):
        settings = machine(cores)
        most, each = capture_processes(settings), cores_of_each(settings)
        assert cores <= most * each < cores + each
        assert needed_for([0.5] * cores, settings) == most


def test_processes_come_as_the_cameras_need_them(machine):
    settings = machine(16)
    assert [needed_for([0.0] * cameras, settings) for cameras in (0, 1, 4, 5, 20, 100)] == [1, 1, 1, 2, 5, 16]
    assert needed_for([0.25] * 4, settings) == 2
    assert needed_for([0.99], settings) == 1
    assert needed_for([0.0] * 16, machine(32)) == 2


def test_a_camera_that_is_piped_in_stays_with_the_process_that_has_the_pipe(machine):
    assert [capture_processes(machine(16, camera=[at])) for at in ("/dev/stdin", "/dev/fd/63", "a.mp4")] == [0, 0, 16]


def test_a_capture_process_takes_more_turns_while_it_has_few_fellows(machine):
    def turns(cores, fellows):
        machine(1)
        return CaptureWorker(SimpleNamespace(settings=Settings(cores=cores)), "id")._cores_beside(set(range(fellows)))

    assert [turns(16, fellows) for fellows in (0, 1, 4, 6, 8, 16)] == [4, 4, 4, 3, 2, 1]
    assert turns(2, 2) == turns(None, 1) == 1


def test_a_capture_process_never_migrates_the_store_under_its_parent():
    with pytest.raises(Refusal, match="Restart it"):
        open_context(Settings(), may_upgrade=False)


def test_a_number_that_is_given_holds_on_any_machine(machine):
    assert capture_processes(machine(16, capture_processes=0)) == 0
    assert (needed_for([], few := machine(1, capture_processes=2)), cores_of_each(few)) == (2, 1)
    assert (needed_for([1.0] * 50, many := machine(16, capture_processes=4)), cores_of_each(many)) == (4, 4)


def test_a_service_with_redis_has_workers_of_its_own(machine):
    redis = "redis://:secret@127.0.0.1:1/0"
    assert capture_processes(machine(16, redis_url=redis)) == capture_processes(machine(16, no_workers=True)) == 0
    with pytest.raises(Refusal, match="facelearn worker capture") as refusal:
        read_settings(redis_url=redis, capture_processes=2)
    assert "secret" not in refusal.value.detail
