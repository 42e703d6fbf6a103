"""Ends visits and passes, announces outages and keeps the history within its limits, beside the match worker."""

import time

from facelearn.service.cameras.outages import Outages
from facelearn.service.context import Context
from facelearn.service.gallery.people import settle_passes
from facelearn.service.history.timekeeping import Timekeeper
from facelearn.service.history.visits import VisitLog
from facelearn.service.store import cameras, leases, retention, visits
from facelearn.service.workers.worker import IDLE_SECONDS, Worker

OUTAGES_EVERY, RETENTION_EVERY = 2.0, 20.0


class Housekeeper(Worker):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "housekeeping")
        self._retained_at = self._watched_at = -float("inf")
        self._outages, self._log = Outages(context), VisitLog.of(context)
        self._timekeeper: Timekeeper | None = None
        self._ahead: dict[tuple[str, float], float] = {}
        """When each visit was first found with a `last_seen` in the future, by the visit's id and that `last_seen`."""

    def step(self) -> None:
        timekeeper = self._timekeeper = self._timekeeper or Timekeeper(self.context.database, self.context.settings)
        believed = timekeeper.now()
        self._end_visits()
        settle_passes(self.context)
        if time.monotonic() - self._watched_at >= OUTAGES_EVERY:
            self._watched_at = time.monotonic()
            self._outages.step()
        if time.monotonic() - self._retained_at >= RETENTION_EVERY and not timekeeper.is_mending:
            self._retained_at = time.monotonic()
            if not self.tidy(believed):
                self._retained_at = -float("inf")
            timekeeper.save()
        self.stopping.wait(IDLE_SECONDS)

    def tidy(self, now: float) -> bool:
        """Deletes what has expired, and returns whether all is done.

        It also removes the workers whose lease has run out, and the removed cameras that have left the history. A
        backlog is worked off in turns, so that visits go on ending meanwhile.
        """
        is_done = retention.enforce(self.context.database, self.context.settings, now, IDLE_SECONDS)
        with self.context.database.write() as connection:
            leases.dismiss(connection)
            cameras.forget_unseen(connection)
        return is_done

    def problems(self) -> list[str]:
        doubt = self._timekeeper.problem() if self._timekeeper else None
        return [*super().problems(), *filter(None, [doubt])]

    def _end_visits(self) -> None:
        """Ends the visits that have not been seen for the visit gap.

        After the clock has gone back, a visit's `last_seen` lies in the future, and the visit would seem to go on until
        then. Such a visit ends once nothing has changed it for the visit gap.
        """
        with self.context.database.read() as connection:
            due, ahead = self._log.due_to_end(connection, time.time()), visits.seen_after(connection, time.time())
        now = time.monotonic()
        self._ahead = {key: self._ahead.get(key, now) for key in ((visit.id, visit.last_seen) for _, visit in ahead)}
        stuck = {v.id: camera for camera, v in ahead if now - self._ahead[v.id, v.last_seen] > self._log.gap}
        if camera_ids := {*due.values(), *stuck.values()}:
            with self.context.database.write(*camera_ids) as connection:
                self._log.end_due(connection, camera_ids, time.time(), also=stuck)
