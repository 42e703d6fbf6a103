"""The main thread of each process of a service: it prepares the process, and then waits to be told to stop."""

import threading
from typing import TYPE_CHECKING

from facelearn.service.app.logs import start_logging
from facelearn.service.app.process import collect_seldom, prepare_process, tidy_up
from facelearn.service.settings import Settings

if TYPE_CHECKING:
    from facelearn.service.app.supervisor import Supervisor


def prepare_service(settings: Settings, cores: int | None) -> None:
    prepare_process(cores)
    collect_seldom()
    start_logging(as_json=settings.log_format == "json")


def run_until_stopped(supervisor: "Supervisor", stopping: threading.Event) -> None:
    """Keeps the process's memory tidy until `stopping` is set. If the supervisor fails, it raises that failure."""
    tidying = tidy_up(supervisor.context.kernels_ready)
    while not stopping.wait(2):
        if supervisor.failure:
            raise supervisor.failure
        next(tidying)
