"""`facelearn findings`."""

from typing import Annotated

import typer

from facelearn.service.cli.client import ApiKey, Client, DataDir, Url
from facelearn.service.cli.output import AsJson, Json, complain, print_json, say
from facelearn.service.errors import Refusal

PATH = "/v1/gallery/findings"
WORDS = {
    "misplaced_sample": "{samples} of {person} may show {other}.",
    "same_face": "{person} and {other} may be one person. Merge them only if they are not twins or siblings.",
    "lookalikes": "{person} and {other} look alike. Enroll both again, on the camera that will see them.",
    "weak_samples": "{person} has only weak samples. Enroll a sharp photo from the front.",
}


def findings(
    fix: Annotated[
        bool,
        typer.Option(
            "--fix", help="Go through the findings, and ask whether to move or delete samples, or to merge people."
        ),
    ] = False,
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """List misplaced samples, one face under two names, look-alikes, and people with only weak samples."""
    if fix and as_json:
        raise typer.BadParameter("--fix asks questions, so it does not go with --json.")
    with Client.find(url, api_key, data_dir) as client:
        is_complete = client.call("GET", PATH, params={"limit": 1})["complete"]
        page = client.items(PATH)
        if as_json:
            print_json(page | {"total": len(page["items"]), "complete": is_complete})
        elif fix:
            _go_through(client, page["items"])
        else:
            for finding in page["items"]:
                _show(finding)
    if not is_complete:
        complain("The gallery is still being checked, so there may be more.")
    elif not (page["items"] or as_json):
        say("No findings.")


def _show(finding: Json) -> None:
    ids, other = finding["sample_ids"], finding["other"]
    samples = "A sample" if len(ids) == 1 else f"{len(ids)} samples"
    names = {"person": finding["person"]["name"], "other": other["name"] if other else "somebody who is not enrolled"}
    say(WORDS[finding["kind"]].format(samples=samples, **names))
    say(f"  Samples: {' '.join(ids)}")


def _go_through(client: Client, left: list[Json]) -> None:
    """Show each finding, and offer to mend it.

    The findings are read again after each change, since one change may settle or alter other findings.
    """
    shown: set[tuple[str, ...]] = set()
    while left:
        finding, *left = left
        if (key := (finding["kind"], *finding["sample_ids"])) not in shown:
            shown.add(key)
            _show(finding)
            if _cure(client, finding):
                left = client.items(PATH)["items"]


def _cure(client: Client, finding: Json) -> bool:
    """Ask whether to mend a finding, and mend it if the user agrees. Return whether anything was changed."""
    kind, person, other = finding["kind"], finding["person"], finding["other"]
    if kind == "same_face" and typer.confirm(f"  Merge {person['name']} into {other['name']}?"):
        client.call("POST", f"/v1/people/{person['id']}/merge", json={"into": other["id"]})
        return True
    if kind == "misplaced_sample" and typer.confirm(f"  Move to {other['name']}?" if other else "  Delete?"):
        for id in finding["sample_ids"]:
            _take_away(client, id, other)
        return True
    return False


def _take_away(client: Client, id: str, receiver: Json | None) -> None:
    """Move a sample to `receiver`. Delete it instead if there is no receiver, or if they have that very sample."""
    try:
        if receiver:
            client.call("PATCH", f"/v1/samples/{id}", json={"person_id": receiver["id"]})
        else:
            client.call("DELETE", f"/v1/samples/{id}")
    except Refusal as refusal:
        if refusal.extra.get("reason") == "duplicate":
            _take_away(client, id, None)
        elif id not in refusal.detail:  # It may be gone: a learned sample leaves with the one that it came of.
            raise
