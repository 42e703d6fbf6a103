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
    id: str = Field(
        description="The id of the person who was merged. To undo the merge, send this id to `/split` as `merged_id`."
    )
    name: str
    merged_at: Time


class PersonSplit(BaseModel, extra="forbid"):
    """How to split a person.

    To make a new person from some samples, give `name` and `sample_ids`. To undo a merge, give `merged_id`.
    """

    name: str | None = Field(
        None,
        description="The name of the person who is split off. With `merged_id`, it replaces the name that they had "
        "before.",
    )
    external_id: str | None = Field(
        None,
        description="The external id of the person who is split off with `sample_ids`. They need one if somebody else "
        "has the same name.",
    )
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
    """Merges this person into another, for somebody who was enrolled under two names. The samples and the history go to
    the person who stays, whose id you give as `into`.
    """
    merging.merge_people(context, id, merger.into)
    return get_person(context, EVERY_CAMERA, merger.into)


@router.get("/{id}/merges", responses=documented(MISSING))
@viewers
@cameraless
def list_merges(context: TheContext, id: str) -> Page[MergedPerson]:
    """Lists the people who were merged into this person, latest first."""
    with context.database.read() as connection:
        rows = merges.into(connection, people.get(connection, id).label)
    return Page[MergedPerson](items=[MergedPerson(**vars(row)) for row in rows], next_cursor=None)


@router.post("/{id}/split", responses=documented({**MISSING, 409: "Somebody else has that name."}))
@admins
def split_person(context: TheContext, id: str, split: PersonSplit) -> Person:
    """Splits a person in two, and returns the person who was split off. Give `name` and `sample_ids` to make a new
    person from some of the samples, or give `merged_id` to undo a merge. The visits in the history are divided between
    the two people too.
    """
    if split.merged_id is not None:
        return get_person(context, EVERY_CAMERA, merging.undo_merge(context, id, split.merged_id, split.name))
    other_id = merging.split_person(context, id, split.name or "", split.sample_ids, split.external_id)
    return get_person(context, EVERY_CAMERA, other_id)
