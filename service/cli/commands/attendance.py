"""`facelearn attendance`."""

from typing import Annotated
from urllib.parse import urlencode

import typer

from facelearn.service.cli.client import ApiKey, Client, DataDir, Url
from facelearn.service.cli.output import AsCsv, AsJson, Json, print_json, print_table, who
from facelearn.service.errors import Refusal


def attendance(
    tz: Annotated[str, typer.Option(help="The time zone of the days and times, such as Europe/Oslo.")] = "UTC",
    since: Annotated[str | None, typer.Option(help="The first day to list, such as 2026-01-05.")] = None,
    until: Annotated[str | None, typer.Option(help="List only the days before this day.")] = None,
    group: Annotated[str | None, typer.Option(help="Only people in this group.")] = None,
    camera: Annotated[str | None, typer.Option(help="Only this camera, by name or id.")] = None,
    day_starts: Annotated[
        str | None, typer.Option(help="The time at which a day starts, such as 12:00 for night shifts.")
    ] = None,
    absent: Annotated[bool, typer.Option("--absent", help="List those who were not there instead.")] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """List each person's first and last sighting, and their time inside, on each day."""
    with Client.find(url, api_key, data_dir) as client:
        given = {
            "tz": tz,
            "since": since,
            "until": until,
            "group": group,
            "camera_id": camera and client.id_of("/v1/cameras", "camera", camera),
            "day_starts": day_starts,
            "absent": absent or None,
        }
        query: Json = {name: value for name, value in given.items() if value is not None}
        if (absent or day_starts) and "/v1/presence" not in client.call("GET", "/openapi.json")["paths"]:
            raise Refusal("The service is of an earlier release, and would ignore --absent and --day-starts.")
        if group and not (as_json or as_csv):  # A program may ask for a group that has just lost its last person.
            client.check_group(group)
        if as_csv:
            return typer.echo(client.download(f"/v1/attendance.csv?{urlencode(query)}"), nl=False)
        page = client.items("/v1/attendance", **query)
    if as_json:
        return print_json(page)
    if absent:
        missing = ((r["date"], r["person"]["name"], r["person"]["external_id"] or "") for r in page["items"])
        return print_table(("Date", "Absent", "External id"), missing, empty="Nobody was absent.")
    rows = (
        (r["date"], who(r["person"], r), r["first_seen"][11:19], r["last_seen"][11:19], r["visits"], _time_inside(r))
        for r in page["items"]
    )
    return print_table(("Date", "Person", f"First ({tz})", "Last", "Visits", "Inside"), rows, empty="Nobody was seen.")


def _time_inside(row: Json) -> str:
    if "seconds_inside" not in row:  # From a service of an earlier release.
        return ""
    hours, minutes = divmod(round(row["seconds_inside"] / 60), 60)
    words = {
        f"{hours}:{minutes:02}": row["seconds_inside"],
        "(incomplete)": not row["complete"],
        "(manual)": row["manual"],
    }
    return " ".join(word for word, holds in words.items() if holds)
