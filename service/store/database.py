"""Connections, transactions and upgrades."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event, inspect
from sqlalchemy.exc import DatabaseError

from facelearn.service.refusals import Refusal

log = logging.getLogger(__name__)

MIGRATIONS = Path(__file__).with_name("migrations")
"""A migration's file name begins with its revision, which is four digits."""
BUSY_SECONDS = 30
PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
    "journal_size_limit = 16000000",
)


class Database:
    def __init__(self, file: Path) -> None:
        self._engine = create_engine(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,  # An error would otherwise quote a camera's password.
        )
        event.listen(self._engine, "connect", _configure)
        # SQLite makes a waiting writer poll, so threads queue here and the busy timeout is for other processes.
        self._writer = threading.Lock()

    def upgrade(self) -> None:
        try:
            with self.write() as connection:
                if _stored_version(connection) != max(file.name[:4] for file in MIGRATIONS.glob("versions/*.py")):
                    _migrate(connection)
        except DatabaseError as error:
            raise Refusal(f"Cannot open {self._engine.url.database}: {error.orig}.") from None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which holds up no writer."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """The only writer until the block ends; durable once it has."""
        with self._writer, self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def scrub(self) -> None:
        """Empty the write-ahead log, which still holds copies of deleted rows."""
        deadline = time.monotonic() + BUSY_SECONDS
        with closing(sqlite3.connect(str(self._engine.url.database), timeout=0.1)) as connection:
            # It needs a moment without readers, and writers get their turn between attempts.
            while time.monotonic() < deadline:
                with self._writer:
                    if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                        return
                time.sleep(0.1)
        log.warning("A long read keeps deleted rows in the database's log until later writes replace them.")

    def close(self) -> None:
        self._engine.dispose()


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _stored_version(connection: Connection) -> str | None:
    is_new = not inspect(connection).has_table("alembic_version")
    return None if is_new else connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _migrate(connection: Connection) -> None:
    # Most starts have nothing to migrate, and are spared Alembic's time and memory.
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise Refusal(f"The database was written by a newer facelearn; upgrade this one. {error}") from None
