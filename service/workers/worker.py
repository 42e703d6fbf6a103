"""What all workers share: a thread that survives its errors."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable

from facelearn.service.context import Context
from facelearn.service.store.leases import Progress
from facelearn.service.workers.faults import Faults
from facelearn.service.workers.masking import secrets_of

IDLE_SECONDS = 0.5
"""The longest wait for a message. A lost notification costs no more than this."""
RETRY_SECONDS = 1.0


class Worker(ABC):
    def __init__(self, context: Context, name: str) -> None:
        self.context = context
        self.faults = Faults(name, self.secrets)
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self._work, name=name, daemon=True)

    @abstractmethod
    def step(self) -> None:
        """Wait briefly for work, and do it."""

    def progress(self) -> Progress:
        """Returns the worker's lag, and how much it has handled. Another thread calls this."""
        return Progress()

    def problems(self) -> list[str]:
        """Returns a sentence for each problem that the worker has now. Another thread calls this."""
        return self.faults.current()

    def secrets(self) -> Iterable[str]:
        """Returns the secrets that an error of this worker's must not quote."""
        return secrets_of(self.context)

    def finish(self) -> None:  # noqa: B027 (optional)
        """Cleans up. It runs once, after the last step."""

    def _work(self) -> None:
        while not self.stopping.is_set():
            try:
                self.step()
                self.faults.end_outage()
            except Exception as error:
                self.faults.note(error)
                self.stopping.wait(RETRY_SECONDS)
        try:
            self.finish()
        except Exception as error:
            self.faults.note(error)
