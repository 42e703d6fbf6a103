"""What all workers share: a thread that survives its errors."""

import logging
import threading
from abc import ABC, abstractmethod

from facelearn.service.context import Context
from facelearn.service.refusals import Unavailable
from facelearn.service.store.database import OUTAGES, cause_of
from facelearn.service.store.leases import Progress

log = logging.getLogger(__name__)

IDLE_SECONDS = 0.5
"""The longest wait for a message. A lost notification costs no more than this."""
RETRY_SECONDS = 1.0


class Worker(ABC):
    def __init__(self, context: Context, name: str) -> None:
        self.context = context
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self._work, name=name, daemon=True)

    @abstractmethod
    def step(self) -> None:
        """Wait briefly for work, and do it."""

    def progress(self) -> Progress:
        """Another thread calls this."""
        return Progress()

    def finish(self) -> None:  # noqa: B027 (optional)
        """Runs once, after the last step."""

    def _work(self) -> None:
        reported = None
        while not self.stopping.is_set():
            try:
                self.step()
                reported = None
            except Exception as error:
                if cause_of(error) != reported:
                    reported, is_ours = cause_of(error), not isinstance(error, (Unavailable, *OUTAGES))
                    log.error(
                        "The %s worker failed and keeps trying: %s.", self.thread.name, reported, exc_info=is_ours
                    )
                self.stopping.wait(RETRY_SECONDS)
        self.finish()
