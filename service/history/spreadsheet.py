"""The history and attendance as tables for a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from zoneinfo import ZoneInfo

from facelearn.service.documents import as_cell, time_text
from facelearn.service.history.attendance import DaySheet
from facelearn.service.store import cameras, recognitions
from facelearn.service.store.database import Database
from facelearn.service.store.pages import Paging
from facelearn.service.store.rows import batches
from facelearn.service.store.scopes import CameraScope


def csv_of(
    database: Database, scope: CameraScope, wanted: recognitions.Filter, zone: ZoneInfo | None = None
) -> Iterator[str]:
    """The visits as CSV. Their times are in UTC as in JSON, or else local to the zone."""
    columns = "id", "first_seen", "last_seen", "ended", "camera_id", "camera", "person_id", "person", "score", "reason"
    return _table((*columns, "verified", "corrected"), _visits(database, scope, wanted, zone))


def attendance_csv(sheets: Iterable[DaySheet], zone: ZoneInfo) -> Iterator[str]:
    rows = (
        (
            sheet.day,
            person.id,
            as_cell(person.external_id),
            as_cell(person.name),
            _time_cell(figures.first_seen, zone),
            _time_cell(figures.last_seen, zone),
            figures.visits,
            str(figures.verified).lower(),
            figures.seconds_inside,
            str(figures.complete).lower(),
            str(figures.manual).lower(),
        )
        for sheet in sheets
        for person, figures in sheet.rows
    )
    columns = "date", "person_id", "external_id", "person", "first_seen", "last_seen", "visits", "verified"
    return _table((*columns, "seconds_inside", "complete", "manual"), rows)


def _time_cell(time: float | None, zone: ZoneInfo | None) -> str | None:
    if time is None:
        return None
    return time_text(time) if zone is None else datetime.fromtimestamp(time, zone).isoformat(timespec="seconds")


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Writes CSV, some hundred rows at a time. The byte-order mark tells Excel that it is UTF-8."""
    file = io.StringIO(newline="")
    file.write("\ufeff")
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)  # Or a locale that splits at semicolons would split a name.
    for batch in batches(chain([columns], rows)):
        writer.writerows(batch)
        yield file.getvalue()
        file.truncate(file.seek(0))


def _visits(
    database: Database, scope: CameraScope, wanted: recognitions.Filter, zone: ZoneInfo | None
) -> Iterator[Sequence[object]]:
    cursor = None
    while True:
        with database.read() as connection:
            page = recognitions.page(connection, scope, wanted, Paging(1000, cursor))
            names = cameras.names(connection, scope)
        for row in page.items:
            times = _time_cell(row.first_seen, zone), _time_cell(row.last_seen, zone), str(row.ended).lower()
            who = row.camera_id, as_cell(names.get(row.camera_id)), row.person_id, as_cell(row.name)
            marks = row.person_id and str(row.verified).lower(), str(row.confirmed).lower()
            yield row.id, *times, *who, f"{row.score:.3f}", row.reason, *marks
        if (cursor := page.next_cursor) is None:
            return
