"""After a change of front end, gives each stored sample its vector in the new feature space."""

import logging
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager

from sqlalchemy import Connection

from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.service.context import Context
from facelearn.service.store import corrections, readings, samples

log = logging.getLogger(__name__)

BATCH = 25
"""Samples in one transaction. A start that is interrupted goes on from the last whole batch."""
LOG_EVERY = 100

Writing = Callable[[], AbstractContextManager[Connection]]


def describe_again(context: Context, stopping: threading.Event, write: Writing) -> None:
    """Gives the samples, and then the corrections, their vectors in the new feature space.

    The corrections come last, because the outgoing front end's match workers need them until the samples are done.
    """
    _describe_samples(context, stopping, write)
    if not stopping.is_set():
        _describe_corrections(context, write)


def _describe_samples(context: Context, stopping: threading.Event, write: Writing) -> None:
    database, front_end, space = context.database, context.front_end, context.front_end.space.id
    with database.read() as connection:
        serials = samples.undescribed(connection, space)
    for start in range(0, len(serials), BATCH):
        if stopping.is_set():
            return
        with database.read() as connection:
            # A switch stores the readings that it has made, side by side with this.
            unread = readings.unread_among(connection, space, serials[start : start + BATCH])
            crops = samples.crops(connection, [sample.serial for sample in unread])
        if not crops:
            continue
        if start % LOG_EVERY == 0:
            log.info("Rebuilding the gallery for %s: %d of %d samples.", front_end.name, start, len(serials))
        read = {serial: crop.read(front_end) for serial, crop in crops.items()}
        with write() as connection:
            readings.put(connection, space, read)
    if serials:
        with database.read() as connection:
            warn_of_unusable(connection, front_end)
        log.info("Rebuilding the gallery for %s: all %d samples are done.", front_end.name, len(serials))


def warn_of_unusable(connection: Connection, front_end: FrontEnd) -> None:
    if unusable := samples.count_unusable(connection, front_end.space.id):
        log.warning(
            "%s cannot use %d samples. They are kept; `facelearn people` shows whose.", front_end.name, unusable
        )


def _describe_corrections(context: Context, write: Writing) -> None:
    space = context.front_end.space.id
    with context.database.read() as connection:
        unread = corrections.undescribed(connection, space)
    for id, crop in unread:
        if reading := crop.read(context.front_end):
            with write() as connection:
                corrections.set_vectors(connection, id, space, reading.vector)
