"""`facelearn sync`."""

import shlex
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from facelearn.service.cli.client import ApiKey, Client, DataDir, Url, upload
from facelearn.service.cli.output import AsJson, complain, counted, print_json, print_table, progress_bar
from facelearn.service.cli.staff_list import StaffList, read_staff_list
from facelearn.service.cli.sync_plan import SyncPlan, SyncStep, plan
from facelearn.service.errors import Refusal

ASKED = 500
"""How many external ids one request asks about."""
SKIPPED = "Skipped, since the person with the external id {} was erased. Remove the row, or add --readmit {}."
FILE = "A CSV or .xlsx file with the columns external_id and name, and any of groups, photo, active and valid_until."
COLUMN = "Read a field from a column with another header. name=First+Last joins two columns. May be repeated."
INTERRUPTED = "Stopped after {} of {} people. What is listed was done; run it again for the rest."


@dataclass
class _Outcome:
    faults: list[tuple[int | None, str]]
    done: list[tuple[SyncStep, list[str]]] = field(default_factory=list)
    """Each step that was begun, with the changes that were made."""


def sync(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help=FILE)],
    column: Annotated[list[str] | None, typer.Option(metavar="FIELD=HEADER", help=COLUMN)] = None,
    sheet: Annotated[
        str | None, typer.Option(help="Which sheet of a workbook to read, if several hold a list.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan, and change nothing.")] = False,
    deactivate_missing: Annotated[
        bool,
        typer.Option(
            "--deactivate-missing", help="Stop naming the people who have an external id and are missing from the list."
        ),
    ] = False,
    group: Annotated[
        list[str] | None,
        typer.Option(help="Count only people in this group as missing from the list. May be repeated."),
    ] = None,
    max_leavers: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="How many missing people may be deactivated. Without it, a list that lacks over a quarter of the "
            "people may be taken for a broken export, and then deactivates nobody.",
        ),
    ] = None,
    readmit: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Enroll the erased person with this external id again. May be repeated."),
    ] = None,
    encoding: Annotated[str, typer.Option(help="The text encoding of a CSV file.")] = "utf-8",
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Bring the enrolled people in step with a staff list.

    Exits with 1 if a row is bad. The other rows still go through.
    """
    staff, readmitted = read_staff_list(file, encoding, column or (), sheet), {id.strip() for id in readmit or ()}
    if strange := readmitted - set(staff.ids):
        raise Refusal(f"--readmit: the list has no row with the external id {min(strange)!r}.")
    with Client.find(url, api_key, data_dir) as client:
        everybody = client.items("/v1/people")["items"]
        erased = _erased(client, set(staff.ids) - {person["external_id"] for person in everybody})
        planned = plan(staff, everybody, file.parent, max_leavers, barred=erased - readmitted, groups=group or ())
        steps = planned.steps + (planned.leavers if deactivate_missing and not planned.doubt else [])
        outcome = _Outcome([*planned.faults])
        if deactivate_missing and planned.doubt:
            was = "would be" if dry_run and not as_json else "was"  # A dry run's JSON is that of the real run.
            outcome.faults.append((None, f"Nobody {was} deactivated. {planned.doubt}"))
        taken = 0
        try:
            with progress_bar() as progress:
                for step in progress.track(steps, description="Syncing"):
                    outcome.done.append((step, [*step.changes] if dry_run else []))
                    if not dry_run:
                        _take(client, step, outcome, readmits=step.external_id in readmitted)
                    taken += 1
        finally:  # Also after Ctrl-C or the service's end, since what is done by then stays done.
            if taken < len(steps):
                outcome.faults.append((None, INTERRUPTED.format(taken, len(steps))))
            _report(file, staff, planned, outcome, as_json=as_json, dry_run=dry_run)
    if planned.leavers and not deactivate_missing:
        missing = counted(len(planned.leavers), "person is", "people are")
        complain(f"{missing} not on the list, but will stay active. See --deactivate-missing.")
    if group and planned.doubt and not deactivate_missing:
        complain(planned.doubt)
    if outcome.faults:
        raise typer.Exit(1)


def _erased(client: Client, external_ids: set[str]) -> set[str]:
    ids = sorted(external_ids)
    parts = ({"external_ids": ids[start : start + ASKED]} for start in range(0, len(ids), ASKED))
    return {id for part in parts for id in client.call("POST", "/v1/people/erased", json=part)["external_ids"]}


def _take(client: Client, step: SyncStep, outcome: _Outcome, *, readmits: bool) -> None:
    """Makes a step's changes, and notes each in the outcome as soon as it is made."""
    _, made = outcome.done[-1]
    try:
        if step.details:
            path = f"/v1/people/by-external-id/{quote(step.external_id, safe='').replace('.', '%2E')}"
            client.call("PUT", path, json={**step.details, "readmit": readmits})
            made += [change for change in step.changes if change != "photo"]
        if step.photos:
            with ExitStack() as opened:
                files = [("files", upload(path, opened.enter_context(path.open("rb")))) for path in step.photos]
                fields = {"external_id": step.external_id, "photo_digest": step.photo_digest, "face": "largest"}
                enrollment = client.call("POST", "/v1/enrollments", data=fields, files=files)
            made.append("photo")
            outcome.faults += [
                (step.line, f"{each['file']}: {each['detail']}")
                for each in enrollment["rejected"]
                if each["reason"] != "duplicate"
            ]
            for warning in enrollment["warnings"]:
                complain(f"{step.name}: {warning}")
    except Refusal as refusal:
        if refusal.extra.get("status") not in (404, 409, 413, 422):
            raise
        outcome.faults.append((step.line, refusal.detail))


def _report(
    file: Path, staff: StaffList, planned: SyncPlan, outcome: _Outcome, *, as_json: bool, dry_run: bool
) -> None:
    done = [(step, changes) for step, changes in outcome.done if changes]
    if as_json:
        items = [{"line": s.line, "external_id": s.external_id, "name": s.name, "changes": own} for s, own in done]
        skipped, not_enrolled = (
            [{"line": row.line, "external_id": row.external_id} for row in own]
            for own in (planned.skipped, planned.not_enrolled)
        )
        errors = [{"line": line, "error": error} for line, error in outcome.faults]
        left_out = {"skipped": skipped, "not_enrolled": not_enrolled, "ignored_columns": staff.ignored}
        print_json({"items": items, **left_out, "errors": errors})
    else:
        rows = ((step.external_id, step.name, ", ".join(changes)) for step, changes in done)
        heading, empty = ("Would change", "Nothing would change.") if dry_run else ("Changed", "Nothing has changed.")
        print_table(("External id", "Name", heading), rows, empty=empty)
        if planned.not_enrolled:
            complain(f"Inactive rows that enroll nobody: {len(planned.not_enrolled)}.")
    if staff.ignored:
        complain(f"Ignored columns: {', '.join(staff.ignored)}. See --column.")
    for step in (step for step, _ in done if step.keeps_pass):
        complain(f"{step.name} keeps the pass that they had. To clear it, see `facelearn people change --valid-until`.")
    for row in planned.skipped:
        complain(f"{file}, {staff.unit} {row.line}: {SKIPPED.format(row.external_id, shlex.quote(row.external_id))}")
    for line, error in outcome.faults:
        complain(f"{file}, {staff.unit} {line}: {error}" if line else error)
