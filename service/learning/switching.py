"""Changing the front end while the service runs."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import Connection

from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.service.context import Context
from facelearn.service.errors import Conflict, Refusal
from facelearn.service.learning.rebuilding import warn_of_unusable
from facelearn.service.learning.staging import Staging
from facelearn.service.store import choices
from facelearn.service.store.database import OUTAGES, Database, cause_of

log = logging.getLogger(__name__)

STOP_SECONDS = 2

Stage = Literal["loading", "rebuilding", "failed"]


@dataclass(kw_only=True)
class Switch:
    front_end: str
    status: Stage = "loading"
    done: int = 0
    total: int = 0
    error: str | None = None
    is_stored: bool = False
    """Whether the stored choice has changed. From then on, the learn worker can finish the switch alone."""
    cancelled: threading.Event = field(default_factory=threading.Event)


class Switchboard:
    """Carries out a switch to another front end, on a thread of its own.

    The store changes only once the new front end has read the whole gallery in this process. Every process then
    follows.
    """

    def __init__(self, database: Database, load: Callable[[choices.Choice], FrontEnd]) -> None:
        self._database = database
        self._load = load
        self._left: dict[str, choices.Choice] = {}
        """The choices that were switched away from, by their front end.

        With them, going back to a front end brings back its projection or embedder.
        """
        self._switch: Switch | None = None
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    def begin(self, name: str) -> None:
        """Starts a switch. It overtakes one that is rebuilding, so that a user can go back without waiting."""
        with self._lock:
            if (earlier := self._switch) and earlier.status != "failed" and not earlier.is_stored:
                if earlier.front_end == name:
                    return
                if earlier.status == "loading":
                    raise Conflict(f"The front end {earlier.front_end} is still loading. Try again once it has.")
            with self._database.read() as connection:
                stored = choices.get(connection)
            if earlier and not earlier.is_stored:
                earlier.cancelled.set()
                self._switch = None
            if stored.front_end != name:
                self._left[stored.front_end] = stored
                choice = self._left.get(name, choices.Choice(name, None, stored.learner))
                self._switch = Switch(front_end=name)
                self._thread = threading.Thread(target=self._make, args=(self._switch, choice), name="switch")
                self._thread.daemon = True
                self._thread.start()

    def progress(self, context: Context, connection: Connection) -> Switch | None:
        """Returns the latest switch until its front end serves in this context, and None after that.

        Call this before anything else is read.
        """
        if (switch := self._switch) is None or not switch.is_stored:
            return switch
        is_overtaken = choices.get(connection).front_end != switch.front_end
        return None if is_overtaken or context.front_end.name == switch.front_end else switch

    def close(self) -> None:
        if self._switch and self._thread:
            self._switch.cancelled.set()
            self._thread.join(STOP_SECONDS)

    def _make(self, switch: Switch, choice: choices.Choice) -> None:
        try:
            front_end = self._load(choice)
            staging = self._read(switch, front_end)
            if self._choose(switch, choice):
                self._store(switch, staging, front_end)
            return
        except Refusal as refusal:
            error = refusal.detail
        except (*OUTAGES, OSError) as outage:
            error = f"Storage failed: {cause_of(outage)}."
        except Exception as fault:
            log.exception("The switch to %s met an unexpected error.", switch.front_end)
            error = f"A fault in facelearn ({type(fault).__name__}); its log has the details."
        if switch.is_stored:
            log.error("The learn worker will finish the switch to %s. %s", switch.front_end, error)
        else:
            log.error("The switch to %s has failed, and nothing has changed. %s", switch.front_end, error)
            switch.error = error
            switch.status = "failed"

    def _read(self, switch: Switch, front_end: FrontEnd) -> Staging:
        staging = Staging(self._database, front_end)
        has_more = staging.look_for_more()
        log.info("Reading %d samples for %s, which then takes over.", staging.total, front_end.name)
        while True:
            switch.total = staging.total
            switch.done = staging.done
            switch.status = "rebuilding"
            if not has_more or switch.cancelled.is_set():
                return staging
            has_more = staging.read_some()

    def _choose(self, switch: Switch, choice: choices.Choice) -> bool:
        """Stores the choice unless the switch has been cancelled, and returns whether it did."""
        with self._lock:
            if not switch.cancelled.is_set():
                with self._database.write() as connection:
                    choices.put(connection, choice._replace(learner=choices.get(connection).learner))
                switch.is_stored = True
        return switch.is_stored

    def _store(self, switch: Switch, staging: Staging, front_end: FrontEnd) -> None:
        """Stores the new front end's readings of the samples, a few in each transaction.

        After each transaction it pauses for as long as that took, to give other writers their turn.
        """
        has_more, pause = True, 0.0
        while has_more and not switch.cancelled.wait(pause):
            with self._database.write() as connection:
                began = time.monotonic()
                if choices.get(connection).front_end != switch.front_end:
                    return
                has_more = staging.store_some(connection)
            pause = time.monotonic() - began
        with self._database.read() as connection:
            warn_of_unusable(connection, front_end)
