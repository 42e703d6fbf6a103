import datetime as dates
import re
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Self

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, WithJsonSchema

from facelearn.service.api.http.callers import all_keys
from facelearn.service.api.http.filters import filtering
from facelearn.service.api.http.parameters import LongPages, TheContext, TheScope, parse_time, parse_zone
from facelearn.service.api.http.replies import CSV, Page, csv_file
from facelearn.service.documents import PersonName
from facelearn.service.errors import Refusal
from facelearn.service.history.attendance import DaySheet, Figures, Register
from facelearn.service.history.days import Days
from facelearn.service.history.spreadsheet import attendance_csv
from facelearn.service.store import audit
from facelearn.service.store.attendance import AttendanceFilter
from facelearn.service.store.pages import BadCursor, cursor_at, position_of
from facelearn.service.store.people import PersonRow

router = APIRouter(prefix="/v1/attendance", tags=["attendance"])
LOCAL = "Give a time, which is read in `tz` if it has no offset. Or give a date, which means the start of that day."

SeenAt = Annotated[
    dates.datetime | None,
    WithJsonSchema(
        {
            "type": ["string", "null"],
            "format": "date-time",
            "description": "Null only in the rows that `absent` asks for.",
        }
    ),
]


class Attendee(PersonName):
    external_id: str | None


class Attendance(BaseModel):
    """One person's attendance on one local day. The times have the UTC offset that was in force then."""

    date: dates.date
    person: Attendee
    first_seen: SeenAt
    last_seen: SeenAt
    visits: int
    verified: bool = Field(description="False if the person's name was only guessed that day, in a closed set.")
    seconds_inside: int = Field(
        description="The seconds between the person's entries and their exits, as far as those seconds lie within "
        "this day."
    )
    complete: bool = Field(
        description="False if an entry of this day has no exit, or an exit has no entry. Some time inside is then "
        "missing."
    )
    manual: bool = Field(description="Whether a passage that an admin added counts toward this row.")

    @classmethod
    def of(cls, day: dates.date, person: PersonRow, figures: Figures, zone: dates.tzinfo) -> Self:
        times = {"first_seen": figures.first_seen, "last_seen": figures.last_seen}
        local = {name: dates.datetime.fromtimestamp(time, zone) for name, time in times.items() if time is not None}
        return cls.model_validate({"date": day, "person": vars(person), **vars(figures), **local})


class Span:
    def __init__(
        self,
        context: TheContext,
        scope: TheScope,
        wanted: Annotated[AttendanceFilter, filtering(AttendanceFilter)],
        tz: Annotated[str, Query(description="The time zone whose days count, such as Europe/Oslo.")] = "UTC",
        since: Annotated[str | None, Query(description=f"The start of the period to report. {LOCAL}")] = None,
        until: Annotated[
            str | None, Query(description=f"The end of the period to report, which is not part of it. {LOCAL}")
        ] = None,
        day_starts: Annotated[str, Query(description="The local time at which a day starts, as HH:MM.")] = "00:00",
        absent: Annotated[
            bool, Query(description="True lists the people who were not there, in place of those who were.")
        ] = False,
    ) -> None:
        self.days = Days(parse_zone(tz), _parse_hour(day_starts))
        self._since, self._until = self._parse_bound("since", since), self._parse_bound("until", until)
        register = Register(context, scope, wanted, self.days)
        self._listing = register.absent if absent else register.present

    def sheets(self, start: float | None = None) -> Iterator[DaySheet]:
        """Yields the days' sheets: all of them, or those from the sheet with this `start` on."""
        return self._listing(self._since if start is None else start, self._until)

    def _parse_bound(self, name: str, text: str | None) -> float | None:
        try:
            return self.days.beginning(dates.date.fromisoformat((text or "").strip()))
        except ValueError:
            return parse_time(name, text, self.days.zone)


def _parse_hour(text: str) -> dates.time:
    if not (parts := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text)):
        raise Refusal(f"day_starts: {text[:64]!r} is not a time of day from 00:00 to 23:59.")
    return dates.time(int(parts[1]), int(parts[2]))


@router.get("")
@all_keys
def list_attendance(paging: LongPages, span: Annotated[Span, Depends()]) -> Page[Attendance]:
    """Lists, for each day and person, when the person was first and last seen and how long they were inside. The oldest
    day comes first, and a day's rows are sorted by name.
    """
    start, skip = position_of(paging.cursor) if paging.cursor else (None, "0")
    if not re.fullmatch(r"[0-9]{1,9}", skip):
        raise BadCursor
    every = ((sheet, number) for sheet in span.sheets(start) for number in range(len(sheet.rows)))
    found = list(islice(every, int(skip), int(skip) + paging.limit + 1))
    items = [Attendance.of(sheet.day, *sheet.rows[number], span.days.zone) for sheet, number in found[: paging.limit]]
    # The cursor names a day and a row in it, so that no page works out the days before it.
    sheet, number = found[-1] if len(found) > paging.limit else (None, 0)
    return Page[Attendance](items=items, next_cursor=cursor_at(sheet.start, str(number)) if sheet else None)


@router.get(".csv", response_class=StreamingResponse, responses={**CSV})
@all_keys
def export_attendance(context: TheContext, span: Annotated[Span, Depends()]) -> StreamingResponse:
    """Exports the attendance as CSV, for a spreadsheet. The file holds the rows of all pages."""
    audit.note_reading(context.database, "attendance.export")
    return csv_file("attendance.csv", attendance_csv(span.sheets(), span.days.zone))
