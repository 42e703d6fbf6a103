"""Small writes on which reading depends, such as a session. They wait in memory while the store cannot be written."""

import logging
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Protocol

from sqlalchemy import Connection

log = logging.getLogger(__name__)

MOST_WAITING = 10_000
RETRY_SECONDS = 1.0


class Deferrable(Protocol):
    def store(self, connection: Connection) -> None:
        """Write this change. Storing it twice must have the same effect as storing it once."""


class DeferredWrites:
    """Stores changes, and keeps retrying those that meet an outage.

    Each change has a key, and replaces a waiting change with the same key.
    """

    def __init__(
        self, write: Callable[[], AbstractContextManager[Connection]], outages: tuple[type[Exception], ...]
    ) -> None:
        self._write = write
        self._outages = outages
        self._waiting: dict[str, Deferrable] = {}
        self._changing = threading.Lock()
        self._closed = threading.Event()
        self._retrying: threading.Thread | None = None

    def put(self, key: str, change: Deferrable) -> Exception | None:
        """Store a change now, or else as soon as possible. Returns the error that makes it wait, if any."""
        with self._changing:
            self._waiting[key] = change
        try:
            self._store([key])
        except Exception as error:
            if not isinstance(error, self._outages) or len(self._waiting) > MOST_WAITING:
                self._forget({key: change})
                raise
            self._start_retrying()
            return error
        return None

    def get(self, key: str) -> Deferrable | None:
        """Returns the change that waits under this key, or None.

        After None, a read that begins later sees any change that had been waiting under the key.
        """
        return self._waiting.get(key)

    def close(self) -> None:
        self._closed.set()
        if self._retrying:
            self._retrying.join(RETRY_SECONDS * 3)  # A database that is silent must not hold up the end.
        if self._waiting:
            log.warning("%d sign-ins, sign-outs and entries of the audit could not be stored.", len(self._waiting))

    def _store(self, keys: list[str]) -> None:
        with self._write() as connection:
            # The changes are picked inside the transaction, so that a replaced change cannot be stored after its
            # successor.
            changes = {key: change for key in keys if (change := self.get(key))}
            for change in changes.values():
                change.store(connection)
        self._forget(changes)

    def _forget(self, changes: dict[str, Deferrable]) -> None:
        with self._changing:
            for key, change in changes.items():
                if self.get(key) is change:
                    del self._waiting[key]

    def _start_retrying(self) -> None:
        with self._changing:
            if self._retrying is None:
                self._retrying = threading.Thread(target=self._retry, name="deferred writes", daemon=True)
                self._retrying.start()

    def _retry(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._closed.wait(RETRY_SECONDS)
            with suppress(*self._outages):
                for key in list(self._waiting):
                    self._store([key])
