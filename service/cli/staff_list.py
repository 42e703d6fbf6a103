"""Reads a staff list as a spreadsheet saves it. Ids and names stay text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import NamedTuple, TypeVar

from facelearn.pipeline.names import name_key
from facelearn.service.cli.cells import is_yes, pass_end
from facelearn.service.cli.spreadsheets import DELIMITERS, Record, lines_in, records
from facelearn.service.cli.staff_columns import REQUIRED, Columns, chosen_columns
from facelearn.service.cli.workbooks import is_workbook, sheets_in
from facelearn.service.errors import Refusal

HEADER_WITHIN = 50
MOST_LISTED = 60
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class StaffRow:
    line: int
    external_id: str
    name: str
    groups: list[str] | None
    """The person's groups, or None if the list has no column for groups."""
    photo: str
    active: bool
    has_pass_column: bool
    valid_until: datetime | None


@dataclass
class StaffList:
    unit: str
    """What messages call a place in the list: a "line" in a text file, or a "row" in a workbook."""
    ignored: list[str]
    """The headers of the columns that are not read."""
    rows: list[StaffRow] = field(default_factory=list)
    faults: list[tuple[int, str]] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)
    """Every external id on the list, including the ids of bad rows."""
    is_whole: bool = True
    """False if the list may hold somebody whose id could not be read."""


class _Table(NamedTuple):
    """What a file holds if this line is its header."""

    line: int
    columns: Columns
    rows: Iterator[Record]


def read_staff_list(path: Path, encoding: str, columns: Sequence[str] = (), sheet: str | None = None) -> StaffList:
    """Read a staff list from a CSV file or a workbook. `columns` and `sheet` are the options --column and --sheet."""
    chosen, content = chosen_columns(columns), path.read_bytes()
    if is_workbook(content):
        return _staff(path, _of_workbook(path, content, chosen, sheet), "row")
    if sheet is not None:
        raise Refusal(f"--sheet: {path} is no workbook.")
    lines = lines_in(path, content, encoding)
    starts = product(range(min(len(lines), HEADER_WITHIN)), DELIMITERS)
    return _staff(path, _likeliest(_tables((_records(lines, *start) for start in starts), chosen)), "line")


def _records(lines: list[str], start: int, delimiter: str) -> Iterator[Record]:
    for line, cells in records(lines, start, delimiter):
        yield Record(line, cells, is_unfinished=line == len(lines) and not lines[-1].endswith(("\n", "\r")))


def _of_workbook(path: Path, content: bytes, chosen: Mapping[str, str], title: str | None) -> _Table | None:
    """Find the list in the sheet called `title`, or without a title in the only visible sheet that has the header."""
    every = sheets_in(path, content)
    sheets = [each for each in every if (name_key(each.title) == name_key(title) if title else not each.is_hidden)]
    if title and not sheets:
        raise Refusal(f"{path} has no sheet {title!r}. Its sheets are {_listed(each.title for each in every)}.")
    tables = {}
    for sheet in sheets:
        if table := _likeliest(_tables((iter(sheet.rows[start:]) for start in range(HEADER_WITHIN)), chosen)):
            tables[sheet.title] = table
    if len(fitting := [title for title, table in tables.items() if not table.columns.lacking]) > 1:
        raise Refusal(f"{path} has a list on each of the sheets {_listed(fitting)}. Choose one with --sheet.")
    return _likeliest(tables.values())


def _tables(readings: Iterable[Iterator[Record]], chosen: Mapping[str, str]) -> Iterator[_Table]:
    for rows in readings:
        if (first := next(rows, None)) and first.cells and any(first.cells):
            yield _Table(first.line, Columns.of(first.cells, chosen), rows)


def _likeliest(tables: Iterable[_Table]) -> _Table | None:
    """Choose the first table whose header lacks nothing, or else the table whose header comes closest.

    The header need not be the file's first row, since titles may stand above it.
    """
    others = []
    for table in tables:
        if not table.columns.lacking:
            return table
        others.append(table)
    return max(others, key=lambda each: (len(each.columns.used), sum(map(bool, each.columns.headers))), default=None)


def _staff(path: Path, table: _Table | None, unit: str) -> StaffList:
    if table is None:
        raise Refusal(f"{path} is empty: it has no header with the columns external_id and name.")
    columns = table.columns
    found = f"{unit.capitalize()} {table.line} has {_listed(filter(None, columns.headers))}."
    if lacking := columns.lacking:
        raise Refusal(
            f"{path} has no header with the column{'s' if lacking[1:] else ''} {' and '.join(lacking)}, so nothing was "
            f"changed. {found} Say which to take, as in --column 'external_id=Employee ID'."
        )
    if columns.doubled:
        raise Refusal(f"{path}: there are two columns {columns.doubled[0]}. {found}")
    staff, first_lines = StaffList(unit, columns.ignored), dict[str, int]()
    for record in table.rows:
        cells, flaws = record.cells, [record.flaws[n] for n in columns.used if n in record.flaws]
        if cells is not None and not flaws and (not any(cells) or columns.is_header(cells)):
            continue
        values = columns.values(cells or ())
        id = values["external_id"]
        staff.ids.add(id)
        is_cut = cells is not None and len(cells) < len(columns.headers) and record.is_unfinished
        try:
            if is_cut or flaws:
                raise ValueError("The line is cut off." if is_cut else flaws[0])
            if unit == "line":
                _check_line(cells, len(columns.headers), values)
            row = _row(record.line, values)
            if id in first_lines:
                raise ValueError(f"The external id {id!r} is on {unit} {first_lines[id]} too.")
        except ValueError as error:
            staff.faults.append((record.line, str(error)))
            may_hold_others = unit == "line" and "\n" in "".join(cells or ())
            has_id = bool(id) and not _is_rounded(id) and record.flaws.keys().isdisjoint(columns.places["external_id"])
            staff.is_whole &= has_id and not (is_cut or may_hold_others)
        else:
            first_lines[id] = record.line
            staff.rows.append(row)
    return staff


def _check_line(cells: list[str] | None, width: int, values: Mapping[str, str]) -> None:
    """Raises ValueError for what can go wrong only in a file of text."""
    if cells is None:
        raise ValueError("A quotation mark is not closed.")
    if any("\n" in values[column] for column in REQUIRED):
        raise ValueError("Its id or name runs over several lines. Look for a stray quotation mark.")
    if any(cells[width:]):
        raise ValueError("It has more cells than the header. Put a cell that holds the separator in quotation marks.")


def _row(line: int, values: Mapping[str, str]) -> StaffRow:
    def read(column: str, reader: Callable[[str], T], empty: T) -> T:
        try:
            return reader(values[column]) if values.get(column) else empty
        except ValueError as error:
            raise ValueError(f"{column}: {error}") from None

    if empty := [column for column in REQUIRED if not values[column]]:
        raise ValueError(f"It has no {empty[0]}.")
    if _is_rounded(id := values["external_id"]):
        raise ValueError(f"A spreadsheet has rounded the external id to {id}. Format that column as text.")
    groups = [each.strip() for each in re.split(r"[;,|\n]", values.get("groups", "")) if each.strip()]
    return StaffRow(
        line=line,
        external_id=id,
        name=values["name"],
        groups=groups if "groups" in values else None,
        photo=values.get("photo", ""),
        active=read("active", is_yes, empty=True),
        has_pass_column="valid_until" in values,
        valid_until=read("valid_until", pass_end, empty=None),
    )


def _is_rounded(id: str) -> bool:
    return bool(re.search(r"(^| )\d([.,]\d+)?E\+\d+($| )", id, re.IGNORECASE))


def _listed(names: Iterable[str]) -> str:
    return ", ".join([repr(name[:64]) for name in names][:MOST_LISTED])
