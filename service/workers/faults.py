"""What has gone wrong in one thread. Each fault is logged once, and shown in /v1/status while it lasts."""

import logging
import time
from collections.abc import Callable, Iterable
from traceback import format_exception, format_exception_only, walk_tb

from facelearn.service.errors import Unavailable
from facelearn.service.store.database import OUTAGES, cause_of
from facelearn.service.workers.masking import masked

log = logging.getLogger(__name__)

SHOWN_SECONDS = 60.0
"""How long an unexpected error is shown after it last occurred.

A good step does not prove that such an error is over, because it may come only with some frames or messages.
"""
LONGEST_CAUSE = 300


class Faults:
    def __init__(self, name: str, secrets: Callable[[], Iterable[str]]) -> None:
        self._name, self._secrets = name, secrets
        self._outage: str | None = None
        self._unexpected: dict[object, tuple[str, float]] = {}
        """The latest sentence and time of each unexpected error.

        The key is the error's type and place, because its message may differ each time.
        """

    def note(self, error: Exception) -> str:
        """Records an error, logs it unless it is a repeat, and returns its cause without secrets."""
        if isinstance(error, (Unavailable, *OUTAGES)):
            before, self._outage = self._outage, f"The {self._name} worker failed and keeps trying: {cause_of(error)}."
            if self._outage != before:
                log.error("%s", self._outage)
            return cause_of(error)
        secrets, now = list(self._secrets()), time.monotonic()
        cause = masked("".join(format_exception_only(error)), secrets).partition("\n")[0][:LONGEST_CAUSE].rstrip(".")
        cause = cause.encode(errors="backslashreplace").decode()
        sentence = f"The {self._name} worker met an unexpected error: {cause}."
        # A set, since the traceback of an error that is kept and raised again repeats its frames.
        kind = type(error), frozenset((frame.f_code, line) for frame, line in walk_tb(error.__traceback__))
        if kind not in self._unexpected:
            _log_traceback(sentence, error, secrets)
        elif now - self._unexpected[kind][1] >= SHOWN_SECONDS:
            log.error("%s Its traceback is earlier in this log.", sentence)
        self._unexpected[kind] = sentence, now
        return cause

    def end_outage(self) -> None:
        self._outage = None

    def current(self) -> list[str]:
        """Returns a sentence for each fault that still lasts. Another thread calls this."""
        recent = [text for text, at in self._unexpected.copy().values() if time.monotonic() - at < SHOWN_SECONDS]
        return list(filter(None, [self._outage, *recent]))


def _log_traceback(sentence: str, error: Exception, secrets: list[str]) -> None:
    """Logs an error's traceback with the secrets masked.

    The log record holds only text, so that no handler can format the error itself.
    """
    record = log.makeRecord(log.name, logging.ERROR, __file__, 0, sentence, (), None)
    # A frame quotes only source code, in which a mask would give away a password that is a common word.
    parts = (part if part.startswith('  File "') else masked(part, secrets) for part in format_exception(error))
    record.exc_text = "".join(parts).rstrip().encode(errors="backslashreplace").decode()
    log.handle(record)
