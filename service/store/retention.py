"""Keeps the history within its limits of age and size, a little at a time. Visits that go on are left alone."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Row, delete, func, insert, select, true

from facelearn.service.settings import Settings
from facelearn.service.store import visits
from facelearn.service.store.database import Database
from facelearn.service.store.schema import (
    HAS_CROPS,
    RETIRED,
    audit,
    barred_tracks,
    cooldowns,
    events,
    growth,
    passages,
    recognitions,
    sessions,
    tracks,
)

DAY = 86_400
EVENT_DAYS = 3
ROW_BYTES = 1000
"""The bytes that a visit is taken to occupy, with its indexes, apart from its crops."""
BATCH, LIGHT_BATCH = 50, 500
"""The most visits that one transaction handles, and the most rows of the kinds that have no crops.

The batches are small so that a camera never waits long for its turn.
"""
TRACK_SECONDS = 600

_VISIT = recognitions.c


def enforce(database: Database, settings: Settings, now: float, seconds: float = math.inf) -> bool:
    """Deletes what is past a limit, for about `seconds` at most. Returns whether all is done."""
    began = time.monotonic()
    for _ in _deletions(database, settings, now):
        if time.monotonic() - began > seconds:
            return False
        time.sleep(0.002)  # Or this thread could take the lock again before one that waits for it has woken.
    return True


def size(connection: Connection) -> int:
    """The bytes that count toward the quota."""
    return int(connection.scalar(select(func.sum(growth.c.visits * ROW_BYTES + growth.c.crop_bytes))) or 0)


def _deletions(database: Database, settings: Settings, now: float) -> Iterator[None]:
    """Deletes everything that is past a limit, and yields after each transaction."""
    oldest = now - settings.history_days * DAY
    # Manual entries go first and manual exits last, so that nobody who has left seems to be inside meanwhile.
    yield from _expire(database, passages.c.id, (passages.c.at < oldest) & passages.c.inside)
    yield from _expire(database, _VISIT.id, (_VISIT.ended == true()) & (_VISIT.last_seen < oldest), BATCH)
    yield from _expire(database, passages.c.id, passages.c.at < oldest)
    for is_named in (False, True):
        before = now - settings.crop_days_for(is_named=is_named) * DAY
        while rows := _oldest_pictured(database, is_named, _VISIT.last_seen < before):
            with database.write() as connection:
                still = select(_VISIT.id).where(_VISIT.id.in_([row.id for row in rows]))
                still = still.where(_VISIT.label.is_not(None) == is_named)
                visits.drop_crops(connection, *connection.scalars(still))
            yield
    yield from _add_up_growth(database)
    yield from _shrink(database, settings.history_mb * 1e6)

    is_over = _VISIT.last_seen < now - settings.visit_gap - TRACK_SECONDS
    is_unneeded = select(_VISIT.id).where(_VISIT.id == tracks.c.recognition_id, is_over).exists()
    is_retired = (tracks.c.space == RETIRED) & (tracks.c.last_seen < now - 2 * TRACK_SECONDS)
    yield from _expire(database, tracks.c.id, is_unneeded | is_retired)
    yield from _expire(database, barred_tracks.c.id, barred_tracks.c.heard_at < now - 2 * TRACK_SECONDS)
    yield from _expire(database, events.c.serial, events.c.created_at < now - EVENT_DAYS * DAY)
    yield from _expire(database, cooldowns.c.until, cooldowns.c.until < now)
    yield from _expire(database, sessions.c.digest, sessions.c.expires_at < now)
    yield from _expire(database, audit.c.id, audit.c.at < now - settings.audit_days * DAY)


def _expire(
    database: Database, key: Column[Any], is_due: ColumnElement[bool], most: int = LIGHT_BATCH
) -> Iterator[None]:
    """Deletes the rows of the key's table that are due. It writes only if there are some."""
    while True:
        with database.read() as connection:
            if not (keys := connection.scalars(select(key).where(is_due).limit(most)).all()):
                return
        with database.write() as connection:
            connection.execute(delete(key.table).where(key.in_(keys)))
        yield


def _add_up_growth(database: Database) -> Iterator[None]:
    """Replaces the notes of growth by their sum."""
    while True:
        with database.read() as connection:
            if len(serials := connection.scalars(select(growth.c.serial).limit(LIGHT_BATCH)).all()) < BATCH:
                return
        with database.write("growth") as connection:
            taking = delete(growth).where(growth.c.serial.in_(serials)).returning(growth.c.visits, growth.c.crop_bytes)
            notes = connection.execute(taking).all()
            total = {"visits": sum(note.visits for note in notes), "crop_bytes": sum(note.crop_bytes for note in notes)}
            connection.execute(insert(growth), total)
        yield


def _shrink(database: Database, quota: float) -> Iterator[None]:
    """Shrinks the history to its quota, oldest first, and yields after each transaction.

    The crops go first. A visit goes only once no crop is left, since attendance needs the visit but no picture.
    """
    with database.read() as connection:
        excess = size(connection) - quota
    while excess > 0 and (rows := [*_oldest_pictured(database, False), *_oldest_pictured(database, True)]):
        ids = []
        for row in sorted(rows, key=lambda row: row.last_seen)[:BATCH]:
            if excess > 0:
                ids.append(row.id)
                excess -= row.crop_bytes
        with database.write() as connection:
            visits.drop_crops(connection, *ids)
        yield
    while excess > 0:
        oldest = (
            select(_VISIT.id)
            .where(_VISIT.ended == true())
            .order_by(_VISIT.last_seen)
            .limit(min(BATCH, math.ceil(excess / ROW_BYTES)))
        )
        with database.write() as connection:
            ends = connection.scalars(
                delete(recognitions).where(_VISIT.id.in_(oldest)).returning(_VISIT.last_seen)
            ).all()
            if not ends:
                return
            connection.execute(delete(passages).where(passages.c.at <= max(ends)))  # Or an entry outlives its exit.
        excess -= len(ends) * ROW_BYTES
        yield


def _oldest_pictured(
    database: Database, is_named: bool, *conditions: ColumnElement[bool]
) -> Sequence[Row[str, float, int]]:
    """Returns a batch of the oldest visits that have ended and have crops, among the named visits or the others."""
    query = select(_VISIT.id, _VISIT.last_seen, _VISIT.crop_bytes).where(HAS_CROPS[is_named], *conditions)
    with database.read() as connection:
        # As an expression, `ended` cannot lead the database to an index that holds the visits without crops too.
        return connection.execute(
            query.where(func.coalesce(_VISIT.ended, True)).order_by(_VISIT.last_seen).limit(BATCH)
        ).all()
