from typing import Annotated, Literal, Self

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, model_validator

from facelearn.service.api.http.callers import admins, viewers
from facelearn.service.api.http.filters import filtering
from facelearn.service.api.http.parameters import LongPages, TheContext, TheScope
from facelearn.service.api.http.problems import documented
from facelearn.service.api.http.replies import JPEG, Page
from facelearn.service.api.v1.samples import Sample
from facelearn.service.documents import EXTERNAL_ID, PersonName, Time
from facelearn.service.errors import Forbidden, Gone
from facelearn.service.gallery import verdicts
from facelearn.service.gallery.enrollees import Enrollee
from facelearn.service.history.documents import Recognition
from facelearn.service.store import corrections, recognitions
from facelearn.service.store.corrections import CorrectionFilter, CorrectionRow

router = APIRouter(prefix="/v1", tags=["corrections"])


class Verdict(BaseModel, extra="forbid"):
    verdict: Literal["person", "stranger", "not_a_face"]
    person_id: str | None = Field(None, description="The id of the person who it was, for the verdict `person`.")
    name: str | None = Field(
        None, description="The name of the person who it was, in place of `person_id`. A new name makes a new person."
    )
    external_id: str | None = Field(None, description=EXTERNAL_ID)
    new: bool = Field(False, description="Refuse the request if somebody already has this `name`.")

    @model_validator(mode="after")
    def _says_who(self) -> Self:
        if (self.person_id is not None) + (self.name is not None) != (self.verdict == "person"):
            raise ValueError("The verdict `person` takes either person_id or name, and the others take neither")
        if self.external_id is not None and self.name is None:
            raise ValueError("An external_id goes with a name")
        return self


class Correction(BaseModel):
    """A face that the service keeps after a correction, so that it does not make the same error again."""

    id: str
    recognition_id: str
    camera_id: str
    person: PersonName | None = Field(
        description="The person whom this face is not. It is null if the picture is no face at all."
    )
    has_image: bool
    created_at: Time

    @classmethod
    def of(cls, row: CorrectionRow) -> Self:
        return cls.model_validate({**vars(row), "person": PersonName.of(row)})


@router.post(
    "/recognitions/{id}/correction",
    response_model=Recognition,
    responses={
        204: {"description": "The verdict was `not_a_face`, and the visit has been deleted."},
        **documented({404: "No such recognition or person."}),
    },
)
@admins
def correct_recognition(context: TheContext, scope: TheScope, id: str, word: Verdict) -> Recognition | Response:
    """Corrects a visit: the `verdict` says that it showed a certain person, a stranger, or no face at all. The service
    mends the history, removes what it has learned from this visit, and keeps the error from returning.

    If the key has `camera_ids`, the verdicts `person` and `stranger` only mend this visit, and teach the service
    nothing.
    """
    if word.verdict == "not_a_face":
        verdicts.is_no_face(context, scope, id)
        return Response(status_code=204)
    if scope.is_limited:
        if word.name is not None:  # It may make a person.
            raise Forbidden("A key that is limited to some cameras says who it was by person_id, and not by name.")
        verdicts.only_mend(context, scope, id, word.person_id)
    elif word.verdict == "person":
        person = Enrollee.meant_by(context, word.person_id, word.name, word.external_id, must_be_new=word.new)
        verdicts.is_person(context, id, person)
    else:
        verdicts.is_stranger(context, id)
    with context.database.read() as connection:
        return Recognition.of(recognitions.get(connection, scope, id))


@router.get("/corrections")
@viewers
def list_corrections(
    context: TheContext,
    scope: TheScope,
    paging: LongPages,
    wanted: Annotated[CorrectionFilter, filtering(CorrectionFilter)],
) -> Page[Correction]:
    """Lists the corrections, newest first."""
    with context.database.read() as connection:
        return Page[Correction].of(corrections.page(connection, scope, wanted, paging), Correction.of)


@router.get(
    "/corrections/{id}/image",
    response_class=Response,
    responses={**JPEG, **documented({404: "There is no such correction, or it has no crop."})},
)
@viewers
def get_correction_image(context: TheContext, scope: TheScope, id: str) -> Response:
    """Returns the crop of the face that a correction is about."""
    with context.database.read() as connection:
        if (jpeg := corrections.face(connection, scope, id, "")[2]) is None:
            raise Gone("No crop was kept for this correction.")
    return Response(jpeg, media_type="image/jpeg")


@router.get("/corrections/{id}/samples", responses=documented({404: "There is no such correction."}))
@viewers
def list_samples_like_correction(context: TheContext, scope: TheScope, id: str) -> Page[Sample]:
    """Lists the samples that look like a correction's face, and belong to the person whom that face is not. In spite of
    the correction, these samples can go on giving the face that person's name.
    """
    alike = verdicts.samples_like(context, scope, id)
    return Page[Sample](items=[Sample.of(row, context.front_end.space.id) for row in alike], next_cursor=None)


@router.delete("/corrections/{id}", status_code=204, responses=documented({404: "There is no such correction."}))
@admins
def delete_correction(context: TheContext, scope: TheScope, id: str) -> None:
    """Deletes a correction, so that its face is no longer held against anybody. The visit in the history stays as it
    was corrected.
    """
    verdicts.undo(context, scope, id)
