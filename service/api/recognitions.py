from datetime import UTC, datetime
from typing import Annotated, Self

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field, PlainSerializer, WithJsonSchema

from facelearn.service.api.parameters import ShortPages, TheContext, parse_time
from facelearn.service.api.problems import documented
from facelearn.service.api.replies import SCORE, Page, PersonName
from facelearn.service.store import recognitions
from facelearn.service.store.pages import Record

router = APIRouter(prefix="/v1/recognitions", tags=["recognitions"])

# Always with microseconds, so that the text sorts as the times do.
Time = Annotated[
    float,
    PlainSerializer(lambda seconds: f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
TIME = "RFC 3339, or a date; UTC if it has no offset."


class Recognition(BaseModel):
    """One visit of one person to one camera."""

    id: str
    camera_id: str
    person: PersonName | None = Field(description="Null for a stranger.")
    score: float = Field(description=SCORE)
    first_seen: Time
    last_seen: Time
    ended: bool = Field(description="True once they have been out of sight for the visit gap, 30 s by default.")

    @classmethod
    def of(cls, row: Record) -> Self:
        person = None if row.label is None else PersonName(id=row.person_id, name=row.name)
        return cls.model_validate({**row._asdict(), "person": person})


@router.get("")
def list_recognitions(
    context: TheContext,
    paging: ShortPages,
    person_id: str | None = None,
    camera_id: str | None = None,
    known: Annotated[bool | None, Query(description="True for named visits, false for strangers.")] = None,
    since: Annotated[str | None, Query(description=f"Visits last seen at or after this time. {TIME}")] = None,
    until: Annotated[str | None, Query(description=f"Visits first seen before this time. {TIME}")] = None,
) -> Page[Recognition]:
    """Who was seen, newest first by `first_seen`; 100 a page unless `limit` says otherwise."""
    start, end = parse_time("since", since), parse_time("until", until)
    wanted = recognitions.Filter(person_id=person_id, camera_id=camera_id, known=known, since=start, until=end)
    with context.database.read() as connection:
        return Page[Recognition].of(recognitions.page(connection, wanted, paging), Recognition.of)


@router.get("/{id}", responses=documented({404: "There is no such recognition."}))
def get_recognition(context: TheContext, id: str) -> Recognition:
    """One recognition. Until it has ended, its name and score may change."""
    with context.database.read() as connection:
        return Recognition.of(recognitions.get(connection, id))


@router.get(
    "/{id}/image",
    response_class=Response,
    responses={
        200: {"content": {"image/jpeg": {}}},
        **documented({404: "No such recognition, or its crop has expired."}),
    },
)
def get_recognition_image(context: TheContext, id: str) -> Response:
    """The visit's best face crop."""
    with context.database.read() as connection:
        crop, _ = recognitions.best_crops(connection, id)[0]
    return Response(crop.jpeg, media_type="image/jpeg", headers={"Cache-Control": "no-store"})
