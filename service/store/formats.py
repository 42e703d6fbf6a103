"""A store in a format other than the newest, for the commands that must leave it so."""

from copy import copy
from typing import Any

from sqlalchemy import Column, Connection, NullPool, create_engine, inspect

from facelearn.service.store.database import Database, known_formats, migrate
from facelearn.service.store.schema import metadata


def tables_of(format: str | None) -> set[str]:
    """Returns the names of a format's tables. For an unknown format, it returns those of the newest known one."""
    if format is None or format not in sorted(known_formats())[:-1]:
        return {*metadata.tables, "alembic_version"}
    with create_engine("sqlite://", poolclass=NullPool).begin() as connection:
        migrate(connection, format)
        return set(inspect(connection).get_table_names())


def has_column(connection: Connection, column: Column[Any]) -> bool:
    """Whether this store's format has the column. The column's table must exist."""
    return any(each["name"] == column.name for each in inspect(connection).get_columns(column.table.name))


def in_newest_format(database: Database) -> Database:
    """Returns the store as it looks in the newest format, for a caller that only reads.

    If the store's format is an older one, each read is a `Database.rehearsal`.
    """
    if database.known_format() == max(known_formats()):
        return database
    view = copy(database)
    view.read = database.rehearsal  # type: ignore[method-assign]
    return view
