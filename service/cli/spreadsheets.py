"""Rows of text, as a spreadsheet saves them."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from facelearn.service.errors import Refusal

DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Record:
    line: int
    cells: list[str] | None
    """The row's cells, or None if the row has a stray quotation mark."""
    flaws: dict[int, str] = field(default_factory=dict)
    """By column, why a workbook's cell has no value."""
    is_unfinished: bool = False
    """Whether this is the file's last row and lacks a line break."""


def read_lines(path: Path, encoding: str) -> list[str]:
    return lines_in(path, path.read_bytes(), encoding)


def lines_in(path: Path, content: bytes, encoding: str) -> list[str]:
    """Decode a file into lines, which keep their line breaks. A byte order mark for UTF-16 overrides `encoding`."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise Refusal(
            f"{path} is not {encoding} text. Save it as CSV UTF-8, or give its --encoding, such as cp1252."
        ) from None
    return io.StringIO(text, newline="").readlines()


def records(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str] | None]]:
    """Parse the lines from `start` on. Yield the number of each row's first line, and the row's cells.

    A row with a stray quotation mark has None for its cells, and does not swallow the lines after it.
    """
    while start < len(lines):
        rest = (lines[number] for number in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
        try:
            cells = [cell_text(cell) for cell in next(reader)]
            if reader.line_num > 1 or lines[start].count('"') % 2:
                next(
                    csv.reader(
                        lines[start : start + reader.line_num], delimiter=delimiter, skipinitialspace=True, strict=True
                    )
                )
        except csv.Error:
            yield start + 1, None
            start += 1
        else:
            yield start + 1, cells
            start += reader.line_num


def cell_text(cell: str) -> str:
    """Tidy a cell's text, and remove the marks by which spreadsheets keep a number as text."""
    cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip().strip("\ufeff\u200b\x1a").strip()
    return re.sub(r"""^="(.*)"$|^'(?=[\d=+@-])(.*)$""", r"\1\2", cell)
