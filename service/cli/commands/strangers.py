"""`facelearn strangers` and `facelearn search`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from facelearn.service.cli.client import ApiKey, Client, DataDir, Url, upload
from facelearn.service.cli.commands.queries import Limit, Since, Until, show_recognitions
from facelearn.service.cli.output import (
    AsJson,
    Json,
    box_text,
    complain,
    counted,
    local_time,
    print_json,
    print_table,
    say,
)
from facelearn.service.errors import Refusal

app = typer.Typer()
StrangerId = Annotated[str, typer.Argument(help="The stranger's id.")]


@app.callback(invoke_without_command=True)
def strangers(
    context: typer.Context,
    min_visits: Annotated[int, typer.Option(min=1, help="Only strangers with at least this many visits.")] = 1,
    since: Since = None,
    dismissed: Annotated[
        bool, typer.Option("--dismissed", help="List the strangers who were dismissed instead.")
    ] = False,
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """List the strangers, with how often, when and where each was seen. Or name, dismiss or restore a stranger."""
    if context.invoked_subcommand is None:
        with Client.find(url, api_key, data_dir) as client:
            page = client.items("/v1/strangers", min_visits=min_visits, since=since, dismissed=dismissed or None)
            print_json(page) if as_json else _show(page["items"], client.camera_names())


@app.command()
def name(
    context: typer.Context,
    stranger: StrangerId,
    name: Annotated[str, typer.Argument(help="A new name, or the name or id of somebody enrolled.")],
    left_out: Annotated[
        list[str] | None, typer.Option("--except", help="The id of a visit to leave out. May be repeated.")
    ] = None,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Enroll a stranger, and name their visits."""
    with Client.under(context, url, api_key, data_dir) as client:
        body = {**client.enrollee(name), "except": left_out or []}
        enrollment = client.call("POST", f"/v1/strangers/{quote(stranger, safe='')}/name", json=body)
    samples = counted(enrollment["accepted"], "new sample")
    say(f"Enrolled the stranger as {enrollment['person']['name']}, with {samples}. Their visits have that name too.")
    for warning in enrollment["warnings"]:
        complain(warning)


@app.command()
def dismiss(
    context: typer.Context,
    stranger: StrangerId,
    erase: Annotated[bool, typer.Option("--erase", help="Delete the stranger's visits and crops too.")] = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Take a stranger off the list. They stay off it for as long as one of their visits still has its crops."""
    with Client.under(context, url, api_key, data_dir) as client:
        client.call("DELETE", f"/v1/strangers/{quote(stranger, safe='')}", params={"erase": erase})
    say("Erased." if erase else "Dismissed.")


@app.command()
def restore(
    context: typer.Context, stranger: StrangerId, url: Url = None, api_key: ApiKey = None, data_dir: DataDir = None
) -> None:
    """Put a stranger who was dismissed back on the list."""
    with Client.under(context, url, api_key, data_dir) as client:
        client.call("POST", f"/v1/strangers/{quote(stranger, safe='')}/restore")
    say("They are back on the list.")


def search(
    photo: Annotated[
        Path | None, typer.Argument(exists=True, dir_okay=False, help="A photo of the face to find.")
    ] = None,
    person: Annotated[
        str | None, typer.Option(help="Search for this enrolled person, by name or id, in place of a photo.")
    ] = None,
    box: Annotated[str | None, typer.Option(help="Which face to take in a single photo, as x,y,width,height.")] = None,
    name_them: Annotated[
        bool,
        typer.Option(
            "--name-them", help="Give the name of --person to the unknown visits that are found, except to weak hits."
        ),
    ] = False,
    weak: Annotated[bool, typer.Option("--weak", help="With --name-them, name the weak hits too.")] = False,
    since: Since = None,
    until: Until = None,
    limit: Limit = 50,
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Find the visits that show a face, best first."""
    if (photo is None) == (person is None) or (name_them and person is None):
        raise typer.BadParameter("Give a PHOTO or --person. --name-them goes with --person.")
    with Client.find(url, api_key, data_dir) as client, ExitStack() as opened:
        person_id = person and client.id_of("/v1/people", "person", person)
        fields = {"person_id": person_id, "box": box, "since": since, "until": until, "known": "false" * name_them}
        files = {"file": upload(photo, opened.enter_context(photo.open("rb")))} if photo else None
        given = {key: value for key, value in fields.items() if value}
        try:
            page = client.call("POST", "/v1/recognitions/search", params={"limit": limit}, data=given, files=files)
        except Refusal as refusal:
            boxes: Any = refusal.extra.get("boxes", [])
            raise Refusal(refusal.detail + "".join(f" --box {box_text(each)}" for each in boxes)) from None
        print_json(page) if as_json else _show_hits(client, page)
        if name_them and person_id and page["items"]:
            _name_hits(client, person_id, page["items"], even_weak=weak)
    if page["unread"]:
        unread = counted(page["unread"], "older visit")
        complain(f"{unread} cannot be searched yet, because the service is still reading the stored crops.")


def _show(strangers: list[Json], camera_names: dict[str, str]) -> None:
    def row(stranger: Json) -> tuple[object, ...]:
        cameras = sorted(camera_names.get(id, "(deleted)") for id in stranger["camera_ids"])
        first, last = local_time(stranger["first_seen"]), local_time(stranger["last_seen"])
        return stranger["visits"], first, last, ", ".join(cameras), stranger["id"]

    headers = "Visits", "First seen", "Last seen", "Cameras", "Id"
    print_table(headers, map(row, strangers), empty="There is no stranger to list.", folds=False)


def _show_hits(client: Client, page: Json) -> None:
    show_recognitions(
        client, page["items"], figure="likeness", empty="No visit that could be searched shows this face."
    )
    if "unknown_since" in page:  # A service of an earlier release does not say how far back it looked.
        for kind, since in (("without a name", page["unknown_since"]), ("with a name", page["named_since"])):
            reach = f"were searched back to {local_time(since)}" if since else "have no face left to search"
            say(f"Visits {kind} {reach}.")


def _name_hits(client: Client, person_id: str, hits: list[Json], *, even_weak: bool) -> None:
    ids = [hit["id"] for hit in hits if even_weak or not hit.get("weak")]
    remarks = []
    if ids:
        naming = {"person_id": person_id, "recognition_ids": ids}
        remarks = client.call("POST", "/v1/recognitions/name", json=naming)["warnings"]
    if len(ids) < len(hits):
        remarks.append("The weak hits were left out, since they may show a look-alike. --weak names them too.")
    count = sum(client.call("GET", f"/v1/recognitions/{id}")["person"] is not None for id in ids)
    complain("\n".join([f"Named {count} of {counted(len(hits), 'visit')}.", *remarks]))
