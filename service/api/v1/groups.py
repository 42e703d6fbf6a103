from fastapi import APIRouter
from pydantic import BaseModel, Field

from facelearn.service.api.http.callers import all_keys, cameraless
from facelearn.service.api.http.parameters import TheContext
from facelearn.service.api.http.replies import Page
from facelearn.service.store import people

router = APIRouter(prefix="/v1/groups", tags=["people"])


class Group(BaseModel):
    """People who belong together. A group exists for as long as somebody is in it."""

    name: str
    people: int = Field(description="How many people are in the group, whether they are active or not.")


@router.get("")
@all_keys
@cameraless
def list_groups(context: TheContext) -> Page[Group]:
    """Lists every group that somebody is in, sorted by name."""
    with context.database.read() as connection:
        sizes = people.group_sizes(connection)
    return Page[Group](items=[Group(name=name, people=size) for name, size in sizes.items()], next_cursor=None)
