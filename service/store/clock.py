"""The time that the service last believed, and mending the times that a wrong clock gave."""

from dataclasses import dataclass

from sqlalchemy import BigInteger, Connection, Table, select, type_coerce, update

from facelearn.service.store import sessions
from facelearn.service.store.rows import typed
from facelearn.service.store.schema import Time, gallery, metadata


@dataclass(frozen=True)
class ClockRow:
    clock_at: float
    doubted_since: float | None
    doubted_until: float | None
    """While the clock is doubted, these two hold what it showed first, and what it showed at `clock_at`."""


_CLOCK = select(gallery.c.clock_at, gallery.c.doubted_since, gallery.c.doubted_until)


def get(connection: Connection) -> ClockRow:
    return typed(ClockRow, connection.execute(_CLOCK).one())


def put(connection: Connection, row: ClockRow) -> None:
    connection.execute(update(gallery).values(vars(row)))


def move_future_times(connection: Connection, start: float, by: float) -> None:
    """Adds `by` seconds to every stored time that is at or after `start`.

    A session stores only its end, which rightly lies far ahead. So a session's end moves only if the session began at
    or after `start`.
    """
    for table in metadata.sorted_tables:
        _move(connection, table, start + (sessions.SECONDS if table.name == "sessions" else 0), None, by)


def move_past_times(connection: Connection, table_name: str, start: float, end: float, by: float) -> None:
    _move(connection, metadata.tables[table_name], start, end, by)


def _move(connection: Connection, table: Table, start: float, end: float | None, by: float) -> None:
    # The end of a pass is what a user gave, and was not read off the clock.
    for column in (column for column in table.c if isinstance(column.type, Time) and column.name != "valid_until"):
        is_wrong = column >= start if end is None else column.between(start, end)
        moved = type_coerce(column, BigInteger) + round(by * 1e6)
        connection.execute(update(table).where(is_wrong).values({column: moved}))
