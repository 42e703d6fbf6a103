"""The whole store as one ZIP file that either database can be restored from.

`backup.json` names the store's format and counts each table's rows. `TABLE.jsonl` has a row on each line, with bytes in
base64. Writing and restoring both use the tables of the backed-up store's own format. Neither upgrades that format, so
an older release can take over.
"""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from sqlalchemy import Connection, LargeBinary, MetaData, Table, insert, inspect, literal, select
from sqlalchemy.exc import DataError, IntegrityError

from facelearn.service.errors import Refusal
from facelearn.service.store import leases
from facelearn.service.store.database import NEWER, known_formats, migrate, stored_format
from facelearn.service.store.dialects.table import dialect_of
from facelearn.service.store.formats import tables_of
from facelearn.service.store.schema import metadata, workers

MANIFEST = "backup.json"
LEFT_OUT = ("alembic_version", "workers", "sessions", "checkpoints")
BATCH_BYTES = 4_000_000
DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, KeyError, TypeError, ValueError, AttributeError, RuntimeError)


def write_backup(connection: Connection, file: IO[bytes]) -> dict[str, int]:
    """Writes the store to `file` as a backup, and returns the number of rows in each table."""
    format = stored_format(connection)
    if format not in known_formats():  # Its further tables would be left out.
        raise Refusal(NEWER)
    counts = {}
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for table in _tables(connection, format):
            query = select(*(column for column in table.c if column.computed is None)).execution_options(yield_per=200)
            counts[table.name] = 0
            with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as lines:
                for row in connection.execute(query).mappings():
                    lines.write(json.dumps(dict(row), default=lambda value: b64encode(value).decode()).encode() + b"\n")
                    counts[table.name] += 1
        archive.writestr(MANIFEST, json.dumps({"format": format, "rows": counts}))
    return counts


def check_backup(path: Path) -> dict[str, Any]:
    """Reads a whole backup to check that it is intact and of a known format, and returns its manifest."""
    with _opened(path) as archive:
        manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
        for name, count in manifest["rows"].items():
            with archive.open(f"{name}.jsonl") as lines:
                if sum(1 for _ in lines) != count:
                    raise ValueError(f"{name} does not have its {count} rows")
        if manifest["format"] not in known_formats():
            raise Refusal(f"{path} was written by a newer facelearn; upgrade this one.")
    return manifest


def is_in_service(connection: Connection) -> bool:
    """Whether a process has a lease on the store. This works for a store of any format."""
    inspector = inspect(connection)
    if stored_format(connection) is None or not inspector.has_table(workers.name):
        return False
    if workers.c.heard_at.name not in {column["name"] for column in inspector.get_columns(workers.name)}:
        return False
    return leases.is_anybody_living(connection)


def is_unused(connection: Connection) -> bool:
    """Whether the store holds no data of a user's. A store whose format is not known never counts as unused."""
    if (format := stored_format(connection)) not in known_formats():
        return format is None
    tables = (
        metadata.tables[name] for name in ("people", "cameras", "recognitions", "keys", "webhooks", "corrections")
    )
    return not any(connection.scalar(select(literal(1)).select_from(table).limit(1)) for table in tables)


def restore_backup(connection: Connection, path: Path, format: str) -> None:
    """Replace a store of any format by the backup, in the backup's format. A failure leaves the store as it was."""
    dialect = dialect_of(connection)
    if (old := stored_format(connection)) is not None:
        dialect.drop_store(connection, tables_of(old))
    migrate(connection, format)
    dialect.note_migration(connection)
    tables = _tables(connection, format)
    # The backup already holds all that triggers have derived from its rows.
    with dialect.without_triggers(connection, [table.name for table in tables]), _opened(path) as archive:
        for table in tables:
            connection.execute(table.delete())
            with archive.open(f"{table.name}.jsonl") as lines:
                while batch := lines.readlines(BATCH_BYTES):
                    connection.execute(insert(table), [_row(table, line) for line in batch])
            dialect.continue_serials(connection, table)


def _tables(connection: Connection, format: str | None) -> list[Table]:
    """The tables that a backup holds, as the database has them, each after those that it refers to."""
    names = tables_of(format)
    stored = MetaData()
    stored.reflect(connection, only=lambda name, _: name in names)
    return [table for table in stored.sorted_tables if table.name not in LEFT_OUT]


def _row(table: Table, line: bytes) -> dict[str, Any]:
    return {
        name: b64decode(value) if value is not None and isinstance(table.c[name].type, LargeBinary) else value
        for name, value in json.loads(line).items()
    }


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                yield archive
        except (*DAMAGE, DataError, IntegrityError) as error:
            cause = getattr(error, "orig", error)
            raise Refusal(
                f"{path} is damaged, or is not a backup of facelearn's: {cause}. Nothing was changed."
            ) from None
