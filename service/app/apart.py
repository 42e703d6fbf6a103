"""Calls a function in a process of its own, so that a driver which crashes or hangs takes nothing else with it."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar

from facelearn.service.app.process import prepare_process

T = TypeVar("T")
PATIENCE = 300
"""How many seconds the process may take. An accelerator may compile each network for a minute."""


def apart(work: Callable[[], T]) -> T:
    """Calls `work` in a new process, on one core, and returns its result.

    Whatever goes wrong, it raises ValueError with the cause.
    """
    command = [sys.executable, "-P", "-m", __name__]
    try:
        ended = subprocess.run(command, input=pickle.dumps(work), capture_output=True, timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        raise ValueError(f"it gave no answer within {PATIENCE} s") from None
    if code := ended.returncode:
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        last_words = ended.stderr.decode(errors="replace").strip().splitlines()[-1:]
        raise ValueError(": ".join([f"its process ended ({cause})", *last_words]))
    result: T | ValueError = pickle.loads(ended.stdout)
    if isinstance(result, ValueError):
        raise result
    return result


def _answer() -> None:
    prepare_process(cores=1)
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # Drivers print to standard output too.
        try:
            result = pickle.load(sys.stdin.buffer)()
        except ValueError as error:
            result = ValueError(str(error))
        pickle.dump(result, answers)


if __name__ == "__main__":
    _answer()
