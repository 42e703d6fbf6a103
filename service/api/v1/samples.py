from typing import Self

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from facelearn.service.api.http.callers import admins, viewers
from facelearn.service.api.http.parameters import LongPages, ShortPages, TheContext, TheScope
from facelearn.service.api.http.problems import documented
from facelearn.service.api.http.replies import JPEG, Page
from facelearn.service.documents import Time
from facelearn.service.gallery import samples as changes
from facelearn.service.store import people, samples
from facelearn.service.store.samples import SampleRow
from facelearn.service.store.scopes import EVERY_CAMERA

router = APIRouter(prefix="/v1", tags=["samples"])
MISSING = {404: "There is no such sample."}


class Sample(BaseModel):
    id: str
    person_id: str
    person_name: str
    origin: samples.Origin = Field(
        description="Where the sample came from. It is `learned` if the service took the sample from a visit by itself."
    )
    recognition_id: str | None = Field(description="The visit that the sample was learned or enrolled from.")
    quality: float = Field(description="How much of the face the front end can read, from 0 to 1.")
    usable: bool = Field(
        description="False if another front end stored the sample, and the present front end finds no face in it."
    )
    created_at: Time

    @classmethod
    def of(cls, row: SampleRow, space: str) -> Self:
        return cls.model_validate({**vars(row), "person_name": row.name, "usable": row.unusable_in != space})


class Undone(BaseModel):
    deleted: int


class SampleChange(BaseModel, extra="forbid"):
    person_id: str


@router.get("/people/{id}/samples", responses=documented({404: "There is no such person."}))
@viewers
def list_samples(context: TheContext, scope: TheScope, id: str, paging: LongPages) -> Page[Sample]:
    """Lists a person's samples, which are the stored crops of their face, newest first."""
    with context.database.read() as connection:
        page = samples.page(connection, scope, paging, people.get(connection, id).label)
    return Page[Sample].of(page, lambda row: Sample.of(row, context.front_end.space.id))


@router.get("/learned-samples")
@viewers
def list_learned_samples(context: TheContext, scope: TheScope, paging: ShortPages) -> Page[Sample]:
    """Lists all the samples that the service took from visits by itself, newest first."""
    with context.database.read() as connection:
        return Page[Sample].of(
            samples.page(connection, scope, paging, None), lambda row: Sample.of(row, context.front_end.space.id)
        )


@router.delete("/learned-samples", responses=documented({404: "There is no such person."}))
@admins
def undo_learning(context: TheContext, person_id: str | None = None) -> Undone:
    """Deletes the samples that the service took from visits by itself, which have the origin `learned`. With
    `person_id` it deletes that person's, and otherwise everybody's.
    """
    return Undone(deleted=changes.undo_learning(context, person_id))


@router.get("/samples/{id}", responses=documented(MISSING))
@viewers
def get_sample(context: TheContext, scope: TheScope, id: str) -> Sample:
    """Returns the details of one sample."""
    with context.database.read() as connection:
        return Sample.of(samples.get(connection, scope, id), context.front_end.space.id)


@router.get("/samples/{id}/image", response_class=Response, responses={**JPEG, **documented(MISSING)})
@viewers
def get_sample_image(context: TheContext, scope: TheScope, id: str) -> Response:
    """Returns a sample's picture: the crop of the face, with its margin."""
    with context.database.read() as connection:
        (crop,) = samples.crops(connection, [samples.get(connection, scope, id).serial]).values()
    return Response(crop.jpeg, media_type="image/jpeg")


@router.patch("/samples/{id}", responses=documented({404: "There is no such sample or person."}))
@admins
def move_sample(context: TheContext, id: str, change: SampleChange) -> Sample:
    """Moves a sample to another person. Both people are learned again, and the visits that the sample may have named
    are judged again.
    """
    changes.move_sample(context, id, change.person_id)
    return get_sample(context, EVERY_CAMERA, id)


@router.delete("/samples/{id}", status_code=204, responses=documented(MISSING))
@admins
def delete_sample(context: TheContext, id: str) -> None:
    """Deletes a sample. Before the reply comes, its person is learned again without it. The person stays, even if this
    was their last sample.

    If a user enrolled or approved the sample, the learned samples that came of it are deleted too.
    """
    changes.delete_samples(context, lambda connection: [samples.get(connection, EVERY_CAMERA, id)])
