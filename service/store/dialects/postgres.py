"""The store in PostgreSQL, for any number of machines."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Table, create_engine, event, func, make_url, select
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import ArgumentError

from facelearn.service.errors import Refusal
from facelearn.service.store.database import BUSY_SECONDS, Database
from facelearn.service.store.dialects import postgres_objects

FORM = "--database-url must look like postgresql://user:password@host:5432/name, percent-encoded."
EVERYTHING, SCOPES = 0x66616365, 0x66616366
"""The keys of the advisory locks that writers take."""
PAUSE_SECONDS = 15
"""A process that freezes in a transaction loses it after this long, so that it cannot hold up the others."""
LIMITS = (
    f"SET LOCAL idle_in_transaction_session_timeout = '{PAUSE_SECONDS}s'; SET LOCAL lock_timeout = '{BUSY_SECONDS}s'"
)
# A server that vanishes without a word is then noticed in seconds, and not after the system's two hours.
NETWORK = {"connect_timeout": "5", "keepalives_idle": "5", "keepalives_interval": "2", "tcp_user_timeout": "15000"}


class Postgres(Database):
    def __init__(self, location: str) -> None:
        try:
            url = make_url(location)
        except (ArgumentError, ValueError):  # Their messages may quote the password.
            raise Refusal(FORM) from None
        if url.get_backend_name() not in ("postgresql", "postgres") or location.count("@") > 1:
            raise Refusal(FORM)
        # The client's encoding is otherwise the database's, and under SQL_ASCII the driver returns bytes for text.
        url = url.set(drivername="postgresql+psycopg", query={**NETWORK, **url.query, "client_encoding": "utf8"})
        try:
            engine = create_engine(url, pool_pre_ping=True, pool_size=5, max_overflow=10, hide_parameters=True)
        except ImportError:
            raise Refusal("PostgreSQL needs the extra `postgres`, or: pip install 'psycopg[binary]'") from None
        event.listen(engine, "connect", _configure)
        super().__init__(engine, "the PostgreSQL database")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
            yield connection

    @contextmanager
    def write(self, *scopes: str) -> Iterator[Connection]:
        locks = f"pg_advisory_xact_lock({EVERYTHING})"
        if scopes:
            keys = sorted({zlib.crc32(scope.encode()) >> 1 for scope in scopes})  # In one order, or two could deadlock.
            own = f"pg_advisory_xact_lock({SCOPES}, key) FROM unnest(ARRAY{keys}) AS key"
            locks = f"pg_advisory_xact_lock_shared({EVERYTHING}); SELECT {own}"
        with self._engine.begin() as connection:
            connection.exec_driver_sql(f"{LIMITS}; SELECT {locks}")
            yield connection

    @staticmethod
    def now(connection: Connection) -> float:
        return float(connection.execute(select(func.extract("epoch", func.clock_timestamp()))).scalar_one())

    @staticmethod
    def continue_serials(connection: Connection, table: Table) -> None:
        if (serial := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, serial.name)
            connection.execute(select(func.setval(sequence, func.max(serial))))

    @staticmethod
    def note_migration(connection: Connection) -> None:
        postgres_objects.list_new_objects(connection)

    @staticmethod
    def drop_store(connection: Connection, tables: set[str]) -> None:
        postgres_objects.drop_objects(connection, tables)

    @staticmethod
    @contextmanager
    def without_triggers(connection: Connection, tables: Iterable[str]) -> Iterator[None]:
        names = [connection.dialect.identifier_preparer.quote(table) for table in tables]
        for name in names:
            connection.exec_driver_sql(f"ALTER TABLE {name} DISABLE TRIGGER USER")  # Foreign keys are still checked.
        yield
        for name in names:
            connection.exec_driver_sql(f"ALTER TABLE {name} ENABLE TRIGGER USER")


def _configure(connection: DBAPIConnection, _: object) -> None:
    # A query that takes a step for each person looks dear to the planner, and compiling it takes longer than it saves.
    connection.cursor().execute("SET jit = off")
    connection.commit()
