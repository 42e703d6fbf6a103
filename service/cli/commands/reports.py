"""`facelearn attendance` and `facelearn audit`."""

from typing import Annotated
from urllib.parse import urlencode

import typer

from facelearn.service.cli.client import ApiKey, Client, DataDir, Url
from facelearn.service.cli.commands.queries import Limit, Since, Until
from facelearn.service.cli.output import AsCsv, AsJson, Json, local_time, print_json, print_table, who


def attendance(
    tz: Annotated[str, typer.Option(help="The time zone whose days count, such as Europe/Oslo.")] = "UTC",
    since: Annotated[str | None, typer.Option(help="The first day, such as 2026-01-05.")] = None,
    until: Annotated[str | None, typer.Option(help="The day after the last.")] = None,
    group: Annotated[str | None, typer.Option(help="Only people in this group.")] = None,
    camera: Annotated[str | None, typer.Option(help="Only this camera, by name or id.")] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """List each person's first and last sighting on each day."""
    with Client.find(url, api_key, data_dir) as client:
        given = {
            "tz": tz,
            "since": since,
            "until": until,
            "group": group,
            "camera_id": camera and client.id_of("/v1/cameras", "camera", camera),
        }
        query: Json = {name: value for name, value in given.items() if value is not None}
        if as_csv:
            return typer.echo(client.download(f"/v1/attendance.csv?{urlencode(query)}"), nl=False)
        page = client.items("/v1/attendance", **query)
    rows = (
        (r["date"], who(r["person"], r), r["first_seen"][11:19], r["last_seen"][11:19], r["visits"])
        for r in page["items"]
    )
    return (
        print_json(page)
        if as_json
        else print_table(("Date", "Person", f"First ({tz})", "Last", "Visits"), rows, empty="Nobody was seen.")
    )


def audit(
    action: Annotated[str | None, typer.Option(help="Such as person.delete, or person.")] = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 50,
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """List who changed, exported or searched what, newest first."""
    with Client.find(url, api_key, data_dir) as client:
        page = client.items("/v1/audit", most=limit, action=action, since=since, until=until)
    rows = ((local_time(each["at"]), each["key"], each["action"], each["subject_id"] or "") for each in page["items"])
    print_json(page) if as_json else print_table(("Time", "Key", "Action", "Id"), rows, empty="There is no entry.")
