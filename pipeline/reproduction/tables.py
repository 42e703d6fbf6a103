"""Tables of numbers with a label in the last column."""

import csv
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facelearn.models.kernels import Reals


class CannotReproduce(Exception):
    """The message names the cause, for the user."""


class Table(NamedTuple):
    rows: Reals
    labels: NDArray[Any]

    def take(self, which: NDArray[Any] | slice) -> "Table":
        return Table(self.rows[which], self.labels[which])


def read_table(path: Path, *, features: int | None = None, low: float = -math.inf, high: float = math.inf) -> Table:
    """Blank rows are skipped, and so are rows without any number above the first row of data."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = [[cell.strip() for cell in cells] for cells in csv.reader(file, skipinitialspace=True)]
    except (UnicodeDecodeError, csv.Error) as error:
        raise CannotReproduce(f"{path} is not comma-separated text in UTF-8: {error}.") from None
    rows: list[list[float | None]] = []
    labels = []
    for number, cells in enumerate(lines, 1):
        while cells and not cells[-1]:
            cells.pop()
        values = [_number(cell) for cell in cells]
        if not cells or (not rows and all(value is None for value in values)):
            continue
        features = features or max(len(cells) - 1, 1)
        if len(cells) != features + 1:
            found = f"{len(cells)} values between commas, and not {features} features and a label"
            raise CannotReproduce(f"Line {number} of {path} has {found}.")
        for cell, value in zip(cells[:-1], values, strict=False):
            if value is None or not low <= value <= high:
                wanted = "a number" if value is None else f"between {low:g} and {high:g}"
                raise CannotReproduce(f"Line {number} of {path} has {cell[:40]!r}, which is not {wanted}.")
        rows.append(values[:-1])
        labels.append(cells[-1].casefold() if values[-1] is None else f"{values[-1]:.15g}")
    if not rows:
        raise CannotReproduce(f"{path} has no row of numbers with commas between them.")
    return Table(np.array(rows), np.array(labels))


def _number(cell: str) -> float | None:
    try:
        return float(cell) if math.isfinite(float(cell)) else None
    except ValueError:
        return None
