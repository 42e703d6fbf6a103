"""How many capture processes a service starts, and how many cores each may use."""

import math
from collections.abc import Iterable

from facelearn.models.cores import core_budget
from facelearn.pipeline.tracking.turns import CORES_OF_ONE_PROCESS
from facelearn.service.settings import Settings

MOST_BY_ITSELF = 24
"""The most capture processes that a service starts unless it is given a number.

Each holds about three of PostgreSQL's hundred connections.
"""
BUSY_CAMERA = 0.25
"""The cores that are kept ready for a camera, however still it has been."""
HEADROOM = 2.0
OWN_FILES = ("/dev/stdin", "/dev/fd/", "/proc/self/")
"""How the path of a camera that is piped in begins. Only the process that was given the pipe can read it."""


def capture_processes(settings: Settings) -> int:
    """Returns the most capture processes that `facelearn serve` starts. With 0, its own process watches the cameras."""
    if settings.no_workers or settings.redis_url:
        return 0
    if settings.capture_processes is not None:
        return settings.capture_processes
    cores = core_budget()
    if cores <= CORES_OF_ONE_PROCESS or any(camera.startswith(OWN_FILES) for camera in settings.camera):
        return 0
    return math.ceil(cores / math.ceil(cores / MOST_BY_ITSELF))


def cores_of_each(settings: Settings) -> int:
    return math.ceil(core_budget() / capture_processes(settings))


def needed_for(loads: Iterable[float], settings: Settings) -> int:
    """Returns how many capture processes should run, given the cores that each camera has been using.

    It is no more than the cameras need, because a process that has no work would only take memory.
    """
    most = capture_processes(settings)
    if settings.capture_processes is not None:
        return most
    cores = sum(min(max(HEADROOM * load, BUSY_CAMERA), 1) for load in loads)  # A camera has one thread.
    return min(max(math.ceil(cores / cores_of_each(settings)), 1), most)
