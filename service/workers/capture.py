"""The capture worker: keeps a watch running for each camera in the store, and reports their health."""

import logging
import time

from facelearn.service.context import Context
from facelearn.service.messages import CAMERAS_CHANGED
from facelearn.service.store import cameras, snapshots
from facelearn.service.store.cameras import REPORT_EVERY, Health
from facelearn.service.workers.watch import Watch
from facelearn.service.workers.worker import Worker

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25


class CaptureWorker(Worker):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "capture")
        self._watches: dict[str, Watch] = {}
        self._reported: dict[Watch, Health] = {}
        self._reported_at = 0.0

    def step(self) -> None:
        with self.context.database.read() as connection:
            wanted = {camera.id: camera for camera in cameras.every(connection)}
            forgotten_at = snapshots.forgotten_at(connection)
        for id, watch in list(self._watches.items()):
            if id not in wanted or cameras.address(wanted[id]) != watch.address:
                self._watches.pop(id).stop()
        for id, camera in wanted.items():
            if id not in self._watches:
                self._watches[id] = Watch(self.context, id, cameras.address(camera), cameras.zones(camera))
                self._watches[id].thread.start()
            self._watches[id].zones = cameras.zones(camera)
            self._watches[id].forgotten_at = forgotten_at
        self._report()
        self.context.bus.take(CAMERAS_CHANGED, POLL_SECONDS)

    def finish(self) -> None:
        for watch in self._watches.values():
            watch.stop()
        for watch in self._watches.values():
            watch.thread.join(1)

    def _report(self) -> None:
        """A change at once; the figures every few seconds, which also shows that this worker lives."""
        healths = {watch: watch.health() for watch in self._watches.values()}
        is_due = time.monotonic() - self._reported_at >= REPORT_EVERY
        for watch, health in healths.items():
            before = self._reported.get(watch, Health())
            if (health.status, health.error) != (before.status, before.error):
                log.info("Camera %s is %s. %s", watch.camera_id, health.status, health.error or "")
                is_due = True
            is_due |= bool(health.fps) != bool(before.fps)
        if is_due and healths:
            with self.context.database.write() as connection:
                for watch, health in healths.items():
                    cameras.report(connection, watch.camera_id, watch.address, health)
            self._reported, self._reported_at = healths, time.monotonic()
