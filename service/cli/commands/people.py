"""`facelearn people`."""

from pathlib import Path
from typing import Annotated

import typer

from facelearn.pipeline.names import name_key
from facelearn.service.cli.cells import pass_end
from facelearn.service.cli.client import ApiKey, Client, DataDir, Url
from facelearn.service.cli.output import AsJson, Json, complain, counted, local_time, print_json, print_table, say
from facelearn.service.errors import Refusal

app = typer.Typer()
SHOWN = 1000
Who = Annotated[str, typer.Argument(help="The person's name or id.")]
VALID_UNTIL = (
    "The last day of the person's pass, or the local time at which it ends, such as 2026-01-31T17:00. "
    "An empty value means no end."
)


@app.callback(invoke_without_command=True)
def people(
    context: typer.Context,
    search: Annotated[str | None, typer.Option(help="Only names with these words, or parts of words.")] = None,
    group: Annotated[str | None, typer.Option(help="Only people in this group.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="How many people to show.", show_default="1,000; all with --json")
    ] = None,
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """List the enrolled people, or change, export or delete one."""
    if context.invoked_subcommand is None:
        with Client.find(url, api_key, data_dir) as client:
            page = client.items("/v1/people", most=limit or (None if as_json else SHOWN), q=search, group=group)
        if as_json:
            print_json(page)
        else:
            _show(page["items"], empty="Nobody has such a name." if search else "Nobody is enrolled.")
            if page["next_cursor"]:
                complain("There are more. See --search and --limit.")


@app.command()
def rename(
    context: typer.Context,
    person: Who,
    name: Annotated[str, typer.Argument(help="The new name.")],
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Give a person another name."""
    with Client.under(context, url, api_key, data_dir) as client:
        renamed = client.call(
            "PATCH", f"/v1/people/{client.id_of('/v1/people', 'person', person)}", json={"name": name}
        )
    print_json(renamed) if as_json else _show([renamed])


@app.command()
def change(
    context: typer.Context,
    person: Who,
    external_id: Annotated[
        str | None, typer.Option(help="The person's id in another system. An empty value removes it.")
    ] = None,
    groups: Annotated[str | None, typer.Option(help="All of the person's groups, with commas between them.")] = None,
    active: Annotated[
        bool | None, typer.Option("--active/--inactive", help="Whether the service names the person when it sees them.")
    ] = None,
    valid_until: Annotated[str | None, typer.Option(help=VALID_UNTIL)] = None,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Change a person's details."""
    body: Json = {} if active is None else {"active": active}
    body |= {} if external_id is None else {"external_id": external_id or None}
    body |= {} if groups is None else {"groups": [group for group in groups.split(",") if group.strip()]}
    if valid_until is not None:
        try:
            end = pass_end(valid_until)
        except ValueError as error:
            raise Refusal(f"--valid-until: {error}") from None
        body["valid_until"] = end.isoformat() if end else None
    with Client.under(context, url, api_key, data_dir) as client:
        _show([client.call("PATCH", f"/v1/people/{client.id_of('/v1/people', 'person', person)}", json=body)])


@app.command()
def merge(
    context: typer.Context,
    person: Who,
    into: Annotated[str, typer.Argument(help="The name or id of the person who stays.")],
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Merge two people who are really one. The first person's samples and visits go to the second."""
    with Client.under(context, url, api_key, data_dir) as client:
        id, other = (client.id_of("/v1/people", "person", each) for each in (person, into))
        _show([client.call("POST", f"/v1/people/{id}/merge", json={"into": other})])


@app.command()
def split(
    context: typer.Context,
    person: Who,
    name: Annotated[
        str,
        typer.Argument(
            help="The name of somebody who was merged into this person. With --sample, the new person's name."
        ),
    ],
    sample: Annotated[
        list[str] | None, typer.Option(help="The id of a sample to move to the new person. May be repeated.")
    ] = None,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Undo a merge, or move some of a person's samples to a new person."""
    with Client.under(context, url, api_key, data_dir) as client:
        path = f"/v1/people/{client.id_of('/v1/people', 'person', person)}"
        merged = [
            m["id"] for m in client.items(f"{path}/merges")["items"] if name_key(name) in (m["id"], name_key(m["name"]))
        ]
        if not (sample or merged):
            raise Refusal(f"Nobody called {name!r} was merged into {person}. To split by samples, give --sample.")
        body = {"name": name, "sample_ids": sample} if sample else {"merged_id": merged[0]}
        _show([client.call("POST", f"{path}/split", json=body)])


@app.command()
def delete(
    context: typer.Context,
    person: Who,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Erase a person, with their samples and their history."""
    with Client.under(context, url, api_key, data_dir) as client:
        id = client.id_of("/v1/people", "person", person)
        if not yes:
            typer.confirm(f"Erase {person}, with their samples and history?", abort=True)
        client.call("DELETE", f"/v1/people/{id}")
    say(f"Erased {person}.")


@app.command()
def export(
    context: typer.Context,
    person: Who,
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The ZIP file to write.")],
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Write all that is held on a person to a file."""
    with Client.under(context, url, api_key, data_dir) as client:
        content = client.download(f"/v1/people/{client.id_of('/v1/people', 'person', person)}/export")
    file.touch(mode=0o600)
    file.write_bytes(content)
    say(f"Wrote {file}.")


def _show(people: list[Json], empty: str = "") -> None:
    is_staffed = any(person["external_id"] or person["groups"] for person in people)
    has_passes = any(person.get("valid_until") for person in people)
    rows = [
        (
            p["name"] + ("" if p["active"] else " (pass ended)" if p.get("lapsed") else " (inactive)"),
            p["samples"],
            p["id"],
            *(p["external_id"] or "", ", ".join(p["groups"])) * is_staffed,
            *([local_time(p["valid_until"]) if p["valid_until"] else ""] if has_passes else []),
        )
        for p in people
    ]
    headers = "Name", "Samples", "Id", *("External id", "Groups") * is_staffed, *(["Valid until"] if has_passes else [])
    print_table(headers, rows, empty=empty)
    for person in people:
        if person["unusable_samples"]:
            unusable = counted(person["unusable_samples"], "sample is", "samples are")
            say(f"{person['name']}: {unusable} kept, but of no use to this front end.")
