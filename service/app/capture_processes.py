"""Starts a service's capture processes, and starts again any that ends or freezes."""

import logging
import subprocess
import sys
import time
from contextlib import suppress

from facelearn.models.cores import core_budget
from facelearn.service.app import sizing
from facelearn.service.bus.pipes import Hub, Spoke
from facelearn.service.context import Context
from facelearn.service.ids import new_id
from facelearn.service.settings import Settings
from facelearn.service.store import cameras, leases
from facelearn.service.store.database import OUTAGES
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.workers.faults import SHOWN_SECONDS
from facelearn.service.workers.worker import Worker

log = logging.getLogger(__name__)

COMMAND = [sys.executable, "-P", "-m", "facelearn.service.app.capture_main"]
LOOK_EVERY = 0.5
SILENT_LOOKS = 40
"""A process is killed after this many looks in a row that find no new pulse from it.

Looks are counted, and not seconds, since the parent may have been paused too.
"""
DELAYS = (0.5, 2.0, 10.0, 30.0)
"""Seconds until the next start, for a process that keeps ending within `SHOWN_SECONDS`."""
STOP_SECONDS = 3.5


class CaptureProcess:
    """One child process that runs a capture worker.

    The worker keeps its id through restarts. So it also keeps its cameras, if its lease has not run out.
    """

    def __init__(self, settings: Settings, share: int, hub: Hub) -> None:
        """Prepares a process without starting it. `share` is its number of cores while all the others are busy too."""
        self.id = new_id()
        self._hub = hub
        self._orders = self.id, settings, share
        self._process: subprocess.Popen[bytes] | None = None
        self._due = self._started_at = 0.0
        self._failures = self._pulses = self._silent_looks = 0
        self._fault: str | None = None

    @property
    def problem(self) -> str | None:
        is_over = self._process and time.monotonic() - self._started_at > SHOWN_SECONDS
        return None if is_over else self._fault

    def look_after(self) -> None:
        if self._process is None:
            if time.monotonic() >= self._due:
                self._start()
            return
        self._silent_looks = self._silent_looks + 1 if self._spoke.pulses == self._pulses else 0
        self._pulses = self._spoke.pulses
        if (code := self._process.poll()) is not None:
            self._note_end(f"was ended by signal {-code}" if code < 0 else f"ended with code {code} (see the log)")
        elif self._silent_looks >= SILENT_LOOKS:
            self._process.kill()
            self._process.wait()
            self._note_end("had stopped answering")

    def ask_to_stop(self) -> None:
        if self._process:
            self._spoke.hang_up()

    def end_by(self, deadline: float) -> None:
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(max(deadline - time.monotonic(), 0))
            self._process.kill()
            self._process.wait()

    def _start(self) -> None:
        process = subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        assert process.stdin and process.stdout  # noqa: PT018 (for the type checker)
        self._spoke = Spoke(self._hub, process.stdout, process.stdin)
        self._spoke.send(self._orders)  # Not as arguments, which every user of the machine can read.
        self._started_at = time.monotonic()
        self._pulses = self._silent_looks = 0
        self._process = process

    def _note_end(self, how: str) -> None:
        now = time.monotonic()
        is_repeated = self._fault and now - self._started_at < SHOWN_SECONDS
        self._failures = min(self._failures + 1, len(DELAYS) - 1) if is_repeated else 0
        self._process, self._due = None, now + DELAYS[self._failures]
        self._fault = f"A capture process {how}, and is started again."
        log.error("%s", self._fault)


class CaptureProcesses(Worker):
    """Keeps the capture processes running. Their number grows with the cameras, up to what the machine allows."""

    def __init__(self, context: Context, hub: Hub) -> None:
        super().__init__(context, "capture processes")
        self._hub = hub
        self._children: list[CaptureProcess] = []
        # The parent has stored these already. A child that is started again must not undo a later change.
        stored = dict.fromkeys(["front_end", "projection", "embedder", "learner"])
        own = {"cores": core_budget(), "camera": [], "mqtt_url": None}
        self._settings = context.settings.model_copy(update=stored | own)

    def step(self) -> None:
        for child in self._children:
            child.look_after()
        self.grow()
        self.stopping.wait(LOOK_EVERY)

    def grow(self) -> None:
        """Starts as many more capture processes as the cameras need."""
        settings, database = self.context.settings, self.context.database
        if len(self._children) == sizing.capture_processes(settings):
            return
        with database.read() as connection:
            loads = [camera.load for camera in cameras.every(connection, EVERY_CAMERA) if camera.is_streamed]
        missing = sizing.needed_for(loads, settings) - len(self._children)
        if new := [CaptureProcess(self._settings, sizing.cores_of_each(settings), self._hub) for _ in range(missing)]:
            # Their leases come first, or the first process that is ready would connect to the others' cameras too.
            with database.write() as connection:
                for child in new:
                    leases.renew(connection, child.id, "capture", leases.Progress())
            self._children += new
            for child in new:
                child.look_after()

    def problems(self) -> list[str]:
        return [*super().problems(), *filter(None, (child.problem for child in self._children))]

    def finish(self) -> None:
        for child in self._children:
            child.ask_to_stop()
        deadline = time.monotonic() + STOP_SECONDS
        for child in self._children:
            child.end_by(deadline)
        with suppress(*OUTAGES), self.context.database.write() as connection:
            for child in self._children:
                leases.release(connection, child.id)
