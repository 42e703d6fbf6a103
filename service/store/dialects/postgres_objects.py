"""Which objects in a PostgreSQL database are the store's. The database may also hold other programs'.

Each migration adds what it has made to a list, which is the comment on `alembic_version`. An earlier release can then
remove a later one's tables and functions without knowing them, so the list's form must stay as it is.
"""

import json
from collections.abc import Iterable

from sqlalchemy import Connection, MetaData, Table, inspect, text
from sqlalchemy.exc import InternalError
from sqlalchemy.schema import SetTableComment

from facelearn.service.errors import Refusal
from facelearn.service.store.database import known_formats, stored_format

LISTED = "facelearn: "
KINDS = ("VIEW", "TABLE", "FUNCTION")
"""The kinds of object, in the order in which they can be dropped."""
OBJECTS = text("""
    SELECT kind, name, xmin::text = mod(txid_current(), 4294967296)::text AS is_new FROM (
        SELECT CASE relkind WHEN 'v' THEN 'VIEW' ELSE 'TABLE' END AS kind, oid::regclass::text AS name,
            relnamespace AS home, xmin
        FROM pg_class WHERE relkind IN ('r', 'p', 'v')
        UNION ALL SELECT 'FUNCTION', oid::regprocedure::text, pronamespace, xmin FROM pg_proc
    ) AS objects JOIN (SELECT oid FROM pg_namespace WHERE nspname = current_schema()) AS own ON home = own.oid
""")
REFERENCES = text("SELECT conrelid::regclass::text, confrelid::regclass::text FROM pg_constraint WHERE contype = 'f'")


def list_new_objects(connection: Connection) -> None:
    """Add the objects that this transaction has made or altered to the list of the store's objects."""
    _, listed = _listed(connection)
    names = sorted(row.name for row in connection.execute(OBJECTS) if row.is_new or row.name in listed)
    comment = LISTED + json.dumps({"format": stored_format(connection), "objects": names})
    connection.execute(SetTableComment(Table("alembic_version", MetaData(), comment=comment)))


def drop_objects(connection: Connection, tables: Iterable[str]) -> None:
    """Drop these tables and the listed objects.

    If any other object depends on them, it stays, and a refusal names it.
    """
    format = stored_format(connection)
    listed_at, listed = _listed(connection)
    if not listed and not inspect(connection).has_table("gallery"):
        raise Refusal("The table alembic_version in this database is another program's. Use another database.")
    names = listed.union(tables)
    if format not in known_formats() and format != listed_at:  # A dump without comments loses the list.
        references = connection.execute(REFERENCES).all()
        while referring := {child for child, parent in references if parent in names} - names:
            names |= referring
    objects = [row for row in connection.execute(OBJECTS) if row.name in names]
    try:
        for kind in KINDS:
            if of_kind := [row.name for row in objects if row.kind == kind]:
                connection.exec_driver_sql(f"DROP {kind} {', '.join(of_kind)}")
    except InternalError as error:
        if (diagnosis := getattr(error.orig, "diag", None)) is None or diagnosis.sqlstate != "2BP01":
            raise
        dependents = "; ".join(diagnosis.message_detail.splitlines())
        raise Refusal(f"Something else in this database depends on the store: {dependents}. Drop that first.") from None


def _listed(connection: Connection) -> tuple[str | None, set[str]]:
    """The format at which the list was last written, and its names."""
    comment = inspect(connection).get_table_comment("alembic_version")["text"] or ""
    if not comment.startswith(LISTED):
        return None, set()
    document = json.loads(comment.removeprefix(LISTED))
    return document["format"], set(document["objects"])
