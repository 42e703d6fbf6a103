"""Writes, now and then, the checkpoints of those ranges of the gallery that have changed."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from sqlalchemy import Connection

from facelearn.service.context import Context
from facelearn.service.store import checkpoints, samples

EVERY = 300.0


class Checkpointing:
    def __init__(self, context: Context, write: Callable[[], AbstractContextManager[Connection]]) -> None:
        self._context, self._write = context, write
        self._due: list[int] = []
        self._looked_at = -EVERY

    def step(self) -> bool:
        """Writes at most one missing checkpoint, and returns whether it wrote one."""
        space = self._context.front_end.space
        if not self._due and time.monotonic() - self._looked_at >= EVERY:
            with self._context.database.read() as connection:
                self._due, self._looked_at = checkpoints.missing(connection, space.id), time.monotonic()
        if not self._due:
            return False
        number = self._due.pop()
        with self._write() as connection:
            checkpoints.save(
                connection, number, space.id, samples.table(connection, space, checkpoints.labels_in(number))
            )
        return True
