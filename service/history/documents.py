"""Visits and events as JSON, the same in a reply, in the stream, in a webhook and over MQTT."""

from typing import Self

from pydantic import BaseModel, Field

from facelearn.pipeline.recognition.decisions import WhyNameless
from facelearn.service.documents import CANDIDATES, REASON, SCORE, VERIFIED, PersonName, Time
from facelearn.service.store.events import EventRow
from facelearn.service.store.recognitions import RecognitionRow
from facelearn.service.store.wishes import OF_CAMERAS, CameraEventType, VisitEventType


class VisitDocument(BaseModel):
    """What a recognition and an event both say of a visit."""

    id: str
    camera_id: str
    person: PersonName | None = Field(description="Who it is, or null if the visit has no name.")
    verified: bool | None = Field(None, description=VERIFIED)
    reason: WhyNameless | None = Field(None, description=REASON)
    candidates: list[PersonName] = Field([], description=CANDIDATES)
    stranger_id: str | None = Field(
        None,
        description="The id of the stranger whose visit this is. It is set once the face has been compared with those "
        "of other unknown visits.",
    )
    score: float = Field(description=SCORE)
    first_seen: Time
    last_seen: Time
    ended: bool = Field(
        description="True once the person has been out of sight for `--visit-gap`, which is 30 seconds by default."
    )
    has_scene: bool = Field(False, description="Whether a picture of the whole frame is kept with the visit.")


class Recognition(VisitDocument):
    """One visit of one person to one camera."""

    corrected: bool = Field(False, description="Whether a user has said who this was, or that it was a stranger.")

    @classmethod
    def of(cls, row: RecognitionRow) -> Self:
        return cls.model_validate({**vars(row), **_who(row), "corrected": row.confirmed})


class Event(VisitDocument):
    """A recognition as it stood when something happened to it."""

    type: VisitEventType
    event_id: str
    time: Time
    camera_name: str | None
    replaces: str | None = Field(
        description="The id of a recognition that is gone. It has become a part of this one, or it is this very one, "
        "if that was no face."
    )

    @classmethod
    def of(cls, row: EventRow) -> Self:
        own = {"id": row.recognition_id or row.replaces, "event_id": str(row.serial), "time": row.created_at}
        return cls.model_validate({**vars(row), **own, **_who(row)})


class CameraEvent(BaseModel):
    """A camera has been offline for some seconds, or is back."""

    type: CameraEventType
    event_id: str
    time: Time
    camera_id: str
    camera_name: str | None
    error: str | None


def _who(row: RecognitionRow | EventRow) -> dict[str, object]:
    candidates = [PersonName(id=each.id, name=each.name) for each in row.candidates]
    person = PersonName.of(row)
    return {"person": person, "verified": row.verified if person else None, "candidates": candidates}


def document_of(row: EventRow) -> Event | CameraEvent:
    if row.type in OF_CAMERAS:
        return CameraEvent.model_validate({**vars(row), "event_id": str(row.serial), "time": row.created_at})
    return Event.of(row)
