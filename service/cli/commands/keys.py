"""`facelearn keys`. It works on the store itself, so it needs neither a running service nor a key."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from facelearn.pipeline.engine.defaults import LONGEST_NAME
from facelearn.service.cli.output import AsJson, complain, local_time, print_json, print_table, say
from facelearn.service.cli.store import DatabaseUrl, DataDir, opened
from facelearn.service.names import clean_name

if TYPE_CHECKING:
    from facelearn.service.store.database import Database

app = typer.Typer(help="List, make and revoke named keys, beside the service's main key.")


@app.callback(invoke_without_command=True)
def _keys(
    context: typer.Context, data_dir: DataDir = None, database_url: DatabaseUrl = None, as_json: AsJson = False
) -> None:
    if context.invoked_subcommand is None:
        list_keys(context, data_dir, database_url, as_json)


@app.command("list")
def list_keys(
    context: typer.Context, data_dir: DataDir = None, database_url: DatabaseUrl = None, as_json: AsJson = False
) -> None:
    """Their names and roles. A key itself is shown only when it is made."""
    from facelearn.service.store import keys

    with _store(context, data_dir, database_url) as database, database.read() as connection:
        items = [
            {"name": key.name, "role": key.role, "created_at": datetime.fromtimestamp(key.created_at, UTC).isoformat()}
            for key in keys.every(connection)
        ]
    if as_json:
        return print_json({"items": items})
    rows = ([key["name"], key["role"], local_time(key["created_at"])] for key in items)
    return print_table(["Name", "Role", "Made"], rows, empty="There is no named key. Make one with `keys add`.")


@app.command()
def add(
    context: typer.Context,
    name: str,
    role: Annotated[
        Literal["admin", "viewer", "receptionist"],
        typer.Option(help="A viewer reads and recognizes; a receptionist sees no samples and exports no person."),
    ] = "viewer",
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it this once."""
    from facelearn.service.store import keys

    name = clean_name(name, LONGEST_NAME)
    with _store(context, data_dir, database_url) as database, database.write() as connection:
        key = keys.add(connection, name, role)
    if as_json:
        return print_json({"name": name, "role": role, "key": key})
    complain(f"This {role}'s key cannot be shown again:")
    return say(key)


@app.command()
def revoke(context: typer.Context, name: str, data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """It stops working at once, and whoever signed in with it is signed out."""
    from facelearn.service.store import keys

    with _store(context, data_dir, database_url) as database, database.write() as connection:
        keys.revoke(connection, name)
    say(f"Revoked {name}.")


@contextmanager
def _store(context: typer.Context, data_dir: DataDir, database_url: DatabaseUrl) -> Iterator["Database"]:
    """The store in its own format, or a new one, since keys may be made before the first start."""
    outer = context.parent.params if context.parent else {}
    with opened(data_dir or outer.get("data_dir"), database_url or outer.get("database_url")) as database:
        if database.known_format() is None:
            database.upgrade()
        yield database
