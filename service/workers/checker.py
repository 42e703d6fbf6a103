"""Checks the gallery for findings. It works beside the API, which alone shows them."""

import time

from facelearn.service.context import Context
from facelearn.service.workers.worker import Worker

LOOK_EVERY = 1.0
REST = 2
"""After each step, the checker rests this many times as long as the step took. So it uses a third of a core at most."""


class Checker(Worker):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "findings")
        self._inspection = context.inspection
        self._pause = LOOK_EVERY

    def step(self) -> None:
        if self.stopping.wait(self._pause):
            return
        if (inspection := self.context.inspection) is not self._inspection:
            self._inspection.clear()  # An open stream of events may keep the old front end's context for long.
            self._inspection = inspection
        began = time.monotonic()
        has_worked = inspection.step()
        self._pause = REST * (time.monotonic() - began) if has_worked else LOOK_EVERY
