"""The store in one file, for the processes of one machine."""

import logging
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from sqlalchemy import URL, Connection, create_engine, event, inspect
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import OperationalError

from facelearn.service.errors import Refusal
from facelearn.service.store.database import BUSY_SECONDS, Database, known_formats, stored_format

log = logging.getLogger(__name__)

PRAGMAS = ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON", "journal_size_limit = 16000000")
DISK_FAULTS = (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL)


class Sqlite(Database):
    def __init__(self, file: Path) -> None:
        if not file.exists():
            # SQLite would make the file readable by everyone, and gives its journal the same mode.
            file.touch(mode=0o600)
        engine = create_engine(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,  # An error would otherwise quote a camera's password.
        )
        event.listen(engine, "connect", _configure)
        event.listen(engine, "handle_error", self._name_the_cause)
        super().__init__(engine, str(file))
        self._file = file
        # SQLite makes a waiting writer poll, so threads queue here and the busy timeout is for other processes.
        self._writer = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self, *scopes: str) -> Iterator[Connection]:
        with self._writer, self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @staticmethod
    def now(connection: Connection) -> float:
        return time.time()

    @staticmethod
    def drop_store(connection: Connection, tables: set[str]) -> None:
        quote = connection.dialect.identifier_preparer.quote
        if stored_format(connection) not in known_formats():  # No other program shares this file.
            inspector = inspect(connection)
            tables = set(inspector.get_table_names())
            for view in inspector.get_view_names():
                connection.exec_driver_sql(f"DROP VIEW {quote(view)}")
        # Dropping a table first deletes its rows. That would fire triggers and break foreign keys on the way.
        _drop_triggers(connection, tables)
        connection.exec_driver_sql("PRAGMA defer_foreign_keys = ON")
        for table, _ in reversed(inspect(connection).get_sorted_table_and_fkc_names()):
            if table in tables:
                connection.exec_driver_sql(f"DROP TABLE {quote(table)}")
        connection.exec_driver_sql("PRAGMA defer_foreign_keys = OFF")

    @staticmethod
    @contextmanager
    def without_triggers(connection: Connection, tables: Iterable[str]) -> Iterator[None]:
        definitions = _drop_triggers(connection, set(tables))
        yield
        for definition in definitions:
            connection.exec_driver_sql(definition)

    @contextmanager
    def readable(self, scratch: Path) -> Iterator[Database]:
        """Gives this store if it can be read, or else a copy in the folder `scratch`.

        Reading can fail on a disk that takes no writes: unless another process has the store open, SQLite must make its
        `-shm` file before it can read.
        """
        if self._can_be_read():
            yield self
            return
        copy = scratch / self._file.name
        before = self._files()
        try:
            for file in before:
                shutil.copyfile(file, scratch / file.name)
        except OSError as error:
            raise Refusal(
                f"Cannot copy {self._file} to {scratch.parent}, to read it there: {error.strerror}."
            ) from None
        if self._files() != before:
            raise Refusal(f"{self._file} changed while it was being copied. Try again.")
        with closing(Sqlite(copy)) as database:
            yield database

    def scrub(self) -> None:
        """Empty the write-ahead log, which still holds copies of deleted rows."""
        deadline = time.monotonic() + BUSY_SECONDS
        with closing(sqlite3.connect(self._file, timeout=0.1)) as connection:
            # It needs a moment without readers, and writers get their turn between attempts.
            while time.monotonic() < deadline:
                with self._writer:
                    if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                        return
                time.sleep(0.1)
        log.warning("A long read keeps deleted rows in the database's log until later writes replace them.")

    def _can_be_read(self) -> bool:
        try:
            with self.read() as connection:
                stored_format(connection)
        except OperationalError as error:
            if _is_disk_fault(error.orig):
                return False
            raise
        return True

    def _files(self) -> dict[Path, tuple[int, int]]:
        """The files that hold rows, with their sizes and times. After a crash, the latest rows are in the log."""
        files = (self._file, Path(f"{self._file}-wal"))
        return {file: (file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()}

    def _name_the_cause(self, failure: ExceptionContext) -> None:
        """Add the system's reason to an error, since SQLite often says only "disk I/O error"."""
        error = failure.original_exception
        if _is_disk_fault(error):
            try:
                with TemporaryFile(dir=self._file.parent, buffering=0) as probe:
                    probe.write(b"?")
            except OSError as cause:
                error.args = (f"{error} ({cause.strerror})",)


def _is_disk_fault(error: BaseException | None) -> bool:
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return primary_code in DISK_FAULTS


def _drop_triggers(connection: Connection, tables: set[str]) -> list[str]:
    """Drop the triggers on these tables, and return the statements that make them again."""
    query = "SELECT name, tbl_name, sql FROM sqlite_master WHERE type = 'trigger' ORDER BY rowid"
    triggers = [trigger for trigger in connection.exec_driver_sql(query) if trigger.tbl_name in tables]
    for trigger in triggers:
        connection.exec_driver_sql(f"DROP TRIGGER {connection.dialect.identifier_preparer.quote(trigger.name)}")
    return [trigger.sql for trigger in triggers]


def _configure(connection: sqlite3.Connection, _: object) -> None:
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # Of processes that switch a new file at once, SQLite refuses all but one, whatever the timeout.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
