"""The main thread of each process of a service: it prepares the process, and then waits to be told to stop."""

import signal
import sys
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING

from facelearn.service.app.logs import start_logging
from facelearn.service.app.process import collect_seldom, prepare_process, tidy_up
from facelearn.service.settings import Settings

if TYPE_CHECKING:
    from facelearn.service.app.supervisor import Supervisor


def prepare_service(settings: Settings) -> None:
    prepare_process(settings.cores)
    collect_seldom()
    start_logging(as_json=settings.log_format == "json")
    # While it starts, it has nothing to wind down, and may be waiting for a download or a database.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def run_until_stopped(
    supervisor: "Supervisor",
    stopping: threading.Event,
    signals: Iterable[signal.Signals] = (signal.SIGINT, signal.SIGTERM),
) -> None:
    """Returns on one of the signals, or once the event is set. Raises the supervisor's failure."""
    for number in signals:
        signal.signal(number, lambda *_: stopping.set())
    tidying = tidy_up(supervisor.context.kernels_ready)
    while not stopping.wait(2):
        if supervisor.failure:
            raise supervisor.failure
        next(tidying)
