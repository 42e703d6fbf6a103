"""Loads the learner's kernels, which the first start has to compile, and the gallery, and then ends."""

import logging

from facelearn.service.context import Context
from facelearn.service.learners import LEARNERS
from facelearn.service.workers.worker import Worker

log = logging.getLogger(__name__)


class WarmUp(Worker):
    def __init__(self, context: Context, *, needs_kernels: bool) -> None:
        super().__init__(context, "kernels")
        self._needs_kernels = needs_kernels

    def step(self) -> None:
        if self._needs_kernels:
            from facelearn.models.artmap import kernels

            LEARNERS[self.context.choice.learner].warm_up()
            kernels.warm_up()  # For people whom the learner does not know.
            with self.context.database.read() as connection:
                self.context.model.without_ensemble(connection)
        self.context.kernels_ready.set()
        log.info("Ready.")
        self.context.database.scrub()  # The last run may have died between a deletion and its scrub.
        self.stopping.set()
