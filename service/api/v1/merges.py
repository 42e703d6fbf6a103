from typing import Self

from fastapi import APIRouter
from pydantic import BaseModel, Field, model_validator

from facelearn.service.api.http.callers import admins, cameraless, viewers
from facelearn.service.api.http.parameters import TheContext
from facelearn.service.api.http.problems import documented
from facelearn.service.api.http.replies import Page
from facelearn.service.api.v1.people import MISSING, Person, get_person
from facelearn.service.documents import Time
from facelearn.service.gallery import merging
from facelearn.service.store import merges, people
from facelearn.service.store.scopes import EVERY_CAMERA

router = APIRouter(prefix="/v1/people", tags=["people"])


class Merger(BaseModel, extra="forbid"):
    into: str = Field(description="The id of the person who stays.")


class MergedPerson(BaseModel):
    id: str = Field(description="Give it as `merged_id` to undo the merge.")
    name: str
    merged_at: Time


class PersonSplit(BaseModel, extra="forbid"):
    """`name` and `sample_ids`, or `merged_id`."""

    name: str | None = Field(None, description="The other person's. With `merged_id`, in place of the one they had.")
    external_id: str | None = Field(None, description="The other person's, with `sample_ids`. A namesake needs one.")
    sample_ids: list[str] = []
    merged_id: str | None = None

    @model_validator(mode="after")
    def _says_how(self) -> Self:
        if bool(self.sample_ids) == (self.merged_id is not None) or (self.sample_ids and self.name is None):
            raise ValueError("Give a name and sample_ids, or a merged_id")
        if self.external_id is not None and self.merged_id is not None:
            raise ValueError("An external_id goes with sample_ids. An undone merge gives back the one that they had")
        return self


@router.post("/{id}/merge", responses=documented(MISSING))
@admins
def merge_person(context: TheContext, id: str, merger: Merger) -> Person:
    """For one person who was enrolled under two names. Their samples and history go to the one who stays."""
    merging.merge_people(context, id, merger.into)
    return get_person(context, EVERY_CAMERA, merger.into)


@router.get("/{id}/merges", responses=documented(MISSING))
@viewers
@cameraless
def list_merges(context: TheContext, id: str) -> Page[MergedPerson]:
    """Those who were merged into this person, latest first."""
    with context.database.read() as connection:
        rows = merges.into(connection, people.get(connection, id).label)
    return Page[MergedPerson](items=[MergedPerson(**vars(row)) for row in rows], next_cursor=None)


@router.post("/{id}/split", responses=documented({**MISSING, 409: "Somebody else has that name."}))
@admins
def split_person(context: TheContext, id: str, split: PersonSplit) -> Person:
    """Makes another person of some samples, or undoes a merge, and gives that person. The history follows."""
    if split.merged_id is not None:
        return get_person(context, EVERY_CAMERA, merging.undo_merge(context, id, split.merged_id, split.name))
    other_id = merging.split_person(context, id, split.name or "", split.sample_ids, split.external_id)
    return get_person(context, EVERY_CAMERA, other_id)
