"""Transactions and upgrades, whichever database holds the store."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import Connection, Engine, Table, exc, inspect

from facelearn.pipeline.causes import cause_in_words
from facelearn.service.errors import Refusal
from facelearn.service.store.deferring import DeferredWrites

MIGRATIONS = Path(__file__).with_name("migrations")
"""A migration's file name begins with its revision, which is four digits."""
BUSY_SECONDS = 30
OUTAGES = (exc.OperationalError, exc.InternalError, exc.InterfaceError, exc.TimeoutError)
"""The errors which mean that the database is down, full or too busy. The same work may succeed later."""
NEWER = "The database was written by a newer facelearn; upgrade this one."


class Database(ABC):
    def __init__(self, engine: Engine, title: str) -> None:
        self._engine = engine
        self.title = title
        self.deferred = DeferredWrites(self.write, OUTAGES)

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """Opens a transaction for reading. It sees one consistent state of the store, and holds up no writer."""

    @abstractmethod
    def write(self, *scopes: str) -> AbstractContextManager[Connection]:
        """Opens a transaction for writing, whose changes are durable once the block has ended.

        Without `scopes`, it is the only writer until then. A caller that gives `scopes`, such as cameras' ids, promises
        to change only the rows that belong to them. Transactions with other scopes may then write at the same time.
        """

    @staticmethod
    @abstractmethod
    def now(connection: Connection) -> float:
        """Returns the current time, by a clock that all processes share."""

    @staticmethod  # noqa: B027 (optional)
    def continue_serials(connection: Connection, table: Table) -> None:
        """Make a table's automatic numbers go on from its highest, after rows were inserted with their own numbers."""

    @staticmethod  # noqa: B027 (optional)
    def note_migration(connection: Connection) -> None:
        """After a migration in this transaction, remember what it has made, for `drop_store`."""

    @staticmethod
    @abstractmethod
    def drop_store(connection: Connection, tables: set[str]) -> None:
        """Drop these tables, and all that a later release has added to the store."""

    @staticmethod
    @abstractmethod
    def without_triggers(connection: Connection, tables: Iterable[str]) -> AbstractContextManager[None]:
        """No trigger on these tables fires within the block. After an error, the transaction must be rolled back."""

    def readable(self, scratch: Path) -> AbstractContextManager["Database"]:
        """Gives a store that can be read: this one, or a copy in `scratch` if even reading this one needs a write."""
        return nullcontext(self)

    def scrub(self) -> None:  # noqa: B027 (optional)
        """Make deleted rows leave the files, where the database allows it."""

    def known_format(self) -> str | None:
        """The store's format, or None if there is no store yet. One that this release does not know is refused."""
        with self.refusing("open"), self.read() as connection:
            format = stored_format(connection)
        if format not in (None, *known_formats()):
            raise Refusal(NEWER)
        return format

    def upgrade(self) -> None:
        if self.known_format() != max(known_formats()):
            with self.refusing("open"), self.write() as connection:
                migrate(connection, "head")
                self.note_migration(connection)

    @contextmanager
    def rehearsal(self) -> Iterator[Connection]:
        """Gives a connection that shows an older store in the newest format, without changing the store for good.

        The store is migrated in a transaction that is rolled back when the block ends. Writers wait until then.
        """
        with self.write() as connection:
            migrate(connection, "head")
            yield connection
            with suppress(*OUTAGES):  # PostgreSQL ends a transaction that was idle for long, which is as good.
                connection.rollback()

    @contextmanager
    def refusing(self, verb: str) -> Iterator[None]:
        """Turn the database's errors into a refusal that says what could not be done with which store."""
        try:
            yield
        except exc.DBAPIError as error:
            raise Refusal(f"Cannot {verb} {self.title}: {cause_of(error)}.") from None

    def close(self) -> None:
        self.deferred.close()
        self._engine.dispose()


def cause_of(error: Exception) -> str:
    """Returns the first line of the driver's own error message, without the SQL statement."""
    return cause_in_words(getattr(error, "orig", None) or error)


def known_formats() -> list[str]:
    return [file.name[:4] for file in MIGRATIONS.glob("versions/*.py")]


def stored_format(connection: Connection) -> str | None:
    is_new = not inspect(connection).has_table("alembic_version")
    return None if is_new else connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def migrate(connection: Connection, to: str) -> None:
    # Most starts have nothing to migrate, and are spared Alembic's time and memory.
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(config, to)
    except CommandError as error:
        raise Refusal(f"{NEWER} {error}") from None
