"""The sheets of an .xlsx file, with each cell as text."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from facelearn.service.cli.spreadsheets import Record, cell_text
from facelearn.service.errors import Refusal

ZIP, OLD_OR_ENCRYPTED = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MOST_MEGABYTES = 100
"""The largest size of an unpacked workbook. Its pictures do not count, since they are not read."""
MOST_ROWS, MOST_COLUMNS = 2**20, 1000
EXACT_DIGITS = 15
MASK_PART = r'"([^"]*)"|\\(.)|([-0 ])'


class Sheet(NamedTuple):
    title: str
    is_hidden: bool
    rows: list[Record]
    """The rows that are not empty."""


def is_workbook(content: bytes) -> bool:
    return content.startswith((ZIP, OLD_OR_ENCRYPTED))


def sheets_in(path: Path, content: bytes) -> list[Sheet]:
    if content.startswith(OLD_OR_ENCRYPTED):
        raise Refusal(f"{path} has a password, or is an old .xls file. Save it as .xlsx without a password, or as CSV.")
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about features that do not concern a cell's value.
            return _sheets(path, content)
    except Refusal:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        cause = str(error).partition("\n")[0][:200]
        raise Refusal(f"{path} is damaged, or is no .xlsx workbook ({cause}). Save it as .xlsx or as CSV.") from None


def _sheets(path: Path, content: bytes) -> list[Sheet]:
    from openpyxl import load_workbook

    with ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist() if "/media/" not in part.filename) > MOST_MEGABYTES * 1e6:
            raise Refusal(f"{path} unpacks to over {MOST_MEGABYTES} MB. Save the list's sheet alone, or as CSV.")
        # A program that cannot calculate may store 0 for each formula, and ask the spreadsheet to do that.
        has_false_zeros = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    with (
        closing(load_workbook(io.BytesIO(content), read_only=True, keep_links=False, data_only=True)) as values,
        closing(load_workbook(io.BytesIO(content), read_only=True, keep_links=False)) as formulas,
    ):
        return [
            Sheet(own.title, own.sheet_state != "visible", list(_rows(own, typed, has_false_zeros=has_false_zeros)))
            for own, typed in zip(values.worksheets, formulas.worksheets, strict=True)
        ]


def _rows(values: Any, formulas: Any, *, has_false_zeros: bool) -> Iterator[Record]:
    """Yield a sheet's rows that are not empty. The sheet is given twice: with its stored values, and its formulas."""
    values.reset_dimensions()  # Some programs state a wrong size, and rows beyond it would be lost.
    formulas.reset_dimensions()
    for number, (row, typed) in enumerate(islice(zip(values.rows, formulas.rows, strict=True), MOST_ROWS), 1):
        cells, flaws = [], {}
        for column, (cell, entered) in enumerate(islice(zip(row, typed, strict=True), MOST_COLUMNS)):
            is_unset = cell.data_type == "n" and (cell.value is None or (cell.value == 0 and has_false_zeros))
            if entered.data_type == "f" and is_unset:
                flaws[column] = (
                    f"The formula in {cell.coordinate} has no stored result. Recalculate the workbook in a "
                    "spreadsheet, and save it."
                )
            elif cell.data_type == "e":
                flaws[column] = f"The cell {cell.coordinate} shows the error {cell.value}."
            cells.append("" if column in flaws else _text(cell))
        if any(cells) or flaws:
            yield Record(number, cells, flaws)


def _text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    match cell.value:
        case None:
            return ""
        case bool(value):
            return str(value).upper()
        case int(value) | float(value):
            return _number(value, cell.number_format)
        case datetime() as value if value.time() == time():  # A day alone is stored as its midnight.
            return str(value.date())
        case value:
            return cell_text(unescape(str(value)).replace("\r\n", "\n"))


def _number(value: float, format: str) -> str:
    """Write a cell's number as text. With more digits than a spreadsheet keeps, it gets an exponent, as in CSV."""
    digits = f"{value:.{EXACT_DIGITS}G}"
    return _masked(digits, format) if digits.isdecimal() and re.fullmatch(f"(?:{MASK_PART})+", format) else digits


def _masked(digits: str, format: str) -> str:
    """Write digits in a cell's number format, which consists of zeros and fixed text, such as 000 or "E"00-00."""
    parts = re.findall(MASK_PART, format)
    places = sum(plain == "0" for _, _, plain in parts)
    digits = digits.zfill(places)
    surplus = len(digits) - places
    shown = iter([digits[: surplus + 1], *digits[surplus + 1 :]])
    return "".join(
        next(shown) if plain == "0" else quoted + escaped + plain for quoted, escaped, plain in parts
    ).strip()
