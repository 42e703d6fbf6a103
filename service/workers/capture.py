"""The capture worker: keeps a `CameraWorker` running for each camera that is its share, and reports their health."""

import logging
import math
import time
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from sqlalchemy import Connection

from facelearn.models.cores import core_budget
from facelearn.pipeline.tracking.turns import CORES_OF_ONE_PROCESS, Turns
from facelearn.service.bus.messages import CAMERAS_CHANGED
from facelearn.service.cameras.assignment import share
from facelearn.service.context import Context
from facelearn.service.store import cameras, leases, snapshots
from facelearn.service.store.cameras import REPORT_EVERY, CameraHealth, CameraRow
from facelearn.service.store.leases import Progress
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.workers.camera import CameraWorker
from facelearn.service.workers.worker import Worker

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
FEW_DROPS = 2
"""How many drops between two reports of health do not count as an overload. A busy moment costs this many."""
ADVICE = attrgetter("suggested_rotate", "suggested_aspect", "watch_error")


class CaptureWorker(Worker):
    """Watches its share of the cameras.

    Its `context` may be replaced while it runs, and its cameras then keep their connections.
    """

    def __init__(self, context: Context, id: str) -> None:
        super().__init__(context, "capture")
        self._id, self._turns = id, Turns(core_budget())
        self._retired_frames = 0
        self._watches: dict[str, CameraWorker] = {}
        self._reported: dict[CameraWorker, CameraHealth] = {}
        self._reported_at = 0.0
        self._is_gallery_built = False

    def step(self) -> None:
        with self.context.database.read() as connection:
            every, forgotten_at = cameras.every(connection, EVERY_CAMERA), snapshots.forgotten_at(connection)
            is_uneven = bool(self._moves(connection, every))
            self._is_gallery_built = self._is_gallery_built or self.context.model.is_built(connection)
        if is_uneven:
            with self.context.database.write() as connection:
                for id, worker_id in self._moves(connection, cameras.every(connection, EVERY_CAMERA)).items():
                    cameras.assign(connection, id, worker_id)
                every = cameras.every(connection, EVERY_CAMERA)
        self._turns.resize(self._cores_beside({camera.worker_id for camera in every if camera.is_streamed}))
        wanted = {camera.id: camera for camera in every if camera.worker_id == self._id and camera.is_streamed}
        setups = {id: cameras.setup(camera) for id, camera in wanted.items()}
        for id, watch in list(self._watches.items()):
            if id not in wanted or setups[id].needs_reconnecting(watch.setup):
                self._watches.pop(id).stop()
                self._retired_frames += watch.frames
        for id, camera in wanted.items():
            if id not in self._watches:
                self._watches[id] = CameraWorker(self.context, id, setups[id], self._turns, camera.load)
                self._watches[id].thread.start()
            self._watches[id].context = self.context
            self._watches[id].is_heard = self._is_gallery_built
            self._watches[id].setup = setups[id]
            self._watches[id].forgotten_at = forgotten_at
        self._report()
        self.context.bus.take(CAMERAS_CHANGED, POLL_SECONDS)

    def progress(self) -> Progress:
        watches = list(self._watches.values())
        lag = max((watch.lag for watch in watches), default=0)
        return Progress(lag, self._retired_frames + sum(watch.frames for watch in watches))

    def problems(self) -> list[str]:
        return [*super().problems(), *(each for watch in list(self._watches.values()) for each in watch.problems())]

    def finish(self) -> None:
        for watch in self._watches.values():
            watch.stop()
        for watch in self._watches.values():
            watch.thread.join(1)

    def _cores_beside(self, holders: set[str | None]) -> int:
        """Returns how many cores this worker may use, given the workers that hold cameras.

        That is at least its own budget. A capture process also takes its part of the cores for which no process has
        been started.
        """
        of_all = self.context.settings.cores or 0
        return max(core_budget(), min(math.ceil(of_all / max(len(holders), 1)), CORES_OF_ONE_PROCESS))

    def _moves(self, connection: Connection, every: list[CameraRow]) -> dict[str, str]:
        """Returns the cameras that should move to another capture worker, as that worker's id by the camera's id.

        Any capture worker may share out the cameras. A file or a device is taken by a worker that can see it.
        """
        every = [camera for camera in every if camera.is_streamed]
        workers = [worker.id for worker in leases.living(connection, "capture")] if every else []
        local = [camera for camera in every if not cameras.address(camera).is_url]
        if self.context.settings.redis_url is None:  # All workers are on this machine, and see the same files.
            local = [camera for camera in local if not Path(camera.location).exists()]
        holders, loads = {c.id: c.worker_id for c in every}, {c.id: c.load for c in every}
        moves = share(holders, workers, {camera.id for camera in local}, loads)
        for camera in local if self._id in workers else ():
            if camera.worker_id not in workers and Path(camera.location).exists():
                return {camera.id: self._id}
        return moves

    def _report(self) -> None:
        """Stores the cameras' health, and logs each change of status.

        A change is stored at once. The figures are stored every few seconds, which also shows that this worker lives.
        """
        healths = {watch: watch.health() for watch in self._watches.values()}
        is_due = time.monotonic() - self._reported_at >= REPORT_EVERY
        for watch, health in healths.items():
            before = self._reported.get(watch, CameraHealth())
            if (health.status, health.error) != (before.status, before.error):
                fields = {"camera_id": watch.camera_id, "status": health.status}
                log.info("Camera %s is %s. %s", watch.camera_id, health.status, health.error or "", extra=fields)
                is_due = True
            is_due |= bool(health.fps) != bool(before.fps) or ADVICE(health) != ADVICE(before)
            healths[watch] = replace(health, overloaded=health.dropped - before.dropped > FEW_DROPS)
        if is_due and healths:
            with self.context.database.write(self._id) as connection:
                cameras.report(connection, self._id, {w.camera_id: (w.setup, health) for w, health in healths.items()})
            self._reported, self._reported_at = healths, time.monotonic()
