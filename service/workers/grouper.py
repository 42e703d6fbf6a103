"""Gives a vector to each visit that lacks one, and collects each stranger's visits.

It works only beside the first of the match workers.
"""

import time

from sqlalchemy import Connection

from facelearn.service.context import Context
from facelearn.service.history.describing import describe
from facelearn.service.history.grouping import Grouping
from facelearn.service.store import faces, leases
from facelearn.service.store.recognitions import Filter
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.workers.worker import IDLE_SECONDS, Worker

LOOK_EVERY, LATELY = 20.0, 900.0
"""The seconds between two looks for visits that lack a vector, and the seconds that most looks reach back.

A short reach is enough, because a visit lacks a vector only after a start, or when its crops have just changed.
"""
THOROUGHLY_EVERY = 3600.0
BATCH = 10


class Grouper(Worker):
    def __init__(self, context: Context, match_id: str) -> None:
        super().__init__(context, "strangers")
        self._id, self._grouping = match_id, Grouping(context)
        self._lacking: list[str] = []
        self._looked_at = self._searched_at = -float("inf")

    def step(self) -> None:
        with self.context.database.read() as connection:
            leads = leases.first_living(connection, "match") == self._id
            if leads and not self._lacking and time.monotonic() - self._looked_at >= LOOK_EVERY:
                self._look(connection)
        began = time.monotonic()
        if not leads:
            self._grouping.forget()
            self._lacking, self._searched_at = [], -float("inf")
        has_worked = leads and (self._grouping.step() or bool(self._lacking))
        describe(self.context, self._lacking[-BATCH:])
        del self._lacking[-BATCH:]
        # A backlog takes half a core at most.
        self.stopping.wait(time.monotonic() - began if has_worked else IDLE_SECONDS)

    def _look(self, connection: Connection) -> None:
        now = time.monotonic()
        is_thorough = now - self._searched_at >= THOROUGHLY_EVERY
        wanted = Filter(since=None if is_thorough else time.time() - LATELY)
        self._lacking = faces.lacking(connection, EVERY_CAMERA, self.context.front_end.space.id, wanted)
        self._looked_at = now
        if is_thorough and not self._lacking:  # Until then, a failure or a stop could leave some for an hour.
            self._searched_at = now
