"""The match worker: decides on each track and keeps the history."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from facelearn.pipeline.visits.judging import firm_among, surely_named_among
from facelearn.service.bus.messages import FACES, CameraReport, firmly_decided, surely_named
from facelearn.service.context import Context
from facelearn.service.errors import Unavailable
from facelearn.service.gallery import self_update
from facelearn.service.history import matching
from facelearn.service.history.held_scenes import HeldScenes
from facelearn.service.store import choices, leases, readings
from facelearn.service.store.database import OUTAGES
from facelearn.service.store.leases import Progress
from facelearn.service.workers.worker import IDLE_SECONDS, Worker

MOST_EACH = 8
"""The most messages of each partition that one transaction takes."""
GATHER_SECONDS = 0.2
"""How long reports may collect between transactions, so that the worker keeps up with several capture processes.

Half of what a lone message costs is a fixed cost, which the messages of one transaction share.
"""
SHARE_EVERY = 1.0
ASK_EVERY = 0.2
"""The seconds between two checks of whether the worker may judge, while reports wait."""


class MatchWorker(Worker):
    """Takes the cameras' reports off the bus, and turns them into visits.

    Its `context` may be replaced while it runs.
    """

    def __init__(self, context: Context, id: str = "", *, gathers: bool = False) -> None:
        """Makes the worker. With `gathers`, it lets reports collect between two transactions."""
        super().__init__(context, "match")
        self._id, self._progress = id, Progress()
        self._partitions, self._shared_at = FACES, -float("inf")
        self._scenes = HeldScenes()
        self._gathers, self._is_busy = gathers, False

    def step(self) -> None:
        self._scenes.forget_old(time.monotonic())
        if self.context.settings.redis_url and time.monotonic() - self._shared_at >= SHARE_EVERY:
            self._share()
        if not self._partitions:
            self.stopping.wait(IDLE_SECONDS)
            return
        was_busy, self._is_busy = self._is_busy, False
        if not (was_busy or self._may_judge()):
            self.context.bus.keep(self._partitions)
            self.stopping.wait(ASK_EVERY)
            return
        with self.context.bus.handle(self._partitions, IDLE_SECONDS, most=MOST_EACH) as messages:
            taken_at = time.monotonic()
            # A handover may have begun while it waited for them.
            while messages and not (self._may_judge() or self.stopping.is_set()):
                self.stopping.wait(ASK_EVERY)
            self._match_what_can_be(messages)
        lag = max((time.time() - message.sent_at for message in messages), default=0)
        self._progress = Progress(max(lag, 0), self._progress.handled + len(messages))
        self._is_busy = bool(messages)
        if self._gathers and messages and self.context.bus.waiting(*self._partitions) < MOST_EACH:
            self.stopping.wait(taken_at + GATHER_SECONDS - time.monotonic())

    def progress(self) -> Progress:
        return self._progress

    def match(self, *messages: CameraReport) -> None:
        context = self.context
        by_camera = defaultdict(list)
        completed = [self._scenes.completed(message, time.monotonic()) for message in messages]
        for recognizer, camera_id, judged in matching.match(context, completed):
            self_update.learn_from(context, recognizer, judged)
            by_camera[camera_id].append(judged)
        with suppress(Unavailable):
            for camera_id, decided in by_camera.items():
                if track_ids := surely_named_among(decided):
                    context.bus.put(surely_named(camera_id), track_ids)
                if track_ids := firm_among(decided):
                    context.bus.put(firmly_decided(camera_id), track_ids)

    def _may_judge(self) -> bool:
        """Whether the worker may take reports now.

        Reports wait while the gallery is rebuilt at a start. They also wait at the end of a switch of front end, for
        two reasons. By then the corrections' vectors are the new front end's. And only the new front end can join the
        last report of a stranger's old track to their new track.
        """
        context = self.context
        with context.database.read() as connection:
            has_no_samples = readings.has_all_left(connection, context.front_end.space.id)
            if has_no_samples and choices.get(connection) != context.choice:
                return False
            return context.model.catch_up(connection)

    def _share(self) -> None:
        """Chooses the partitions that this worker reads.

        The living match workers take the partitions in turn. Each also helps with any that nobody seems to read.
        """
        with self.context.database.read() as connection:
            ids = sorted({self._id, *(worker.id for worker in leases.living(connection, "match"))})
        own = FACES[ids.index(self._id) :: len(ids)]
        self._partitions = own + self.context.bus.neglected([each for each in FACES if each not in own])
        self._shared_at = time.monotonic()

    def _match_what_can_be(self, messages: Sequence[CameraReport]) -> None:
        """Matches these messages together, or one by one after an unexpected error.

        A message that meets such an error is dropped, and takes no other message with it.
        """
        try:
            self.match(*messages)
        except (Unavailable, *OUTAGES):
            raise
        except Exception as error:
            self.faults.note(error)
            for message in messages if len(messages) > 1 else ():
                self._match_what_can_be([message])
