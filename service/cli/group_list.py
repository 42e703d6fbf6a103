"""The file of `evaluate --by`: a person's folder in the first column, and their group in the second."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from facelearn.pipeline.names import name_key
from facelearn.service.cli.spreadsheets import DELIMITERS, read_lines, records
from facelearn.service.errors import Refusal


@dataclass(frozen=True)
class GroupList:
    path: Path
    members: dict[str, list[str]]
    """Each group's people, in order of the groups' names."""
    header: int | None
    """The number of the line that is taken for the header, if there is a header."""
    warnings: list[str]


class _Row(NamedTuple):
    line: int
    name: str
    group: str
    person: str | None
    """The person whom the row names, or None if no folder has that name."""


def read_group_list(path: Path, encoding: str, people: Collection[str]) -> GroupList:
    """Read which of `people` is in which group, with warnings about the rows and people that are left out.

    Names that differ only in case, spacing or Unicode form are the same name. That holds for groups too.
    """
    from facelearn.pipeline.evaluation.report import some

    rows = _read(path, encoding, {name_key(person): person for person in people})
    grouped = _each_once(path, rows)
    if not grouped:
        raise Refusal(
            f"{path} puts nobody in a group. Each row takes the name of a person's folder and then their group, "
            f"such as: {min(people)},adult"
        )
    spellings: dict[str, str] = {}
    members: dict[str, list[str]] = {}
    for person, row in grouped.items():
        members.setdefault(spellings.setdefault(name_key(row.group), row.group), []).append(person)

    warnings = []
    header = _header(rows)
    if strays := [f"{row.name!r} on line {row.line}" for row in rows if not row.person and row.line != header]:
        warnings.append(f"A row of {path.name} that matches no folder is left out: {some(strays)}.")
    if others := sorted(set(people) - grouped.keys()):
        warnings.append(f"A person without a group in {path.name} counts only in the overall figures: {some(others)}.")
    in_order = {group: sorted(members[group]) for group in sorted(members, key=_place)}
    return GroupList(path, in_order, header, warnings)


def _read(path: Path, encoding: str, people: Mapping[str, str]) -> list[_Row]:
    """Read the rows that are not blank. The separator is the one with which the most rows name a folder."""
    lines = read_lines(path, encoding)

    def rows(delimiter: str) -> Iterator[_Row]:
        for line, cells in records(lines, 0, delimiter):
            if cells and any(cells):
                name, group, *_ = (" ".join(cell.split()) for cell in [*cells, ""])
                yield _Row(line, name, group, people.get(name_key(name)))

    delimiter = max(DELIMITERS, key=lambda each: sum(bool(row.person) for row in rows(each)))
    for line, cells in records(lines, 0, delimiter):
        if cells is None:
            raise Refusal(f"{path}, line {line}: a quotation mark is not closed.")
    return list(rows(delimiter))


def _each_once(path: Path, rows: list[_Row]) -> dict[str, _Row]:
    """For each person, find the first row that gives them a group. Refuse a person who is in two groups."""
    grouped: dict[str, _Row] = {}
    for row in rows:
        if row.person and row.group:
            first = grouped.setdefault(row.person, row)
            if name_key(first.group) != name_key(row.group):
                raise Refusal(
                    f"{path} puts {row.person} in two groups: {first.group!r} on line {first.line}, "
                    f"and {row.group!r} on line {row.line}. Keep one of them."
                )
    return grouped


def _header(rows: list[_Row]) -> int | None:
    """Find the header's line number, or None if the file has no header.

    The first row with two cells is the header, unless it names a folder, or a group that another row has too.
    """
    first, *rest = (row for row in rows if row.group)
    return None if first.person or name_key(first.group) in {name_key(row.group) for row in rest} else first.line


def _place(group: str) -> list[str | int]:
    """A key that sorts groups by name, and the numbers in their names by value, so that 2 comes before 10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name_key(group))]
