"""`facelearn presence`."""

from datetime import datetime
from typing import Annotated
from urllib.parse import quote

import typer

from facelearn.service.cli.client import ApiKey, Client, DataDir, Url
from facelearn.service.cli.commands.queries import Limit
from facelearn.service.cli.output import AsJson, Json, counted, local_time, print_json, print_table, say, who
from facelearn.service.errors import Refusal

app = typer.Typer()
Somebody = Annotated[str, typer.Argument(help="The person's name, id or external id.")]
At = Annotated[
    str | None, typer.Option(help="When it happened, in local time, such as 2026-01-05T17:00. By default, now.")
]


@app.callback(invoke_without_command=True)
def presence(
    context: typer.Context,
    group: Annotated[str | None, typer.Option(help="Only people in this group.")] = None,
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """List who is inside, or add an entry or an exit that no camera saw."""
    if context.invoked_subcommand is None:
        with Client.find(url, api_key, data_dir) as client:
            page = client.items("/v1/presence", group=group)
            if group and not page["items"]:
                client.check_group(group)
            print_json(page) if as_json else _show_inside(page, client.items("/v1/cameras")["items"])


@app.command("in")
def sign_in(
    context: typer.Context,
    person: Somebody,
    at: At = None,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Record by hand that a person came in."""
    with Client.under(context, url, api_key, data_dir) as client:
        _add(client, person, inside=True, at=at)


@app.command("out")
def sign_out(
    context: typer.Context,
    person: Somebody,
    at: At = None,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Record by hand that a person went out."""
    with Client.under(context, url, api_key, data_dir) as client:
        _add(client, person, inside=False, at=at)


@app.command()
def manual(
    context: typer.Context,
    limit: Limit = 50,
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """List the entries and exits that were added by hand, latest first."""
    with Client.under(context, url, api_key, data_dir) as client:
        page = client.items("/v1/passages", most=limit)
    print_json(page) if as_json else _show_passages(page["items"])


@app.command()
def undo(
    context: typer.Context,
    passage: Annotated[str, typer.Argument(help="The id that `presence manual` lists.")],
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Take back an entry or an exit that was added by hand."""
    with Client.under(context, url, api_key, data_dir) as client:
        client.call("DELETE", f"/v1/passages/{quote(passage, safe='')}")
    say("The passage is taken back.")


def _add(client: Client, person: str, *, inside: bool, at: str | None) -> None:
    try:
        at = at and datetime.fromisoformat(at).astimezone().isoformat()
    except (ValueError, OverflowError):
        raise Refusal(f"--at: {at!r} is not a time such as 2026-01-05T17:00.") from None
    by_external_id = client.items("/v1/people", external_id=person)["items"]
    id = by_external_id[0]["id"] if by_external_id else client.id_of("/v1/people", "person", person)
    _show_passages([client.call("PUT", f"/v1/presence/{id}", json={"inside": inside, "at": at})])


def _show_inside(page: Json, cameras: list[Json]) -> None:
    names = {camera["id"]: camera["name"] for camera in cameras}
    rows = (
        (who(r["person"], r), r["person"]["external_id"] or "", local_time(r["since"]), _door(r, names), _caveats(r))
        for r in page["items"]
    )
    print_table(("Person", "External id", "Since", "Door", "Note"), rows, empty="Nobody is known to be inside.")
    say(
        f"Inside: {len(page['items'])}. Without a name in the last {counted(page['doubtful_hours'], 'hour')}: "
        f"{page['nameless_entries']} in, {page['nameless_exits']} out."
    )
    if not any(camera["direction"] for camera in cameras):
        say("No camera has a direction. Give one with `facelearn cameras change NAME --direction in`.")
    say(page["notice"])


def _show_passages(passages: list[Json]) -> None:
    rows = ((p["person"]["name"], "in" if p["inside"] else "out", local_time(p["at"]), p["id"]) for p in passages)
    print_table(("Person", "Went", "At", "Id"), rows, empty="No passage was added by hand.")


def _door(row: Json, names: dict[str, str]) -> str:
    return "(manual)" if row["manual"] else names.get(row["camera_id"], "(removed)")


def _caveats(row: Json) -> str:
    caveats = {"doubtful: no exit was seen": row["doubtful"], "inactive: no longer named": not row["active"]}
    return "; ".join(caveat for caveat, holds in caveats.items() if holds)
