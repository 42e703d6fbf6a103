from typing import Annotated, Literal, Self

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field, StrictBool

from facelearn.service.api.http.callers import admins, all_keys
from facelearn.service.api.http.filters import TIME
from facelearn.service.api.http.parameters import LongPages, ShortPages, TheContext, TheScope, parse_time
from facelearn.service.api.http.problems import documented
from facelearn.service.api.http.replies import Page
from facelearn.service.api.v1.attendance import Attendee
from facelearn.service.documents import Time
from facelearn.service.history import presence
from facelearn.service.history.presence import Present
from facelearn.service.store import passages
from facelearn.service.store.passages import PassageRow

router = APIRouter(prefix="/v1", tags=["presence"])
NOTICE = "This is no certified roll call. Cameras miss people, so somebody may be inside who is not listed."


class Presence(BaseModel):
    """Somebody whose latest passage is an entry."""

    person: Attendee
    since: Time
    camera_id: str | None = Field(description="The camera that saw them come in; null if the passage is manual.")
    manual: bool = Field(description="Whether an admin added the passage.")
    doubtful: bool = Field(
        description="Whether they came in more than `doubtful_hours` ago, so that their exit was probably missed."
    )
    verified: bool = Field(description="False if their name was only guessed, in a closed set.")
    active: bool = Field(description="False if they are no longer named, so that no camera will sign them out.")

    @classmethod
    def of(cls, row: Present) -> Self:
        return cls.model_validate({**vars(row), "person": _person(row), "manual": row.camera_id is None})


class PresencePage(Page[Presence]):
    total: int = Field(description="The number of people on all pages together.")
    nameless_entries: int = Field(
        description="How many entries without a name there were in the last `doubtful_hours`. The filter `group` does "
        "not change this number."
    )
    nameless_exits: int = Field(
        description="How many exits without a name there were in the last `doubtful_hours`. The filter `group` does "
        "not change this number."
    )
    doubtful_hours: float
    notice: str = Field(description="A warning that should be shown with the list.")


class NewPassage(BaseModel, extra="forbid"):
    inside: StrictBool = Field(description="True for an entry, false for an exit.")
    at: str | None = Field(None, description=f"The time of the entry or the exit. By default, it is now. {TIME}")


class ManualPassage(BaseModel):
    """An entry or an exit that an admin has added."""

    id: str
    person: Attendee
    inside: bool
    at: Time
    manual: Literal[True]

    @classmethod
    def of(cls, row: PassageRow) -> Self:
        return cls(id=row.id, person=_person(row), inside=row.inside, at=row.at, manual=True)


def _person(row: Present | PassageRow) -> Attendee:
    return Attendee(id=row.person_id, name=row.name, external_id=row.external_id)


@router.get("/presence")
@all_keys
def list_presence(
    context: TheContext,
    scope: TheScope,
    paging: LongPages,
    group: Annotated[str | None, Query(description="Only the people in this group.")] = None,
) -> PresencePage:
    """Lists who is inside and since when, sorted by name. The list is no certified roll call."""
    found = presence.roll_call(context, scope, group, paging)
    return PresencePage(
        items=[Presence.of(row) for row in found.page.items],
        next_cursor=found.page.next_cursor,
        total=found.total,
        nameless_entries=found.nameless_entries,
        nameless_exits=found.nameless_exits,
        doubtful_hours=context.settings.doubtful_hours,
        notice=NOTICE,
    )


@router.put("/presence/{person_id}", responses=documented({404: "There is no such person."}))
@admins
def add_passage(context: TheContext, person_id: str, passage: NewPassage) -> ManualPassage:
    """Adds an entry or an exit that no camera saw. If the person has a later passage, that later one still decides
    whether they are inside.
    """
    return ManualPassage.of(
        presence.add_passage(context, person_id, inside=passage.inside, at=parse_time("at", passage.at))
    )


@router.get("/passages")
@all_keys
def list_passages(
    context: TheContext,
    scope: TheScope,
    paging: ShortPages,
    person_id: Annotated[str | None, Query(description="Only the passages of this person.")] = None,
) -> Page[ManualPassage]:
    """Lists the entries and exits that were added by hand, latest first."""
    with context.database.read() as connection:
        return Page[ManualPassage].of(passages.page(connection, scope, person_id, paging), ManualPassage.of)


@router.delete("/passages/{id}", status_code=204, responses=documented({404: "There is no such passage."}))
@admins
def delete_passage(context: TheContext, id: str) -> None:
    """Deletes an entry or an exit that was added by hand."""
    presence.remove_passage(context, id)
