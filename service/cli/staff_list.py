"""A staff list as a spreadsheet saves it. Every cell stays text."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from facelearn.pipeline.names import search_key
from facelearn.service.cli.spreadsheets import DELIMITERS, read_lines, records
from facelearn.service.errors import Refusal

HEADER_WITHIN = 50
COLUMNS = {
    "externalid": "external_id",
    "name": "name",
    "groups": "groups",
    "group": "groups",
    "photo": "photo",
    "photos": "photo",
}


@dataclass(frozen=True)
class StaffRow:
    line: int
    external_id: str
    name: str
    groups: list[str] | None
    """None if the list has no such column."""
    photo: str


@dataclass
class StaffList:
    rows: list[StaffRow] = field(default_factory=list)
    faults: list[tuple[int, str]] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)
    """Those of bad rows too."""
    is_whole: bool = True
    """False if somebody may be on it whose id could not be read."""


def read_staff_list(path: Path, encoding: str) -> StaffList:
    lines = read_lines(path, encoding)
    start, delimiter, header = _header(path, lines)
    staff, first_lines = StaffList(), dict[str, int]()
    for line, cells in records(lines, start + 1, delimiter):
        if cells is not None and (not any(cells) or _names(cells) == header):
            continue
        values = dict(zip(header, cells or (), strict=False))
        id = values.get("external_id", "")
        is_unfinished = line == len(lines) and not lines[-1].endswith(("\n", "\r"))
        is_cut = cells is not None and len(cells) < len(header) and is_unfinished
        fault = "The line is cut off." if is_cut else _fault(cells, header, values)
        if id in first_lines and not fault:
            fault = f"The external id {id!r} is on line {first_lines[id]} too."
        staff.ids.add(id)
        if fault:
            staff.faults.append((line, fault))
            staff.is_whole &= not is_cut and bool(id) and not _is_rounded(id) and "\n" not in "".join(cells or ())
        else:
            first_lines[id] = line
            groups = [each.strip() for each in re.split(r"[;,|\n]", values.get("groups", "")) if each.strip()]
            staff.rows.append(
                StaffRow(line, id, values["name"], groups if "groups" in header else None, values.get("photo", ""))
            )
    return staff


def _header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """Titles may stand above it."""
    for (number, line), delimiter in product(enumerate(lines[:HEADER_WITHIN]), DELIMITERS):
        with suppress(csv.Error):
            header = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if {"external_id", "name"} <= set(header):
                if twice := [name for name in header if name and header.count(name) > 1]:
                    raise Refusal(f"{path}, line {number + 1}: there are two columns {twice[0]}.")
                return number, delimiter, header
    raise Refusal(f"{path} has no header with the columns external_id and name, so nothing was changed.")


def _names(cells: list[str]) -> list[str]:
    return [COLUMNS.get(search_key(cell).replace(" ", ""), "") for cell in cells]


def _fault(cells: list[str] | None, header: list[str], values: dict[str, str]) -> str | None:
    if cells is None:
        return "A quotation mark is not closed."
    if any("\n" in values.get(column, "") for column in ("external_id", "name")):
        return "Its id or name runs over several lines. Look for a stray quotation mark."
    if any(cells[len(header) :]):
        return "It has more cells than the header. Put a cell that holds the separator in quotation marks."
    if empty := [column for column in ("external_id", "name") if not values.get(column)]:
        return f"It has no {empty[0]}."
    if _is_rounded(values["external_id"]):
        return f"A spreadsheet has rounded the external id to {values['external_id']}. Format that column as text."
    return None


def _is_rounded(id: str) -> bool:
    return bool(re.fullmatch(r"\d([.,]\d+)?E\+\d+", id, re.IGNORECASE))
