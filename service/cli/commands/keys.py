"""`facelearn keys`. It works on the store itself, so it needs neither a running service nor a key."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from facelearn.pipeline.engine.defaults import LONGEST_NAME
from facelearn.pipeline.names import name_key
from facelearn.service.cli.output import AsJson, Json, complain, local_time, print_json, print_table, say
from facelearn.service.cli.store import DatabaseUrl, DataDir, opened
from facelearn.service.errors import Refusal
from facelearn.service.names import clean_name

if TYPE_CHECKING:
    from sqlalchemy import Connection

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
    """List the keys' names, roles and cameras. A key itself is shown only when it is made."""
    from facelearn.service.store import cameras, keys
    from facelearn.service.store.scopes import EVERY_CAMERA

    with _store(context, data_dir, database_url) as database, database.read() as connection:
        every = keys.every(connection)
        # A store in an older format has no such key, and its cameras cannot be read.
        names = cameras.names(connection, EVERY_CAMERA) if any(key.camera_ids for key in every) else {}
    items: list[Json] = [
        {
            "name": key.name,
            "role": key.role,
            "camera_ids": key.camera_ids,
            "created_at": datetime.fromtimestamp(key.created_at, UTC).isoformat(),
        }
        for key in every
    ]
    if as_json:
        return print_json({"items": items})

    def shown(ids: list[str] | None) -> str:
        return "(all)" if ids is None else ", ".join(names.get(id, "(removed)") for id in ids)

    rows = ([key["name"], key["role"], shown(key["camera_ids"]), local_time(key["created_at"])] for key in items)
    return print_table(
        ["Name", "Role", "Cameras", "Made"], rows, empty="There is no named key. Make one with `keys add`."
    )


@app.command()
def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="What to call the key.")],
    role: Annotated[
        Literal["admin", "viewer", "receptionist", "device"],
        typer.Option(
            help="What the key may do. An admin may do everything. A viewer reads and recognizes. A receptionist "
            "does so too, but sees no samples and exports no person. A device only posts photos."
        ),
    ] = "viewer",
    camera: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME_OR_ID", help="Limit the key to this camera. Repeat it for several."),
    ] = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it this once."""
    from facelearn.service.store import keys

    name = clean_name(name, LONGEST_NAME)
    with _store(context, data_dir, database_url) as database, database.write() as connection:
        camera_ids = _camera_ids(connection, camera) if camera else None
        key = keys.add(connection, name, role, camera_ids)
    if as_json:
        return print_json({"name": name, "role": role, "camera_ids": camera_ids, "key": key})
    complain(f"This {role}'s key cannot be shown again:")
    return say(key)


@app.command()
def revoke(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The key's name.")],
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Revoke a key. It stops working at once, and whoever signed in with it is signed out."""
    from facelearn.service.store import keys

    with _store(context, data_dir, database_url) as database, database.write() as connection:
        keys.revoke(connection, name)
    say(f"Revoked {name}.")


def _camera_ids(connection: "Connection", given: list[str]) -> list[str]:
    from facelearn.service.store import cameras, keys
    from facelearn.service.store.scopes import EVERY_CAMERA

    keys.require_scopes(connection)
    every, ids = cameras.every(connection, EVERY_CAMERA), []
    for text in given:
        found = [camera.id for camera in every if camera.id == text or name_key(camera.name) == name_key(text)]
        if not found:
            raise Refusal(f"There is no camera with the name or id {text!r}. `facelearn cameras` lists them.")
        if len(found) > 1:
            raise Refusal(f"{len(found)} cameras are called {text!r}. Give one's id: {', '.join(found)}.")
        ids += found
    return list(dict.fromkeys(ids))


@contextmanager
def _store(context: typer.Context, data_dir: DataDir, database_url: DatabaseUrl) -> Iterator["Database"]:
    """Open the store without migrating it. Make a store if there is none, since keys may precede the first start."""
    outer = context.parent.params if context.parent else {}
    with opened(data_dir or outer.get("data_dir"), database_url or outer.get("database_url")) as database:
        if database.known_format() is None:
            database.upgrade()
        yield database
