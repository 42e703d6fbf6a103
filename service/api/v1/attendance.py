import datetime as dates
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from facelearn.service.api.http.callers import all_keys
from facelearn.service.api.http.filters import filtering
from facelearn.service.api.http.parameters import LongPages, TheContext, parse_time, parse_zone
from facelearn.service.api.http.replies import CSV, Page, csv_file, numbered
from facelearn.service.documents import PersonName
from facelearn.service.history.attendance import days
from facelearn.service.history.spreadsheet import attendance_csv
from facelearn.service.store import audit
from facelearn.service.store.attendance import AttendanceFilter, Sightings

router = APIRouter(prefix="/v1/attendance", tags=["attendance"])
LOCAL = "A date or a time, in `tz` if it has no offset."


class Attendee(PersonName):
    external_id: str | None


class Attendance(BaseModel):
    """One person on one local day. The times have that day's offset."""

    date: dates.date
    person: Attendee
    first_seen: dates.datetime
    last_seen: dates.datetime
    visits: int
    verified: bool = Field(description="False if their name was only guessed that day, in a closed set.")


class Span:
    def __init__(
        self,
        context: TheContext,
        wanted: Annotated[AttendanceFilter, filtering(AttendanceFilter)],
        tz: Annotated[str, Query(description="The time zone whose days count, such as Europe/Oslo.")] = "UTC",
        since: Annotated[str | None, Query(description=f"From here on. {LOCAL}")] = None,
        until: Annotated[str | None, Query(description=f"Up to here, and not including it. {LOCAL}")] = None,
    ) -> None:
        self.zone = zone = parse_zone(tz)
        self.days = days(
            context.database, wanted, zone, parse_time("since", since, zone), parse_time("until", until, zone)
        )

    def shown(self, day: dates.date, row: Sightings) -> Attendance:
        first, last = (dates.datetime.fromtimestamp(time, self.zone) for time in (row.first_seen, row.last_seen))
        person = Attendee(id=row.person_id, name=row.name, external_id=row.external_id)
        return Attendance(
            date=day, person=person, first_seen=first, last_seen=last, visits=row.visits, verified=row.verified
        )


@router.get("")
@all_keys
def list_attendance(paging: LongPages, span: Annotated[Span, Depends()]) -> Page[Attendance]:
    """Each person's first and last sighting on each day, oldest day first, and then by name."""
    part = numbered(paging)
    rows = list(islice(span.days, part.start, part.stop + 1))
    next_cursor = str(part.stop) if len(rows) > paging.limit else None
    return Page[Attendance](items=[span.shown(*row) for row in rows[: paging.limit]], next_cursor=next_cursor)


@router.get(".csv", response_class=StreamingResponse, responses={**CSV})
@all_keys
def export_attendance(context: TheContext, span: Annotated[Span, Depends()]) -> StreamingResponse:
    """All of it, for a spreadsheet."""
    audit.note_reading(context.database, "attendance.export")
    return csv_file("attendance.csv", attendance_csv(span.days, span.zone))
