"""`facelearn serve` and `facelearn worker`, whose options are the fields of `Settings`."""

import inspect
import logging
import signal
import sys
import threading
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

import typer
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from facelearn.service.app.data_folder import DataFolder
from facelearn.service.app.process import leave_stuck_cameras
from facelearn.service.app.running import prepare_service, run_until_stopped
from facelearn.service.cli.output import say
from facelearn.service.errors import Refusal, summarize
from facelearn.service.settings import FrontEndName, LearnerName, Settings

log = logging.getLogger(__name__)

OPTION_TYPES: dict[str, Any] = {
    "api_key": str,
    "redis_url": str,
    "database_url": str,
    "mqtt_url": str,
    "frigate_url": str,
    "front_end": FrontEndName,
    "learner": LearnerName,
    "model_dir": Path,
    "projection": Path,
    "embedder": Path,
    "crop_days": float,
    "cores": int,
    "capture_processes": int,
}


def read_settings(**options: object) -> Settings:
    """Read the settings from the options and the FACELEARN_ variables. A given option wins over its variable."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    try:
        return Settings(**given)
    except ValidationError as error:
        raise Refusal(f"A setting is wrong. {summarize(error.errors())}") from None


def serve(**options: object) -> None:
    """Run the API and the workers. Each option is also a variable: --data-dir is FACELEARN_DATA_DIR."""
    settings = _prepare(options)
    from facelearn.service.app.server import Server

    folder = DataFolder(settings.data_dir)
    folder.create()
    is_new = settings.api_key is None and folder.stored_key() is None
    key = settings.api_key.get_secret_value() if settings.api_key else folder.stored_key() or folder.make_key()
    tell = log.info if settings.log_format == "json" else say
    with Server(settings, key) as server:
        folder.store_url(server.url)
        tell(f"facelearn is listening on {server.url}, with its data in {folder.path}.")
        if settings.api_key is None:
            tell(f"The key is in {folder.key_file}.")
            if tell is say and (is_new or sys.stdout.isatty()):  # Not into a log at every start.
                say(f"Sign in: {server.url}/#key={quote(key, safe='')}")
        run_until_stopped(server.supervisor, _stop_on_signals())
    leave_stuck_cameras()


def worker(kind: Literal["capture", "match", "learn"], **options: object) -> None:
    """Run one worker of a service whose processes share a --redis-url. It takes the settings of serve."""
    settings = _prepare(options)
    if settings.redis_url is None:
        raise Refusal("A worker needs --redis-url, or FACELEARN_REDIS_URL, to reach the rest of the service.")
    from facelearn.service.app.supervisor import Supervisor

    with Supervisor(settings, [kind]) as supervisor:
        run_until_stopped(supervisor, _stop_on_signals())
    leave_stuck_cameras()


def _prepare(options: dict[str, object]) -> Settings:
    settings = read_settings(**options)
    prepare_service(settings, settings.cores)
    # While it starts, it has nothing to wind down, and may be waiting for a download or a database.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    return settings


def _stop_on_signals() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    shown = str(field.default) if field.default else False
    panel = "Limits" if name.startswith(("max_", "history_", "audit_", "unknown_", "crop_")) else None
    flag = name.replace("_", "-")
    option = typer.Option(
        f"--{flag}/--no-{flag}" if field.annotation == bool | None else f"--{flag}",
        help=field.description,
        show_default=shown,
        rich_help_panel=panel,
    )
    kind: Any = OPTION_TYPES.get(name, field.annotation)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


_OPTIONS = [_option(name, field) for name, field in Settings.model_fields.items()]
_KIND = inspect.Parameter(
    "kind",
    inspect.Parameter.POSITIONAL_OR_KEYWORD,
    annotation=Annotated[Literal["capture", "match", "learn"], typer.Argument(help="Which kind of worker to run.")],
)
for _command, _parameters in ((serve, _OPTIONS), (worker, [_KIND, *_OPTIONS])):
    _command.__signature__ = inspect.Signature(_parameters)  # type: ignore[union-attr]
    _command.__annotations__ = {parameter.name: parameter.annotation for parameter in _parameters}
