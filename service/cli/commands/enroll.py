"""`facelearn enroll`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from facelearn.pipeline.names import name_key
from facelearn.service.cli.client import ApiKey, Client, DataDir, Url, upload
from facelearn.service.cli.folders import entries, files_in
from facelearn.service.cli.output import (
    AsJson,
    Aspect,
    Json,
    box_text,
    complain,
    counted,
    print_json,
    print_table,
    progress_bar,
)
from facelearn.service.errors import Refusal

BATCH_FILES, BATCH_BYTES = 20, 50_000_000
"""The most that one request sends: little enough for the progress bar to move, and far below a request's limits."""


def enroll(
    name: Annotated[
        str | None,
        typer.Argument(help="The person's name. The name or id of somebody who is enrolled adds to their samples."),
    ] = None,
    paths: Annotated[list[Path] | None, typer.Argument(exists=True, help="Photos, clips, or folders of them.")] = None,
    folder: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="Enroll everybody in this folder, which has one subfolder for each person, under their name.",
        ),
    ] = None,
    box: Annotated[str | None, typer.Option(help="Which face to take in a single photo, as x,y,width,height.")] = None,
    camera: Annotated[str | None, typer.Option(help="Record from the camera with this name or id.")] = None,
    seconds: Annotated[float, typer.Option(help="With --camera: how many seconds to record.")] = 5,
    recognition: Annotated[
        str | None, typer.Option(help="Enroll from the visit with this id, as `recognitions` lists it.")
    ] = None,
    largest: Annotated[bool, typer.Option("--largest", help="Take each photo's largest face.")] = False,
    aspect: Aspect = None,
    replace: Annotated[bool, typer.Option("--replace", help="Delete the person's earlier samples.")] = False,
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Enroll a person, or a folder of people.

    Exits with 1 if somebody got no new sample, unless the service already had one of their pictures.
    """
    if sum(map(bool, (paths, folder, camera, recognition))) != 1 or (name is None) == (folder is None):
        raise typer.BadParameter("Give a NAME with PATHS, --camera or --recognition; or give only --folder.")
    if box and not (paths and len(paths) == 1 and paths[0].is_file()):
        raise typer.BadParameter("--box goes with exactly one photo.")
    if aspect and not (paths or folder):
        raise typer.BadParameter("--aspect goes with files. A camera has an aspect of its own.")
    given = {"box": box, "face": largest and "largest", "aspect": aspect, "replace": replace}
    fields: Json = {field: value for field, value in given.items() if value}
    with Client.find(url, api_key, data_dir) as client:
        if name is None or paths:
            people = _people_in(folder) if folder else [(str(name), list(files_in(paths or [])))]
            results = _send_files(client, people, fields)
        elif camera:
            camera_id = client.id_of("/v1/cameras", "camera", camera)
            complain(f"Recording for {counted(seconds, 'second')}: look at the camera and move your head a little.")
            results = [_send(client, name, {"camera_id": camera_id, "seconds": seconds, **fields})]
        else:
            results = [_send(client, name, {"recognition_id": recognition, **fields})]
    outcomes = _by_person(results)
    if as_json:
        print_json({"items": results})
    else:
        _report(outcomes)
    if not all(map(_is_enrolled, outcomes.values())):
        raise typer.Exit(1)


def _people_in(folder: Path) -> list[tuple[str, list[Path]]]:
    for path in entries(folder):
        if not path.is_dir():
            complain(f"Skipped {path}: it is in no person's subfolder.")
    if people := [(path.name, list(files_in([path]))) for path in entries(folder) if path.is_dir()]:
        return people
    raise Refusal(f"{folder} has no subfolders. --folder takes one subfolder a person, named after them.")


def _send_files(client: Client, people: Sequence[tuple[str, list[Path]]], fields: Json) -> list[Json]:
    results = []
    with progress_bar() as progress:
        task = progress.add_task("Enrolling", total=sum(len(files) for _, files in people))
        for name, files in people:
            if not files:
                results.append(_refused(name, "There are no files."))
            own = dict(fields)
            for batch in _batches(files):
                results.append(_send(client, name, own, batch))
                if results[-1]["accepted"]:
                    own.pop("replace", None)
                progress.advance(task, len(batch))
    return results


def _batches(files: Sequence[Path]) -> Iterator[list[Path]]:
    batch: list[Path] = []
    for file in files:
        if batch and (len(batch) == BATCH_FILES or sum(path.stat().st_size for path in (*batch, file)) > BATCH_BYTES):
            yield batch
            batch = []
        batch.append(file)
    if batch:
        yield batch


def _send(client: Client, name: str, fields: Json, paths: Sequence[Path] = ()) -> Json:
    """Send one enrollment, and return its result.

    If the service refuses what was sent, that is a result too, so that one person's bad files stop nobody else's.
    """
    if name != name.encode(errors="replace").decode():
        return _refused(name, "The name is not valid UTF-8.")
    with ExitStack() as stack:
        files = [("files", upload(path, stack.enter_context(path.open("rb")))) for path in paths]
        try:
            return client.call("POST", "/v1/enrollments", data={**client.enrollee(name), **fields}, files=files)
        except Refusal as refusal:
            if refusal.extra.get("status") not in (413, 422) and not (paths and refusal.extra.get("status") == 409):
                raise
            return _refused(name, refusal.detail, refusal.extra.get("rejected"))


def _refused(name: str, error: str, rejected: Any = None) -> Json:
    """The result for a request that was refused. It has the fields of an enrollment, but no id."""
    result: Json = {"id": None, "person": {"id": None, "name": name}, "status": "failed", "accepted": 0, "warnings": []}
    return {**result, "rejected": rejected or [], "error": None if rejected else error}


def _by_person(results: list[Json]) -> dict[str, list[Json]]:
    outcomes: dict[str, list[Json]] = {}
    for result in results:
        outcomes.setdefault(name_key(result["person"]["name"]), []).append(result)
    return outcomes


def _is_enrolled(results: list[Json]) -> bool:
    reasons = {rejection["reason"] for result in results for rejection in result["rejected"]}
    return any(result["accepted"] for result in results) or "duplicate" in reasons


def _report(outcomes: dict[str, list[Json]]) -> None:
    rows, notes = [], {}
    for results in outcomes.values():
        name = results[0]["person"]["name"]
        rejected = [rejection for result in results for rejection in result["rejected"]]
        rows.append((name, sum(result["accepted"] for result in results), len(rejected)))
        for rejection in rejected:
            boxes = "".join(
                f" --box {box_text(box)}" for box in rejection["boxes"] if rejection["reason"] != "low_quality"
            )
            notes[f"{name}: {rejection['file']}: {rejection['reason']}: {rejection['detail']}{boxes}"] = name
        for result in results:
            for note in filter(None, (result["error"], *result["warnings"])):
                notes[note] = None if note in notes and notes[note] != name else name
    print_table(("Person", "New samples", "Rejected files"), rows, empty="")
    for note, name in notes.items():
        complain(note if name is None or note.startswith(f"{name}: ") else f"{name}: {note}")
