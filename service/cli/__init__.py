"""The `facelearn` command. Its modules import the heavy parts only when a command needs them."""

import io
import signal
import sys
from typing import Annotated

import typer

from facelearn.service.cli.commands import (
    attendance,
    audit,
    backups,
    calibrate,
    cameras,
    demo,
    doctor,
    enroll,
    evaluate,
    findings,
    fit,
    keys,
    people,
    presence,
    queries,
    reproduce,
    scan,
    serve,
    status,
    strangers,
    sync,
    webhooks,
)
from facelearn.service.cli.output import complain, say
from facelearn.service.errors import Refusal

app = typer.Typer(
    help="Name the people in camera streams, and say unknown for everyone else.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They can show local variables, and those hold secrets.
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        say(f"facelearn {version('facelearn')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


app.command()(serve.serve)
app.command()(serve.worker)
app.command()(status.status)
app.command()(doctor.doctor)
app.command()(demo.demo)
app.command()(enroll.enroll)
app.command()(queries.recognize)
app.command()(queries.recognitions)
app.command()(strangers.search)
app.add_typer(strangers.app, name="strangers")
app.command()(scan.scan)
app.command()(sync.sync)
app.add_typer(presence.app, name="presence")
app.command()(attendance.attendance)
app.command()(audit.audit)
app.add_typer(people.app, name="people")
app.command()(findings.findings)
app.add_typer(cameras.app, name="cameras")
app.add_typer(webhooks.app, name="webhooks")
app.add_typer(keys.app, name="keys")
app.command()(backups.backup)
app.command()(backups.restore)
app.command()(evaluate.evaluate)
app.add_typer(reproduce.app, name="reproduce")
app.command()(fit.fit_projection)
app.command()(calibrate.calibrate)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may be in a script that the terminal lacks.
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) is signal.SIG_DFL:  # So that no draft of a backup or a video stays behind.
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except Refusal as refusal:
        complain(refusal.detail)
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(1)
