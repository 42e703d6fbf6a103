"""`facelearn status`."""

from collections import Counter
from contextlib import suppress

import typer

from facelearn.service.cli.client import ApiKey, Client, DataDir, Url
from facelearn.service.cli.commands import findings
from facelearn.service.cli.output import AsJson, Json, print_json, say
from facelearn.service.errors import Refusal


def status(as_json: AsJson = False, url: Url = None, api_key: ApiKey = None, data_dir: DataDir = None) -> None:
    """Say how the service is doing. The exit status is 1 if it has a problem, or does not answer."""
    with Client.find(url, api_key, data_dir) as client:
        document = client.call("GET", "/v1/status")
        print_json(document) if as_json else _show(document, _findings(client))
    if document["problems"]:
        raise typer.Exit(1)


def _findings(client: Client) -> int:
    with suppress(Refusal):  # A receptionist's key may not ask, and an older service does not know.
        return int(client.call("GET", findings.PATH, params={"limit": 1})["total"])
    return 0


def _show(document: Json, found: int) -> None:
    if document["workers"]:  # A key for some cameras is told of none.
        say(f"Workers: {_by_kind(Counter(worker['kind'] for worker in document['workers']))}")
    say(f"Cameras that are not paused: {_by_kind(document['cameras'])}")
    say(f"People: {document['people']}")
    if found:
        say(f"Findings in the gallery: {found}. `facelearn findings` lists them.")
    if document["enrollments_queued"]:
        say(f"Enrollments that wait to be learned: {document['enrollments_queued']}")
    for problem in document["problems"]:
        say(f"Problem: {problem}")
    if not document["problems"]:
        say("No problems.")


def _by_kind(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in sorted(counts.items()) if count) or "none"
