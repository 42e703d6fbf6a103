"""What it takes to bring the gallery in step with a staff list."""

import hashlib
import re
import sys
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from facelearn.pipeline.names import checked_name, name_key
from facelearn.service.cli.folders import files_in
from facelearn.service.cli.output import Json
from facelearn.service.cli.staff_list import StaffList, StaffRow

FEW_LEAVERS, USUAL_SHARE = 3, 0.25


@dataclass(frozen=True, kw_only=True)
class SyncStep:
    line: int | None
    external_id: str
    name: str
    changes: list[str]
    details: Json = field(default_factory=dict)
    """The body of the PUT request that changes the person. It is empty if only the photos have changed."""
    photos: list[Path] = field(default_factory=list)
    photo_digest: str | None = None
    keeps_pass: bool = False
    """Whether the person gets the id and keeps a pass that the list does not mention, like a visitor who was hired."""


@dataclass
class SyncPlan:
    steps: list[SyncStep]
    faults: list[tuple[int, str]]
    leavers: list[SyncStep]
    doubt: str | None
    """Why the list is not trusted to say who has left."""
    skipped: list[StaffRow]
    not_enrolled: list[StaffRow]
    """The inactive rows of people who are not in the gallery, and so are not put into it."""


def plan(
    staff: StaffList,
    everybody: list[Json],
    folder: Path,
    most_leavers: int | None,
    barred: Set[str] = frozenset(),
    groups: Sequence[str] = (),
) -> SyncPlan:
    """Compare a staff list with `everybody` in the gallery, and work out the changes. Nothing is changed yet.

    `barred` are the external ids of people who were erased. With `groups`, only their members can be leavers.
    """
    linked = {person["external_id"]: person for person in everybody if person["external_id"]}
    absent = {id: person for id, person in linked.items() if id not in staff.ids}
    by_number = {_number(id): id for id in absent}
    listed, stored = (
        Counter(map(name_key, names)) for names in ([r.name for r in staff.rows], [p["name"] for p in everybody])
    )
    free = {
        key: p
        for p in everybody
        if not p["external_id"] and (listed[key := name_key(p["name"])], stored[key]) == (1, 1)
    }
    steps, faults, skipped, not_enrolled = [], list(staff.faults), list[StaffRow](), list[StaffRow]()
    for row in staff.rows:
        if row.external_id in barred:
            (skipped if row.active else not_enrolled).append(row)
            continue
        try:
            if row.external_id not in linked and (was := by_number.get(_number(row.external_id))):
                absent.pop(was, None)
                raise ValueError(f"The external id {row.external_id} was {was}. Format that column as text.")
            person = linked.get(row.external_id) or free.get(name_key(row.name))
            if person is None and not row.active:
                not_enrolled.append(row)
            elif (step := _step(row, person, folder)).changes:
                steps.append(step)
        except (ValueError, OSError) as error:
            faults.append(
                (row.line, f"{error.filename}: {error.strerror}." if isinstance(error, OSError) else str(error))
            )
    wanted = set(map(name_key, groups))
    may_leave = {
        id
        for id, person in linked.items()
        if person["active"] and not (wanted and wanted.isdisjoint(map(name_key, person["groups"])))
    }
    leavers = [
        SyncStep(
            line=None,
            external_id=id,
            name=person["name"],
            changes=["leaves"],
            details={"name": person["name"], "active": False},
        )
        for id, person in absent.items()
        if id in may_leave
    ]
    doubt = _strange_group(groups, staff, everybody) or _doubt(staff, len(leavers), len(may_leave), most_leavers)
    return SyncPlan(steps, sorted(faults), leavers, doubt, skipped, not_enrolled)


def _step(row: StaffRow, person: Json | None, folder: Path) -> SyncStep:
    name, changes = checked_name(row.name, sys.maxsize), list[str]()
    details: Json = {"name": name, "adopt": person is not None}
    if person is None or person["external_id"] is None:
        changes.append("gets the id" if person else "joins")
    stored_end = _stored_end(person)
    end = row.valid_until if row.has_pass_column else stored_end
    is_named = row.active and (end is None or end > datetime.now(UTC))
    if person and is_named and not person["active"] and not (person.get("lapsed") and end == stored_end):
        changes.append("returns")
        details["active"] = True
    if person and not row.active and (person["active"] or person.get("lapsed")):
        changes.append("leaves")
        details["active"] = False
    if person and person["name"] != name:
        changes.append("renamed")
    if row.groups is not None:
        details["groups"] = row.groups
        if person and set(map(name_key, row.groups)) != set(map(name_key, person["groups"])):
            changes.append("groups")
    if end != stored_end:
        changes.append("pass")
        details["valid_until"] = end.isoformat() if end else None
    details = details if changes else {}
    photos = _photos(row.photo, folder) if is_named else []
    digest = hashlib.sha256(b"".join(sorted(map(_digest, photos)))).hexdigest()
    if photos and digest != (person and person["photo_digest"]):
        changes.append("photo")
    else:
        photos = []
    return SyncStep(
        line=row.line,
        external_id=row.external_id,
        name=name,
        changes=changes,
        details=details,
        photos=photos,
        photo_digest=digest,
        keeps_pass="gets the id" in changes and end is not None and not row.has_pass_column,
    )


def _stored_end(person: Json | None) -> datetime | None:
    """When the person's pass ends, or None. A service of an earlier release gives no such field."""
    return datetime.fromisoformat(person["valid_until"]) if person and person.get("valid_until") else None


def _photos(cell: str, folder: Path) -> list[Path]:
    """The photos that a cell names: a file or a folder, or several with ; between them. Paths start at `folder`."""
    if not cell:
        return []
    names = [cell] if (folder / cell).exists() else filter(None, map(str.strip, cell.replace("\\", "/").split(";")))
    if photos := list(files_in(folder / name for name in names)):
        return photos
    raise ValueError(f"There is no photo in {cell}.")


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _number(id: str) -> str:
    """An id without leading zeros and without a trailing .0, since a spreadsheet may have changed those."""
    return re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", id)


def _strange_group(groups: Sequence[str], staff: StaffList, everybody: list[Json]) -> str | None:
    """A message about the first of `groups` that nobody is in, in the gallery or on the list. It is probably a typo."""
    lists = [*(row.groups or () for row in staff.rows), *(person["groups"] for person in everybody)]
    known = {name_key(group): group for own in lists for group in own}
    if not (strange := [group for group in groups if name_key(group) not in known]):
        return None
    return f"Nobody is in the group {strange[0]!r}. The groups are: {', '.join(sorted(known.values())) or 'none'}."


def _doubt(staff: StaffList, leaving: int, active: int, most: int | None) -> str | None:
    if not leaving:
        return None
    if not staff.rows:
        return "The list has nobody on it."
    if not staff.is_whole:
        return "A line of the list is cut off or has no readable id."
    if leaving > (min(max(FEW_LEAVERS, USUAL_SHARE * active), max(active / 2, 1)) if most is None else most):
        return f"{leaving} of {active} are missing, as if it were cut off. If it is whole, add --max-leavers {leaving}."
    return None
