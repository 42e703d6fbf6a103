"""Opens the store for the commands that work on it directly, without a running service."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facelearn.service.app.data_folder import DataFolder
from facelearn.service.app.process import prepare_process
from facelearn.service.cli.commands.serve import read_settings
from facelearn.service.errors import Refusal, Unavailable
from facelearn.service.settings import Settings

if TYPE_CHECKING:
    from facelearn.service.store.database import Database

PANEL = "Finding the store"
DataDir = Annotated[
    Path | None, typer.Option(help="The service's data folder. Or set FACELEARN_DATA_DIR.", rich_help_panel=PANEL)
]
DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        help="The store's URL, if the store is in PostgreSQL. Or set FACELEARN_DATABASE_URL.", rich_help_panel=PANEL
    ),
]


def require_store(settings: Settings) -> None:
    """Refuse a data folder that has no store, since opening it would make an empty store."""
    if settings.database_url is None and not DataFolder(settings.data_dir).database.exists():
        raise Refusal(f"There is no store in {settings.data_dir}. See --data-dir and --database-url.")


@contextmanager
def opened(data_dir: Path | None, database_url: str | None) -> Iterator["Database"]:
    """Open the store, and leave it in the format that it has.

    Only a service's start migrates a store, so that a service of an older release can go on using it.
    """
    settings = read_settings(data_dir=data_dir, database_url=database_url)
    prepare_process()
    from sqlalchemy.exc import DBAPIError

    from facelearn.service.app.storage import open_database
    from facelearn.service.store import audit
    from facelearn.service.store.database import OUTAGES, cause_of

    audit.actor.set(audit.COMMAND_LINE)

    try:
        with closing(open_database(settings)) as database:
            yield database
    except (DBAPIError, *OUTAGES) as error:
        raise Unavailable(f"Storage failed: {cause_of(error)}.") from None
