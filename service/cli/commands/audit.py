"""`facelearn audit`."""

from typing import Annotated

import typer

from facelearn.service.cli.client import ApiKey, Client, DataDir, Url
from facelearn.service.cli.commands.queries import Limit, Since, Until
from facelearn.service.cli.output import AsJson, local_time, print_json, print_table


def audit(
    action: Annotated[
        str | None,
        typer.Option(
            help="Only this action, such as person.delete. Its first word, such as person, gives all of that kind."
        ),
    ] = None,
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
    if as_json:
        return print_json(page)
    rows = (
        (
            local_time(each["at"]),
            each["key"],
            each.get("description", each["action"]),  # A service of an earlier release gives no words and no names.
            each.get("subject_name") or "",
            each["subject_id"] or "",
        )
        for each in page["items"]
    )
    return print_table(("Time", "Key", "Action", "Name", "Id"), rows, empty="There is no entry.")
