"""`facelearn serve`, whose options are the fields of `Settings`."""

import inspect
import logging
import signal
import sys
import threading
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from facelearn.service.cli.output import say
from facelearn.service.data_folder import DataFolder
from facelearn.service.footprint import prepare_process, return_freed_memory
from facelearn.service.refusals import Refusal, summarize
from facelearn.service.settings import FrontEndName, LearnerName, Settings

OPTION_TYPES: dict[str, Any] = {
    "api_key": str,
    "front_end": FrontEndName,
    "learner": LearnerName,
    "model_dir": Path,
    "projection": Path,
}


def read_settings(**options: object) -> Settings:
    """An option that was given wins over its variable."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    try:
        return Settings(**given)
    except ValidationError as error:
        raise Refusal(f"A setting is wrong. {summarize(error.errors())}") from None


def serve(**options: object) -> None:
    """Run the API and the workers. Each option is also a variable: --data-dir is FACELEARN_DATA_DIR."""
    settings = read_settings(**options)
    prepare_process()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("facelearn").setLevel(logging.INFO)

    from facelearn.service.server import Server

    folder = DataFolder(settings.data_dir)
    folder.create()
    is_new = settings.api_key is None and folder.stored_key() is None
    key = settings.api_key.get_secret_value() if settings.api_key else folder.stored_key() or folder.make_key()
    with Server(settings, key) as server:
        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        folder.store_url(server.url)
        say(f"facelearn is listening on {server.url}, with its data in {folder.path}.")
        if settings.api_key is None:
            say(f"The key is in {folder.key_file}.")
            if is_new or sys.stdout.isatty():  # Not into a log at every start.
                say(f"Sign in: {server.url}/docs#key={key}")
        while not stopping.wait(2):
            return_freed_memory()


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    shown = str(field.default) if field.default else False
    panel = "Limits" if name.startswith(("max_", "history_", "unknown_")) else None
    option = typer.Option(
        f"--{name.replace('_', '-')}", help=field.description, show_default=shown, rich_help_panel=panel
    )
    kind: Any = OPTION_TYPES.get(name, field.annotation)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


_OPTIONS = [_option(name, field) for name, field in Settings.model_fields.items()]
serve.__signature__ = inspect.Signature(_OPTIONS)  # type: ignore[attr-defined]
serve.__annotations__ = {option.name: option.annotation for option in _OPTIONS}
