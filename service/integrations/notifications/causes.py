"""Finds out why Apprise has failed.

Apprise tells that only to its log. The lines hold tokens, so none of them is passed on.
"""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from facelearn.service.integrations.failures import in_words

STATUS = re.compile(r"error=(\d{3})\d*\.?$")
"""Matches the HTTP status with which Apprise's plug-ins end a line about a refusal. ntfy adds two digits of its own."""


@dataclass
class Overheard:
    status: int | None = None
    """The HTTP status of the last request that was refused."""
    cause: str | None = None
    """The cause, in words, of the last error that Apprise has caught."""


_current = ContextVar[Overheard | None]("overheard", default=None)


@contextmanager
def overheard() -> Iterator[Overheard]:
    """Notes what goes wrong in Apprise on this thread."""
    log = logging.getLogger("apprise")
    log.addFilter(_note)
    log.setLevel(logging.DEBUG)  # A mail server's refusal is logged at no other level.
    logging.getLogger("urllib3").setLevel(logging.CRITICAL)  # Its lines quote the URL, and some are warnings.
    token = _current.set(heard := Overheard())
    try:
        yield heard
    finally:
        _current.reset(token)


def _note(record: logging.LogRecord) -> bool:
    if heard := _current.get():
        if isinstance(error := sys.exception(), OSError):  # Those of requests and of smtplib are, too.
            heard.cause = in_words(error)
        if record.levelno >= logging.WARNING and (found := STATUS.search(record.getMessage())):
            heard.status = int(found[1])
    return False
