"""`facelearn scan`."""

import csv
import signal
import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facelearn.models.cores import core_budget
from facelearn.pipeline.cameras.addresses import Address
from facelearn.service.cli.commands.serve import read_settings
from facelearn.service.cli.folders import files_in
from facelearn.service.cli.output import (
    AsCsv,
    AsJson,
    Aspect,
    ClosedSet,
    Json,
    complain,
    print_json,
    print_table,
    progress_bar,
    who,
)
from facelearn.service.cli.store import DatabaseUrl, DataDir, opened, require_store
from facelearn.service.documents import as_cell
from facelearn.service.errors import Refusal
from facelearn.service.settings import RuntimeName

if TYPE_CHECKING:
    from facelearn.pipeline.engine.results import Visit
    from facelearn.service.videos.scans import Scanned, Scans

COLUMNS = ("file", "name", "start", "end", "score", "reason", "verified")


def scan(
    paths: Annotated[
        list[str], typer.Argument(help="Videos of any length, or folders of videos. Or the URL of one stream.")
    ],
    annotate: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Write a copy of each video to this folder, with boxes and names drawn in."),
    ] = None,
    bodies: Annotated[
        bool, typer.Option("--bodies", help="Follow bodies too, and list people who show no face.")
    ] = False,
    closed_set: ClosedSet = False,
    aspect: Aspect = None,
    model_dir: Annotated[Path | None, typer.Option(help="The folder with the networks.")] = None,
    runtime: Annotated[RuntimeName | None, typer.Option(help="The runtime that runs the networks.")] = None,
    device: Annotated[
        str | None, typer.Option(help="The device on which the networks run, such as cuda or gpu.")
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Say who appears in videos, and when. It needs no service, and stores nothing. Exits with 1 if a file is bad."""
    if as_json and as_csv:
        raise typer.BadParameter("Give --json or --csv, not both.")
    settings = read_settings(
        data_dir=data_dir, database_url=database_url, model_dir=model_dir, runtime=runtime, device=device
    )
    require_store(settings)
    stream = _stream_among(paths, annotate)
    given = [] if stream else list(map(Path, paths))
    files = list(dict.fromkeys(files_in(given)))
    if annotate:  # An earlier run's copies may lie in a folder that is scanned.
        files = [file for file in files if file in given or not file.name.endswith(".annotated.mp4")]
        annotate.mkdir(parents=True, exist_ok=True)
    if not (files or stream):
        raise Refusal("There are no files to scan.")
    with opened(data_dir, database_url) as stored:
        from facelearn.service.app.opening import context_for
        from facelearn.service.bus.channels import LocalBus
        from facelearn.service.store import choices
        from facelearn.service.store.formats import in_newest_format
        from facelearn.service.videos.scans import Scans

        database = in_newest_format(stored)
        with database.read() as connection:
            choice = choices.get(connection)
        context = context_for(choice, settings, database, LocalBus())
        scans = Scans(context, bodies=bodies, closed_set=closed_set, aspect=aspect)
    if not scans.names:
        complain("Nobody is enrolled, so everybody will be unknown.")
    outcomes = {stream.shown: _follow(scans, stream)} if stream else _scan_all(scans, files, annotate)
    rows = [_row(file, visit) for file, scanned in outcomes.items() for visit in scanned.visits]
    faults = [{"file": file, "error": scanned.fault} for file, scanned in outcomes.items() if scanned.fault]
    squeezed = [
        {"file": file, "suggested_aspect": scanned.suggested_aspect}
        for file, scanned in outcomes.items()
        if scanned.suggested_aspect
    ]
    if as_json:
        print_json({"items": rows, "errors": faults, "squeezed": squeezed})
    else:
        (_print_csv if as_csv else _print)(rows)
    for each in squeezed:
        complain(f"{each['file']}: Its faces look squeezed. Scan it with --aspect {each['suggested_aspect']}.")
    for fault in faults:
        complain(f"{fault['file']}: {fault['error']}")
    if faults:
        raise typer.Exit(1)


def _stream_among(paths: list[str], annotate: Path | None) -> Address | None:
    if not any("://" in path for path in paths):
        return None
    if len(paths) > 1 or annotate:
        raise Refusal("A stream is scanned alone, and without --annotate.")
    try:
        return Address.of_url(paths[0])
    except ValueError as error:
        raise Refusal(str(error)) from None


def _follow(scans: "Scans", stream: Address) -> "Scanned":
    """Scans a stream until it ends, or until Ctrl-C, which loses nothing that was seen."""
    complain("Scanning until the stream ends. Press Ctrl-C to stop and list who was seen.")
    stopping = threading.Event()
    before = signal.signal(signal.SIGINT, lambda *_: stopping.set())
    try:
        return scans.scan_stream(stream, stopping.is_set)
    finally:
        signal.signal(signal.SIGINT, before)


def _row(file: str, visit: "Visit") -> Json:
    rounded = {"start": round(visit.start, 2), "end": round(visit.end, 2), "score": round(visit.score, 3)}
    return {"file": file, **visit.as_dict(), **rounded}


def _scan_all(scans: "Scans", files: list[Path], annotate: Path | None) -> dict[str, "Scanned"]:
    """Scan the files side by side, one on each core. Cores that are left over help to decode."""
    import cv2

    cv2.setNumThreads(1)
    cores, copies, stopping = core_budget(), _copies(files, annotate), threading.Event()
    sizes = {file: file.stat().st_size if file.is_file() else 0 for file in files}
    with progress_bar(counts=False) as progress, ThreadPoolExecutor(cores) as pool:
        task, done = progress.add_task("Scanning", total=sum(sizes.values())), dict.fromkeys(files, 0)

        def one(file: Path) -> "Scanned":
            def advance(position: int) -> None:
                if stopping.is_set():
                    raise CancelledError
                progress.advance(task, position - done[file])
                done[file] = position

            scanned = scans.scan(file, copies.get(file), threads=-(-cores // len(files)), on_progress=advance)
            advance(sizes[file])
            return scanned

        try:
            jobs = {file: pool.submit(one, file) for file in sorted(files, key=lambda file: -sizes[file])}
            return {str(file): jobs[file].result() for file in files}
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)


def _copies(files: list[Path], folder: Path | None) -> dict[Path, Path]:
    """Choose a path in `folder` for each file's annotated copy, so that no copy overwrites another copy or a file."""
    taken, copies = {str(file.resolve()).casefold() for file in files}, {}
    for file in files if folder else ():
        stems = chain([file.stem], (f"{file.stem}-{number}" for number in count(2)))
        paths = (Path(folder or "", f"{stem}.annotated.mp4").resolve() for stem in stems)
        copies[file] = next(path for path in paths if str(path).casefold() not in taken)
        taken.add(str(copies[file]).casefold())
    return copies


def _print(rows: list[Json]) -> None:
    def clock(seconds: float) -> str:
        minutes, tenths = divmod(round(10 * seconds), 600)
        return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"

    cells = (
        (r["file"], who(r["name"] and r, r), clock(r["start"]), clock(r["end"]), f"{r['score']:.2f}") for r in rows
    )
    print_table(("File", "Person", "Start", "End", "Score"), cells, empty="Nobody appears.")


def _print_csv(rows: list[Json]) -> None:
    writer = csv.DictWriter(
        sys.stdout, COLUMNS, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC, extrasaction="ignore"
    )
    writer.writeheader()
    for row in rows:
        cells = {name: as_cell(row[name]) for name in ("file", "name")}
        writer.writerow(row | cells | {"verified": row["name"] and str(row["verified"]).lower()})
