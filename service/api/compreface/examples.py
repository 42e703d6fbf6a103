"""Samples, which CompreFace calls faces or examples."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Self

from anyio.to_thread import run_sync
from fastapi import Body, Query, Request, Response
from pydantic import BaseModel
from sqlalchemy import Connection

from facelearn.pipeline.shots.shots import Crop
from facelearn.service.api.compreface import adding
from facelearn.service.api.compreface.faults import Code, Fault
from facelearn.service.api.compreface.inputs import Adding, body_of, photos
from facelearn.service.api.compreface.routing import Router, confirm_everything
from facelearn.service.api.http.callers import admins, viewers
from facelearn.service.api.http.parameters import TheContext, TheWorkshop
from facelearn.service.api.http.replies import JPEG
from facelearn.service.context import Context
from facelearn.service.errors import Refusal
from facelearn.service.gallery.enrollees import Enrollee
from facelearn.service.gallery.samples import delete_samples
from facelearn.service.names import clean_name
from facelearn.service.store import examples, samples
from facelearn.service.store.samples import SampleRow

router = Router("/recognition/faces")


class Example(BaseModel):
    image_id: str
    subject: str

    @classmethod
    def of(cls, row: SampleRow) -> Self:
        return cls(image_id=row.id, subject=row.name)


class Examples(BaseModel):
    faces: list[Example]
    page_number: int
    page_size: int
    total_pages: int
    total_elements: int


class Deleted(BaseModel):
    deleted: int


@router.post("", status_code=201, openapi_extra=body_of("file"))
@admins
async def add_example(
    context: TheContext, workshop: TheWorkshop, request: Request, options: Annotated[Adding, Query()]
) -> Example:
    """Adds the photo's face to a subject, and answers once the face is learned.

    Sending the very same face again returns the id that it already has.
    """
    async with photos(request, context, "file") as (file,):
        person = await run_sync(Enrollee.called, context, options.subject)
        shot = await workshop.examine(
            partial(adding.take, context, file, options.det_prob_threshold), file, is_enrollment=True
        )
    return Example.of(await run_sync(adding.add, context, person, shot, limiter=workshop.waiting))


@router.get("")
@viewers
def list_examples(
    context: TheContext,
    page: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    size: Annotated[int, Query(ge=1, lt=2**31)] = 20,
    subject: str | None = None,
) -> Examples:
    """Lists the examples, oldest first, however they were enrolled."""
    if size > (most := context.settings.max_page_size):
        raise Refusal(f"The limit for a page is {most} items.")
    with context.database.read() as connection:
        total, rows = examples.count(connection, subject), examples.of(connection, subject, page * size, size)
    faces = [Example.of(row) for row in rows]
    return Examples(faces=faces, page_number=page, page_size=size, total_pages=-(-total // size), total_elements=total)


@router.delete("")
@admins
def delete_examples(context: TheContext, request: Request, subject: str | None = None) -> Deleted:
    """Deletes one subject's examples, or without `subject` everybody's. The people and their history stay."""
    if subject is None:
        confirm_everything(request)
    name = None if subject is None else clean_name(subject, context.settings.max_name_length)
    if name is not None:
        Enrollee.called(context, name)  # It refuses a name that several people have.
    return Deleted(deleted=len(_remove(context, lambda connection: examples.of(connection, name))))


@router.post("/delete")
@admins
def delete_listed_examples(context: TheContext, ids: Annotated[list[str], Body()]) -> list[Example]:
    """Deletes the examples with these ids, and returns them. Unknown ids are ignored."""
    return _remove(context, lambda connection: examples.with_ids(connection, ids))


@router.delete("/{image_id}")
@admins
def delete_example(context: TheContext, image_id: str) -> Example:
    """Deletes one example. Its subject stays, even if this was their last example."""
    if removed := delete_listed_examples(context, [image_id]):
        return removed[0]
    raise _missing(image_id)


@router.get("/{image_id}/img", response_class=Response, responses={**JPEG})
@viewers
def get_example_image(context: TheContext, image_id: str) -> Response:
    """Returns the crop of an example's face. The rest of the photo is never stored."""
    return Response(crop_of(context, image_id).jpeg, media_type="image/jpeg")


def crop_of(context: Context, id: str) -> Crop:
    with context.database.read() as connection:
        for example in examples.with_ids(connection, [id]):
            return samples.crops(connection, [example.serial])[example.serial]
    raise _missing(id)


def _remove(context: Context, chosen: Callable[[Connection], list[SampleRow]]) -> list[Example]:
    return [Example.of(row) for row in delete_samples(context, chosen)]


def _missing(id: str) -> Fault:
    return Fault(Code.NO_EXAMPLE, f"There is no example with the id {id[:64]!r}.")
