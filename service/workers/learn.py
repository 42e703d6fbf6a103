"""The learn worker: first the serving ensemble learns each enrollment at once, then ADNPSO evolves a challenger."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from facelearn.service.bus.messages import GALLERY_CHANGED
from facelearn.service.context import Context
from facelearn.service.learners import LEARNERS
from facelearn.service.learning.checkpointing import Checkpointing
from facelearn.service.learning.cohort import joining
from facelearn.service.learning.optimizer import OptimizerState, may_take_over
from facelearn.service.learning.rebuilding import describe_again
from facelearn.service.model.snapshot import ModelSnapshot
from facelearn.service.store import choices, enrollments, leases, samples, snapshots, updates
from facelearn.service.store.database import OUTAGES
from facelearn.service.store.enrollments import Status
from facelearn.service.store.leases import Progress
from facelearn.service.workers.worker import IDLE_SECONDS, Worker

log = logging.getLogger(__name__)


class _Deposed(Exception):
    """This worker's fencing token is no longer the newest."""


@dataclass(frozen=True)
class _Run:
    """An ADNPSO update under way."""

    enrollment_ids: list[str]
    basis: ModelSnapshot
    iterations: Iterator[None]


class LearnWorker(Worker):
    def __init__(self, context: Context, id: str) -> None:
        super().__init__(context, "learn")
        self._database, self._space = context.database, context.front_end.space
        self._serving = ModelSnapshot(LEARNERS[context.choice.learner].empty())
        self._header: snapshots.Header | None = None
        """The header of the stored snapshot that `_serving` is, once there is one."""
        self._swarm: OptimizerState | None = None
        self._run: _Run | None = None
        self._rebuilt = False
        self._id = id
        self._token: int | None = None
        self._queued_since: float | None = None
        self._published = 0
        self._checkpointing = Checkpointing(context, self._write)

    def step(self) -> None:
        try:
            if self._leads():
                self._learn()
            else:
                self.stopping.wait(IDLE_SECONDS)
        except _Deposed:
            log.info("Another learn worker has taken over.")

    def progress(self) -> Progress:
        return Progress(max(time.time() - self._queued_since, 0) if self._queued_since else 0, self._published)

    def _leads(self) -> bool:
        """Returns whether this worker leads, and takes the lead if nobody has it.

        A worker that takes the lead trusts nothing that it remembers.
        """
        with self._database.read() as connection:
            if leases.token(connection) == self._token:
                self._queued_since = enrollments.oldest_queued(connection)
                return True
            self._queued_since = self._run = self._swarm = self._header = None
            if not self._may_lead(connection):
                return False
        with self._database.write() as connection:
            token = leases.lead(connection, self._id) if self._may_lead(connection) else None
        self._token = token
        return token is not None

    def _may_lead(self, connection: Connection) -> bool:
        # Without a lease of its own, two that are both cut off from renewing would depose each other for ever.
        lives = any(worker.id == self._id for worker in leases.living(connection))
        return (
            lives and leases.leader(connection) in (None, self._id) and choices.get(connection) == self.context.choice
        )

    @contextmanager
    def _write(self) -> Iterator[Connection]:
        with self._database.write() as connection:
            if leases.token(connection) != self._token:
                raise _Deposed
            yield connection

    def _learn(self) -> None:
        """Learns what is new, and then does one step of optimizing.

        That step is one iteration of the swarm at most, so that a new enrollment never waits for a whole update.
        """
        self._learn_at_once()
        if self.stopping.is_set():
            return
        try:
            busy = self._optimize()
        except Exception as error:
            run, self._run, self._swarm = self._run, None, None
            if run is None or isinstance(error, (_Deposed, *OUTAGES)):
                raise
            self._give_up(run, error)
        else:
            if not busy:  # Between checkpoints, other writers get their turn.
                self.context.bus.take(GALLERY_CHANGED, 0.005 if self._checkpointing.step() else IDLE_SECONDS)

    def _learn_at_once(self) -> None:
        with self._database.read() as connection:
            header = snapshots.header(connection, "serving", self._space.id)
            if header and header == self._header and header.revision == snapshots.revision(connection):
                return
            if header is None or header != self._header:
                stored = ModelSnapshot.load(connection, self._space)
                self._serving = (stored or ModelSnapshot.empty(connection)).caught_up(connection, self._space)
                self._header = header if stored else None
                self._rebuilt |= stored is None
        describe_again(self.context, self.stopping, self._write)
        if self.stopping.is_set():
            return
        # The bulk is learned outside the write transaction, which then catches up with what came meanwhile.
        with self._database.read() as connection:
            revision = snapshots.revision(connection)
            if self._header and self._header.revision == revision:
                return
            serving = self._caught_up(connection, self._serving)
        with self._write() as connection:
            if snapshots.revision(connection) != revision:
                serving = self._caught_up(connection, serving)
            header = self._publish(connection, serving)
        self._serving, self._header = serving, header

    def _caught_up(self, connection: Connection, serving: ModelSnapshot) -> ModelSnapshot:
        since = self._header.revision if self._header else None
        return serving.caught_up(connection, self._space, joining(self.context, connection, serving, since))

    def _publish(
        self, connection: Connection, serving: ModelSnapshot, *, is_same: bool = True
    ) -> snapshots.Header | None:
        """Stores `serving` as the snapshot that serves, and returns the stored header.

        `serving` must have caught up within this transaction. `is_same` says that, apart from this catching up, it is
        the same as the stored snapshot.
        """
        # A process that had yet to follow a change of front end may just have stored samples in the old one's space.
        is_whole = not samples.undescribed(connection, self._space.id)
        revision, stored = (
            snapshots.revision(connection) - (not is_whole),
            snapshots.header(connection, "serving", self._space.id),
        )
        if (
            stored
            and stored == self._header
            and is_same
            and all(map(np.array_equal, serving.listing, self._serving.listing))
        ):
            snapshots.confirm(connection, "serving", revision)
        else:
            serving.save(connection, self._space, revision)
        if is_whole:
            enrollments.set_status(connection, enrollments.with_status(connection, Status.QUEUED), Status.LEARNED)
        self._published += 1
        return snapshots.header(connection, "serving", self._space.id)

    def _optimize(self) -> bool:
        """Does one step of the swarm's work, and returns whether there is more to do."""
        if not LEARNERS[self.context.choice.learner].has_swarm:
            with self._database.read() as connection:
                waiting = enrollments.with_status(connection, Status.LEARNED)
            if waiting:
                self._end(waiting, self._serving, Status.OPTIMIZED)
            return False
        if self._swarm is None:
            with self._database.read() as connection:
                self._swarm = OptimizerState.load(connection, self._space)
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
            serials = samples.of_enrollments(connection, waiting)
        change = self._swarm.change(self._serving, self._space, serials) if waiting else None
        if waiting:
            with self._write() as connection:
                enrollments.note_change(connection, waiting, change or "none")
        if change or (not waiting and self._rebuilt and self._serving.cohort):
            self._run = _Run(waiting, self._serving, self._swarm.update(self._serving, self._space))
        elif waiting:
            self._end(waiting, self._serving, Status.OPTIMIZED)
        elif not is_stored and len(self._swarm.listing.serials):
            self._store_swarm(self._swarm)
        self._rebuilt = False
        return self._run is not None

    def _conclude(self, run: _Run, swarm: OptimizerState) -> None:
        with self._database.read() as connection:
            holder = self._caught_up(connection, self._serving)
            challenger = swarm.challenger(run.basis, holder.cohort).caught_up(connection, self._space)
        takes_over = may_take_over(challenger, holder, self._space)
        if swarm.evolution.ensemble.members:
            with self._write() as connection:
                updates.add(connection, space=self._space.id, took_over=takes_over, **swarm.figures())
        self._end(run.enrollment_ids, challenger if takes_over else holder, Status.OPTIMIZED, is_same=not takes_over)
        if takes_over:
            log.info("The swarm's ensemble serves now. Its size in nodes is %d.", self._serving.ensemble.n_nodes)

    def _give_up(self, run: _Run, error: Exception) -> None:
        detail = f"The samples are learned, but optimizing failed: {self.faults.note(error)}"
        log.error("ADNPSO failed; the serving ensemble stays.")
        self._end(run.enrollment_ids, self._serving, Status.FAILED, detail)
        self._swarm = OptimizerState()

    def _end(
        self,
        enrollment_ids: list[str],
        winner: ModelSnapshot,
        status: Status,
        error: str | None = None,
        *,
        is_same: bool = True,
    ) -> None:
        with self._write() as connection:
            samples.release(connection, enrollment_ids)
            winner = self._caught_up(connection, winner)
            header = self._publish(connection, winner, is_same=is_same)
            enrollments.set_status(connection, enrollment_ids, status, error)
        self._serving, self._header = winner, header

    def _store_swarm(self, swarm: OptimizerState) -> None:
        """Stores the swarm's state.

        Losing this write loses no sample, because the swarm's next block is whatever its stored copy lacks.
        """
        packed = swarm.pack()
        with self._write() as connection:
            if swarm.forget_outdated(samples.listing(connection, self._space.id, set(swarm.listing.labels.tolist()))):
                packed = swarm.pack()
            snapshots.save(connection, "swarm", self._space.id, packed, snapshots.revision(connection))
