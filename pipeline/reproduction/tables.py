"""Tables of numbers with a label in the last column."""

import csv
import io
import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facelearn.models.arrays import Reals

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas"}
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


class CannotReproduce(Exception):
    """Raised when an experiment cannot be run on the given files. The message names the cause, for the user."""


class Table(NamedTuple):
    rows: Reals
    labels: NDArray[Any]

    def take(self, which: NDArray[Any] | slice) -> "Table":
        return Table(self.rows[which], self.labels[which])


def read_table(path: Path, *, features: int | None = None, low: float = -math.inf, high: float = math.inf) -> Table:
    """Read a table from a text file. Raises CannotReproduce if a row is malformed.

    Blank rows are skipped, and so are rows without any number above the first row of data.
    """
    separator, lines = _lines(path)
    if not lines:
        raise CannotReproduce(f"{path} has no row of numbers with commas, semicolons or tabs between them.")
    features = features or max(len(next(iter(lines.values()))) - 1, 1)
    rows, labels = [], []
    for number, cells in lines.items():
        if len(cells) != features + 1:
            found = f"{len(cells)} values between {SEPARATORS[separator]}, and not {features} features and a label"
            raise CannotReproduce(f"Line {number} of {path} has {found}.")
        *values, label = map(_number, cells)
        for cell, value in zip(cells, values, strict=False):
            if value is None or not low <= value <= high:
                wanted = "a number" if value is None else f"between {low:g} and {high:g}"
                raise CannotReproduce(f"Line {number} of {path} has {cell[:40]!r}, which is not {wanted}.")
        rows.append(values)
        labels.append(cells[-1].casefold() if label is None else f"{label:.15g}")
    _check_decimals(path, separator, lines)
    return Table(np.array(rows), np.array(labels))


def _lines(path: Path) -> tuple[str, dict[int, list[str]]]:
    """The separator that gives the most numbers, and the cells of the rows of data by line number."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise CannotReproduce(f"{path} is not text in UTF-8: {error}.") from None
    readings = {}
    for separator in SEPARATORS:
        # Under the wrong separator, a quote may open a cell that never ends.
        with suppress(csv.Error):
            readings[separator] = _split(text, separator)
    return max(readings.items(), key=lambda reading: _numbers_in(reading[1]), default=(",", {}))


def _split(text: str, separator: str) -> dict[int, list[str]]:
    reader, lines = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), dict[int, list[str]]()
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and (lines or any(_number(cell) is not None for cell in cells)):
            lines[reader.line_num] = cells
    return lines


def _numbers_in(lines: dict[int, list[str]]) -> int:
    return sum(_number(cell) is not None for cells in lines.values() for cell in cells)


def _check_decimals(path: Path, separator: str, lines: dict[int, list[str]]) -> None:
    """Raise CannotReproduce unless the table's points or commas are clearly decimal marks.

    Either may also set off thousands.
    """
    points, commas = (
        [(number, cell) for number, cells in lines.items() for cell in cells[:-1] if mark in cell] for mark in ".,"
    )
    if points and commas:
        found = "Line {} of {path} has {!r}, and line {} has {!r}".format(*points[0], *commas[0], path=path)
        raise CannotReproduce(f"{found}. Save it with one decimal mark, and no mark between thousands.")
    doubtful = commas if separator == "," else commas or points
    if doubtful and all(THOUSANDS.fullmatch(cell) for _, cell in doubtful):
        found = "Line {} of {path} has {!r}, which may be thousands or decimals".format(*doubtful[0], path=path)
        raise CannotReproduce(f"{found}. Save it with no mark between thousands, or with another number of decimals.")


def _number(cell: str) -> float | None:
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None
