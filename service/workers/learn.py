"""The learn worker: first the serving ensemble learns each enrollment at once, then ADNPSO looks for a better one."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from facelearn.models.ensemble import Ensemble
from facelearn.service.context import Context
from facelearn.service.messages import GALLERY_CHANGED
from facelearn.service.rebuilding import describe_again
from facelearn.service.serving import Serving
from facelearn.service.store import enrollments, samples, snapshots
from facelearn.service.store.enrollments import Status
from facelearn.service.swarm import Swarm, may_take_over
from facelearn.service.workers.worker import IDLE_SECONDS, Worker

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Run:
    """An ADNPSO update under way."""

    enrollment_ids: list[str]
    basis: Serving
    iterations: Iterator[None]


class LearnWorker(Worker):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "learn")
        self._database, self._space = context.database, context.front_end.space
        self._serving = Serving(Ensemble())
        self._header: snapshots.Header | None = None
        """Of the snapshot that `_serving` is, once there is one."""
        self._swarm: Swarm | None = None
        self._run: _Run | None = None
        self._rebuilt = False

    def step(self) -> None:
        """One iteration of the swarm at most, so that a new enrollment never waits for a whole update."""
        self._learn_at_once()
        if self.stopping.is_set():
            return
        try:
            busy = self._optimize()
        except Exception as error:
            run, self._run, self._swarm = self._run, None, None
            if run is None or isinstance(error, OperationalError):
                raise
            self._give_up(run, error)
        else:
            if not busy:
                self.context.bus.take(GALLERY_CHANGED, IDLE_SECONDS)

    def _learn_at_once(self) -> None:
        with self._database.read() as connection:
            header = snapshots.header(connection, "serving", self._space.id)
            if header and header == self._header and header.revision == snapshots.revision(connection):
                return
            if header is None or header != self._header:
                stored = Serving.load(connection, self._space)
                self._serving, self._header = stored or Serving.empty(connection), header if stored else None
                self._rebuilt |= stored is None
        describe_again(self.context, self.stopping)
        if self.stopping.is_set():
            return
        # The bulk is learned outside the write transaction, which then catches up with what came meanwhile.
        with self._database.read() as connection:
            revision = snapshots.revision(connection)
            if self._header and self._header.revision == revision:
                return
            serving = self._serving.caught_up(connection, self._space)
        with self._database.write() as connection:
            if snapshots.revision(connection) != revision:
                serving = serving.caught_up(connection, self._space)
            header = self._publish(connection, serving)
        self._serving, self._header = serving, header

    def _publish(self, connection: Connection, serving: Serving) -> snapshots.Header | None:
        """`serving` has caught up within this transaction."""
        serving.save(connection, self._space, snapshots.revision(connection))
        enrollments.set_status(connection, enrollments.with_status(connection, Status.QUEUED), Status.LEARNED)
        return snapshots.header(connection, "serving", self._space.id)

    def _optimize(self) -> bool:
        """Returns whether there is more to do."""
        if not isinstance(self._serving.ensemble, Ensemble):  # Only the AMCS has a second speed.
            with self._database.read() as connection:
                waiting = enrollments.with_status(connection, Status.LEARNED)
            if waiting:
                self._end(waiting, self._serving, Status.OPTIMIZED)
            return False
        if self._swarm is None:
            with self._database.read() as connection:
                self._swarm = Swarm.load(connection, self._space)
        if self._run is not None:
            try:
                next(self._run.iterations)
            except StopIteration:
                self._conclude(self._run, self._swarm)
                self._run = None
                self._store_swarm(self._swarm)
            return True
        with self._database.read() as connection:
            waiting = enrollments.with_status(connection, Status.LEARNED)
            is_stored = snapshots.header(connection, "swarm", self._space.id) is not None
        if waiting or (self._rebuilt and len(self._serving.vectors)):
            self._run = _Run(waiting, self._serving, self._swarm.update(self._serving, self._space))
        elif not is_stored and len(self._swarm.listing.serials):
            self._store_swarm(self._swarm)
        self._rebuilt = False
        return self._run is not None

    def _conclude(self, run: _Run, swarm: Swarm) -> None:
        with self._database.read() as connection:
            holder = self._serving.caught_up(connection, self._space)
            challenger = swarm.challenger(run.basis).caught_up(connection, self._space)
        takes_over = may_take_over(challenger, holder, self._space)
        self._end(run.enrollment_ids, challenger if takes_over else holder, Status.OPTIMIZED)
        if takes_over:
            log.info("The swarm's ensemble serves now, with %d nodes.", self._serving.ensemble.n_nodes)

    def _give_up(self, run: _Run, error: Exception) -> None:
        log.error("ADNPSO failed; the serving ensemble stays.", exc_info=error)
        detail = f"The samples are learned, but optimizing failed: {error!r}"
        self._end(run.enrollment_ids, self._serving, Status.FAILED, detail)
        self._swarm = Swarm()

    def _end(self, enrollment_ids: list[str], winner: Serving, status: Status, error: str | None = None) -> None:
        with self._database.write() as connection:
            samples.release(connection, enrollment_ids)
            winner = winner.caught_up(connection, self._space)
            header = self._publish(connection, winner)
            enrollments.set_status(connection, enrollment_ids, status, error)
        self._serving, self._header = winner, header

    def _store_swarm(self, swarm: Swarm) -> None:
        """Losing this write loses no sample: the swarm's next block is whatever its stored copy lacks."""
        packed = swarm.pack()
        with self._database.write() as connection:
            if swarm.forget_outdated(samples.listing(connection, self._space.id)):
                packed = swarm.pack()
            snapshots.save(connection, "swarm", self._space.id, packed, snapshots.revision(connection))
