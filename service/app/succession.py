"""Brings a process to the stored choice of front end and learner, without a moment in which it names nobody."""

import logging
import time
from typing import Protocol

from facelearn.service.app.opening import context_for
from facelearn.service.context import Context
from facelearn.service.errors import Refusal
from facelearn.service.model.current import CurrentModel
from facelearn.service.store import choices
from facelearn.service.workers.worker import Worker

log = logging.getLogger(__name__)

LOOK_EVERY = 1.0
ASK_EVERY = 0.2
"""The seconds between two checks of whether the coming model is ready."""
GRACE = 30.0
"""For so many seconds, a request that began before the handover can still use the model that it began with."""


class Crew(Protocol):
    """The workers of the process."""

    def prepare(self, coming: Context) -> None: ...

    def take_over(self, context: Context) -> None: ...

    def give_up(self, refusal: Refusal) -> None: ...


class Succession(Worker):
    """Follows the stored choice of front end and learner, and hands the workers a new context when it changes.

    Its current `context` goes on serving until the new one is ready.
    """

    def __init__(self, context: Context, crew: Crew, *, needs_model: bool) -> None:
        super().__init__(context, "succession")
        self._crew = crew
        self._needs_model = needs_model
        self._coming = context
        self._outgoing: dict[CurrentModel, float] = {}
        """The models that have been replaced, each with the time at which its grace ends."""

    def step(self) -> None:
        if self.stopping.wait(LOOK_EVERY if self._coming is self.context else ASK_EVERY):
            return
        with self.context.database.read() as connection:
            choice = choices.get(connection)
            # A model can go on only with the vectors that it has in memory when the samples are taken over.
            for model in (self.context.model, *self._outgoing) if self._needs_model else ():
                model.catch_up(connection)
        self._clear_outgoing()
        if choice != self._coming.choice:
            self._prepare(choice)
        elif self._coming is not self.context and self._is_ready(self._coming):
            self._outgoing[self.context.model] = time.monotonic() + GRACE
            self.context = self._coming
            self._crew.take_over(self.context)
            log.info("Now serving with %s and %s.", choice.front_end, choice.learner)

    def _prepare(self, choice: choices.Choice) -> None:
        log.info("Following the change to %s and %s.", choice.front_end, choice.learner)
        serving = self.context
        try:
            is_back = choice == serving.choice
            self._coming = serving if is_back else context_for(choice, serving.settings, serving.database, serving.bus)
        except Refusal as refusal:
            self._crew.give_up(refusal)
            self.stopping.set()
        if not self.stopping.is_set():
            self._crew.prepare(self._coming)

    def _is_ready(self, coming: Context) -> bool:
        if not coming.kernels_ready.is_set():
            return False
        with coming.database.read() as connection:
            if not self._needs_model:
                return coming.model.is_built(connection)
            coming.model.without_ensemble(connection)  # So that little is left to load at the end.
            return coming.model.catch_up(connection)

    def _clear_outgoing(self) -> None:
        """Empties the replaced models whose grace is over.

        An open stream of events would otherwise keep such a model in memory for as long as it stays open.
        """
        for model, end in list(self._outgoing.items()):
            if time.monotonic() >= end:
                del self._outgoing[model]
                model.clear()
