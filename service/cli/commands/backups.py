"""`facelearn backup` and `facelearn restore`."""

import os
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facelearn.service.app.data_folder import DataFolder
from facelearn.service.cli.commands.serve import read_settings
from facelearn.service.cli.drafts import draft_folder
from facelearn.service.cli.output import complain, counted, say
from facelearn.service.cli.store import DatabaseUrl, DataDir, opened, require_store
from facelearn.service.errors import Refusal

if TYPE_CHECKING:
    from facelearn.service.store.database import Database


def backup(
    file: Annotated[
        Path,
        typer.Argument(
            dir_okay=False, help="The file to write. An existing file is replaced only once the new backup is whole."
        ),
    ],
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Write the whole store to one file, as of one moment. The service may be running."""
    settings = read_settings(data_dir=data_dir, database_url=database_url)
    folder = DataFolder(settings.data_dir)
    require_store(settings)
    if file.resolve() == folder.database.resolve():
        raise Refusal(f"{file} is the store itself.")
    if not file.parent.is_dir():
        raise Refusal(f"There is no folder {file.parent}.")
    with opened(data_dir, database_url) as database, draft_folder(file.parent) as scratch:
        draft = scratch / "backup"
        with database.refusing("read"), database.readable(scratch) as source:
            if source.known_format() is None:
                raise Refusal(f"There is no store in {database.title}. See --data-dir and --database-url.")
            _note_backup(database)
            try:
                counts = _write_draft(source, draft)
            except OSError as error:
                raise Refusal(f"Cannot write {file}: {error.strerror}.") from None
        draft.replace(file)
    say(f"Wrote {_summary(counts)} to {file}. It holds faces and passwords, so keep it safe.")


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A file that `backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Erase what the store holds now.")] = False,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Fill a store from a backup. The store may be in SQLite or in PostgreSQL. Stop the service first."""
    from facelearn.service.store import audit, backups, leases
    from facelearn.service.store.database import known_formats

    manifest = backups.check_backup(file)
    with ExitStack() as held:
        if (settings := read_settings(data_dir=data_dir, database_url=database_url)).database_url is None:
            held.enter_context(DataFolder(settings.data_dir).claim())
        database = held.enter_context(opened(data_dir, database_url))
        with database.write() as connection:
            if backups.is_in_service(connection):
                raise Refusal(f"A service has used this store within {leases.LEASE:g} seconds. Stop all its processes.")
            if not (replace or backups.is_unused(connection)):
                raise Refusal("This store is not empty. To erase what it holds, add --replace.")
            backups.restore_backup(connection, file, manifest["format"])
            audit.note_in_any_format(connection, "store.restore")
        database.scrub()
    say(f"Restored {_summary(manifest['rows'])}.")
    if manifest["format"] != max(known_formats()):
        say("The store has the backup's older format. To go back, start the older release; this one would migrate it.")


def _note_backup(database: "Database") -> None:
    """Add the audit's entry, or print it. A backup is needed most when the store cannot be written."""
    from facelearn.service.store import audit

    try:
        with database.refusing("write to"), database.write() as connection:
            audit.note_in_any_format(connection, "store.backup")
    except Refusal as refusal:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        complain(f"{refusal.detail} The backup goes on, but the audit lacks its entry: store.backup at {now}.")


def _write_draft(database: "Database", draft: Path) -> dict[str, int]:
    from facelearn.service.store.backups import write_backup

    draft.touch(mode=0o600)
    with draft.open("wb") as out, database.read() as connection:
        counts = write_backup(connection, out)
        out.flush()
        os.fsync(out.fileno())
    return counts


def _summary(counts: dict[str, int]) -> str:
    nouns = {"people": "person", "samples": "sample", "cameras": "camera", "recognitions": "recognition"}
    return ", ".join(counted(counts[several], one, several) for several, one in nouns.items())
