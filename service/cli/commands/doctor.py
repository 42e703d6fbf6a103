"""`facelearn doctor`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from facelearn.service.app.process import prepare_process
from facelearn.service.cli.commands.serve import read_settings
from facelearn.service.cli.output import AsJson, Json, print_json, print_table, say
from facelearn.service.settings import RuntimeName

HEADERS = ("Front end", "Runtime", "Device", "Result", "Cosine", "Scan (ms)", "Read (ms)", "Still", "Busy")


def doctor(
    model_dir: Annotated[Path | None, typer.Option(help="The folder with the networks.")] = None,
    runtime: Annotated[RuntimeName | None, typer.Option(help="The runtime that you mean to serve with.")] = None,
    device: Annotated[
        str | None,
        typer.Option(
            help="The device that you mean to serve with. It counts as a problem if that device does not work."
        ),
    ] = None,
    cores: Annotated[int | None, typer.Option(help="The cores that the service may keep busy.")] = None,
    capture_processes: Annotated[
        int | None, typer.Option(help="How many processes would watch the cameras, as in `serve --capture-processes`.")
    ] = None,
    data_dir: Annotated[
        Path | None, typer.Option(help="The data folder, in which to look for networks that were downloaded.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Try this machine's runtimes and devices, and say how many cameras to expect. Exits with 1 on a problem."""
    settings = read_settings(
        model_dir=model_dir,
        runtime=runtime,
        device=device,
        cores=cores,
        capture_processes=capture_processes,
        data_dir=data_dir,
    )
    prepare_process(settings.cores)
    from facelearn.service.cli.checkup import Checkup

    with Console(stderr=True).status("") as status:
        report = Checkup(settings, lambda step: status.update(Text(step))).report()
    print_json(report) if as_json else _show(report)
    if report["problems"]:
        raise typer.Exit(1)


def _show(report: Json) -> None:
    say("Cores: {machine} in the machine, {allowed} allowed, and a budget of {budget}".format_map(report["cores"]))
    processes = report["capture_processes"]
    say(f"Capture processes: up to {processes}" if processes else "Capture processes: none")
    for runtime in report["runtimes"]:
        say(f"Runtime {runtime['name']}: {runtime['error'] or ', '.join(runtime['devices'])}")
    say("")
    print_table(HEADERS, map(_cells, report["devices"]), empty="")
    say("\nCosine compares the vectors with the CPU's. Scan searches a 720p frame, and Read takes one face's vector.")
    if report["decoding"]:
        say(
            f"Still and Busy are the cameras to expect, if they may use {report['cores_for_cameras']} of the cores. A "
            "still camera shows an empty room, and a busy one another face every 2 s. Each sends 720p H.264 at 25 "
            f"fps, and decoding that takes {report['decoding']:.1%} of a core here."
        )
    for note in report["notes"]:
        say(f"\nNote: {note}")
    for problem in report["problems"]:
        say(f"\nProblem: {problem}")
    if not report["problems"]:
        say("\nNo problems.")


def _cells(row: Json) -> list[object]:
    cosine = "" if row["cosine"] is None else f"{row['cosine']:.4f}"
    times = (row["scan_ms"] or "", row["read_ms"] or "")
    counts = row["cameras"].values() if row["cameras"] else ("", "")
    return [row["front_end"], row["runtime"], row["device"], row["status"], cosine, *times, *counts]
