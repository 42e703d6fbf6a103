"""What all workers share: a thread that survives its errors."""

import logging
import threading
from abc import ABC, abstractmethod

from facelearn.service.context import Context

log = logging.getLogger(__name__)

IDLE_SECONDS = 0.5
"""The longest wait for a message. A lost notification costs no more than this."""
RETRY_SECONDS = 2.0


class Worker(ABC):
    def __init__(self, context: Context, name: str) -> None:
        self.context = context
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self._work, name=name, daemon=True)

    @abstractmethod
    def step(self) -> None:
        """Wait briefly for work, and do it."""

    def finish(self) -> None:  # noqa: B027 (optional)
        """Runs once, after the last step."""

    def _work(self) -> None:
        reported = None
        while not self.stopping.is_set():
            try:
                self.step()
                reported = None
            except Exception as error:
                if repr(error) != reported:
                    log.exception("The %s worker failed and keeps trying.", self.thread.name)
                reported = repr(error)
                self.stopping.wait(RETRY_SECONDS)
        self.finish()
