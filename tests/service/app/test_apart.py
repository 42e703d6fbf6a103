import os
import signal
import time
from functools import partial

import pytest

from facelearn.models.cores import core_budget
from facelearn.service.app import apart as module
from facelearn.service.app.apart import apart


def test_the_work_runs_elsewhere_on_one_core_and_may_print(monkeypatch):
    monkeypatch.setenv("FACELEARN_CORES", "7")
    assert apart(os.getpid) != os.getpid()
    assert apart(core_budget) == 1
    assert apart(partial(os.write, 1, b"A driver's banner")) == 17


@pytest.mark.parametrize(
    ("work", "words"),
    [
        (partial(int, "seven"), "^invalid literal"),
        (partial(divmod, 1, 0), r"^its process ended \(exit status 1\): ZeroDivisionError"),
        (partial(signal.raise_signal, signal.SIGKILL), r"^its process ended \(Killed.*\)$"),
    ],
)
def test_a_refusal_an_exception_and_a_crash_each_give_their_cause(work, words):
    with pytest.raises(ValueError, match=words):
        apart(work)


def test_work_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(module, "PATIENCE", 0.2)
    with pytest.raises(ValueError, match=r"no answer within 0\.2 s"):
        apart(partial(time.sleep, 60))
