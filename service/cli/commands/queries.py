"""`facelearn recognize` and `facelearn recognitions`."""

from pathlib import Path
from typing import Annotated

import typer

from facelearn.service.cli.client import ApiKey, Client, DataDir, Url, upload
from facelearn.service.cli.folders import files_in
from facelearn.service.cli.output import (
    AsJson,
    ClosedSet,
    Json,
    box_text,
    complain,
    local_time,
    print_json,
    print_table,
    progress_bar,
    who,
)
from facelearn.service.errors import Refusal

TIME = "such as 2026-01-05T08:00:00+01:00. A time without an offset is UTC."
Since = Annotated[str | None, typer.Option(help=f"Only from this time on, {TIME}")]
Until = Annotated[str | None, typer.Option(help="Only before this time, which is written as for --since.")]
Limit = Annotated[int, typer.Option(min=1, help="The most rows to list.")]


def recognize(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Photos, or folders of them.")],
    closed_set: ClosedSet = False,
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Name the faces in photos. Nothing is stored. Exits with 1 if a file could not be read."""
    with Client.find(url, api_key, data_dir) as client, progress_bar() as progress:
        files = progress.track(list(files_in(paths)), description="Recognizing")
        results = [_ask(client, path, {"closed_set": True} if closed_set else {}) for path in files]
    if as_json:
        print_json({"items": results})
    else:
        rows: list[tuple[object, ...]] = []
        for result in results:
            rows += [
                (result["file"], who(f["person"], f), f"{f['score']:.2f}", box_text(f["box"])) for f in result["faces"]
            ]
            if result["error"]:
                complain(f"{result['file']}: {result['error']}")
            elif not result["faces"]:
                rows.append((result["file"], "(no face)", "", ""))
        print_table(("File", "Person", "Score", "Box"), rows, empty="No photo was read.")
    if any(result["error"] for result in results):
        raise typer.Exit(1)


def _ask(client: Client, path: Path, query: Json) -> Json:
    try:
        with path.open("rb") as file:
            faces = client.call("POST", "/v1/recognize", params=query, files={"file": upload(path, file)})["faces"]
    except Refusal as refusal:
        if refusal.extra.get("status") not in (413, 422):
            raise
        return {"file": str(path), "faces": [], "error": refusal.detail}
    return {"file": str(path), "faces": faces, "error": None}


def recognitions(
    person: Annotated[str | None, typer.Option(help="Only this person, by name or id.")] = None,
    camera: Annotated[str | None, typer.Option(help="Only this camera, by name or id.")] = None,
    stranger: Annotated[str | None, typer.Option(help="Only the stranger with this id.")] = None,
    known: Annotated[
        bool | None, typer.Option("--known/--unknown", help="Only named visits, or only nameless ones.")
    ] = None,
    reason: Annotated[
        str | None,
        typer.Option(help="Only visits that have no name for this reason: stranger, unsure, poor_face or no_face."),
    ] = None,
    bodies: Annotated[bool, typer.Option("--bodies", help="List the visits with no face too.")] = False,
    since: Since = None,
    until: Until = None,
    limit: Limit = 50,
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """List who was seen, newest first. The table shows local time, with its offset."""
    with Client.find(url, api_key, data_dir) as client:
        person_id = person and client.id_of("/v1/people", "person", person)
        camera_id = camera and client.id_of("/v1/cameras", "camera", camera)
        page = client.items(
            "/v1/recognitions",
            most=limit,
            person_id=person_id,
            camera_id=camera_id,
            stranger_id=stranger,
            known=known,
            reason=reason,
            bodies=bodies or None,
            since=since,
            until=until,
        )
        print_json(page) if as_json else show_recognitions(client, page["items"])


def show_recognitions(
    client: Client, visits: list[Json], figure: str = "score", empty: str = "Nobody was seen."
) -> None:
    names = client.camera_names()
    rows = [
        (
            local_time(visit["first_seen"]),
            local_time(visit["last_seen"]),
            who(visit["person"], visit).append(" (corrected)" if visit.get("corrected") else "", "dim"),
            f"{visit[figure]:.2f}" + (" (weak)" if visit.get("weak") else ""),
            names.get(visit["camera_id"], "(deleted)"),
            visit["id"],
        )
        for visit in visits
    ]
    headers = "First seen", "Last seen", "Person", figure.title(), "Camera", "Id"
    print_table(headers, rows, empty=empty, folds=False)
