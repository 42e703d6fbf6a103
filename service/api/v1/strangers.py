from typing import Annotated, Self

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from facelearn.service.api.http.callers import admins, all_keys
from facelearn.service.api.http.filters import filtering
from facelearn.service.api.http.parameters import ShortPages, TheContext, TheScope
from facelearn.service.api.http.problems import documented
from facelearn.service.api.http.replies import Page
from facelearn.service.api.v1.enrollments import Enrollment
from facelearn.service.context import Context
from facelearn.service.documents import EXTERNAL_ID, Time
from facelearn.service.errors import Refusal
from facelearn.service.gallery import strangers as changes
from facelearn.service.gallery.enrollees import Enrollee
from facelearn.service.gallery.erasing import erase_stranger
from facelearn.service.store import stranger_list
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.store.stranger_list import SHOWN, StrangerFilter, StrangerRow

router = APIRouter(prefix="/v1", tags=["strangers"])
MISSING = {404: "There is no such stranger, visit or person."}


class Stranger(BaseModel):
    """A stranger: the unknown visits that show one face. A stranger is kept for as long as those visits' crops are."""

    id: str
    visits: int
    first_seen: Time
    last_seen: Time
    camera_ids: list[str]
    recognition_ids: list[str] = Field(
        description=f"The ids of the stranger's latest {SHOWN} visits. `/v1/recognitions?stranger_id=` gives all of "
        "them."
    )
    dismissed: bool

    @classmethod
    def of(cls, row: StrangerRow) -> Self:
        return cls(**vars(row))


class Who(BaseModel, extra="forbid"):
    name: str | None = Field(None, description="The person's name. A new name makes a new person.")
    person_id: str | None = Field(None, description="The id of a person who is enrolled, in place of `name`.")
    external_id: str | None = Field(None, description=EXTERNAL_ID)
    new: bool = Field(False, description="Refuse the request if somebody already has this `name`.")

    def enrollee(self, context: Context) -> Enrollee:
        if (self.name is None) == (self.person_id is None):
            raise Refusal("Give either name or person_id.")
        if self.external_id is not None and self.name is None:
            raise Refusal("An external_id goes with a name.")
        return Enrollee.meant_by(context, self.person_id, self.name, self.external_id, must_be_new=self.new)


class StrangerNaming(Who):
    left_out: list[str] = Field([], alias="except", description="The ids of recognitions to leave out.")


class VisitsNaming(Who):
    recognition_ids: list[str] = Field(min_length=1)


@router.get("/strangers")
@all_keys
def list_strangers(
    context: TheContext,
    scope: TheScope,
    paging: ShortPages,
    wanted: Annotated[StrangerFilter, filtering(StrangerFilter)],
) -> Page[Stranger]:
    """Lists the strangers, beginning with the one who was seen last. Only the front end `deep` collects a stranger's
    visits.
    """
    with context.database.read() as connection:
        return Page[Stranger].of(stranger_list.page(connection, scope, wanted, paging), Stranger.of)


@router.get("/strangers/{id}", responses=documented(MISSING))
@all_keys
def get_stranger(context: TheContext, scope: TheScope, id: str) -> Stranger:
    """Returns one stranger. When two strangers turn out to be the same person, they become one, with the id of the
    stranger who had more visits.
    """
    with context.database.read() as connection:
        return Stranger.of(stranger_list.get(connection, scope, id))


@router.post("/strangers/{id}/name", status_code=202, responses=documented(MISSING))
@admins
def name_stranger(context: TheContext, id: str, naming: StrangerNaming) -> Enrollment:
    """Gives a stranger a name, as a new person or as somebody who is already enrolled. The stranger is enrolled from
    their best visits, and all their visits get the name.
    """
    return Enrollment.of(context, changes.name_stranger(context, id, naming.enrollee(context), set(naming.left_out)))


@router.post(
    "/recognitions/name", status_code=202, responses=documented({**MISSING, 409: "One of the visits has another name."})
)
@admins
def name_recognitions(context: TheContext, naming: VisitsNaming) -> Enrollment:
    """Gives a name to any unknown visits, such as those that a search has found. The person, who may be new or already
    enrolled, is enrolled from the best of these visits. A visit is left out if a correction says that it did not show
    this person.
    """
    return Enrollment.of(context, changes.name_visits(context, naming.recognition_ids, naming.enrollee(context)))


@router.delete("/strangers/{id}", status_code=204, responses=documented(MISSING))
@admins
def dismiss_stranger(
    context: TheContext,
    id: str,
    erase: Annotated[
        bool,
        Query(
            description="Delete the stranger's visits and crops too. That includes visits with a poor face that would "
            "pass for this stranger, though they were not collected with the others."
        ),
    ] = False,
) -> None:
    """Takes a stranger off the list of strangers. Their visits stay in the history, unless you ask to `erase` them.

    The stranger stays off the list when they come again, for as long as one of their visits still has its crops.
    """
    (erase_stranger if erase else changes.dismiss)(context, id)


@router.post("/strangers/{id}/restore", responses=documented(MISSING))
@admins
def restore_stranger(context: TheContext, id: str) -> Stranger:
    """Puts a stranger who was dismissed back on the list of strangers."""
    changes.restore(context, id)
    return get_stranger(context, EVERY_CAMERA, id)
