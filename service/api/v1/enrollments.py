import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal, Self

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from facelearn.models.amcs.change import Change
from facelearn.pipeline.faces import Box
from facelearn.pipeline.rejections import Reason
from facelearn.service.api.http.callers import admins, viewers
from facelearn.service.api.http.filters import filtering
from facelearn.service.api.http.parameters import ShortPages, TheContext, is_json, read_form
from facelearn.service.api.http.problems import documented
from facelearn.service.api.http.replies import Page
from facelearn.service.api.http.workshop import Workshop
from facelearn.service.api.v1.enrollment_form import EnrollmentForm
from facelearn.service.context import Context
from facelearn.service.documents import PersonName, Time
from facelearn.service.gallery import submissions
from facelearn.service.gallery.enrolling import enroll
from facelearn.service.gallery.remarks import resemblances, warnings_of
from facelearn.service.gallery.samples import undo_enrollment
from facelearn.service.store import enrollments, people, samples
from facelearn.service.store.enrollments import EnrollmentFilter, EnrollmentRow

router = APIRouter(prefix="/v1/enrollments", tags=["enrollments"])

_FORM = {key: value for key, value in EnrollmentForm.model_json_schema().items() if key != "$defs"}


class Rejection(BaseModel):
    file: str = Field(description="The file's name, or the id of the camera or the recognition.")
    reason: Reason
    detail: str
    boxes: list[Box] = Field(
        description="The faces that the rejection is about. To pick one of them, send the photo again with its box as "
        "`box`."
    )


class Enrollment(BaseModel):
    id: str
    person: PersonName
    status: enrollments.Status = Field(
        description="How far the enrollment has come. The person is recognized from the status `learned` on."
    )
    accepted: int = Field(description="How many samples were stored.")
    rejected: list[Rejection]
    warnings: list[str]
    error: str | None = Field(description="Why the status is `failed`.")
    change: Change | Literal["none"] | None = Field(
        description="Why the swarm runs for this enrollment. It is `none` if the ensemble knew the samples already, "
        "and null until that has been decided."
    )

    sample_ids: list[str] = Field(description="The ids of the enrollment's samples that are still stored.")
    created_at: Time

    @classmethod
    def of(cls, context: Context, row: EnrollmentRow) -> Self:
        return cls.of_all(context, [row])[0]

    @classmethod
    def of_all(cls, context: Context, rows: Sequence[EnrollmentRow]) -> list[Self]:
        with context.database.read() as connection:
            resembled = [label for row in rows for _, label in resemblances(row)]
            named = people.by_label(connection, [*resembled, *(row.label for row in rows)])
            sample_ids = samples.ids_by_enrollment(connection, (row.id for row in rows))
        shown = (
            {"person": PersonName.of(row), "warnings": warnings_of(row, named), "sample_ids": sample_ids[row.id]}
            for row in rows
        )
        return [cls.model_validate(vars(row) | own) for row, own in zip(rows, shown, strict=True)]


@router.post(
    "",
    status_code=202,
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}},
    responses=documented(
        {
            404: "There is no such camera or recognition.",
            409: "The camera is offline, or the person was deleted meanwhile.",
            413: "The request is past a limit.",
            422: "The request is malformed, or nothing in it was usable. In that case, `rejected` gives each reason.",
        }
    ),
)
@admins
async def create_enrollment(context: TheContext, request: Request) -> Enrollment:
    """Enrolls or re-enrolls a person from photos and clips, from a live camera, or from a past visit.

    The reply comes once the samples are safely stored. From a camera, that is after `seconds`. Usable files are
    enrolled even if others are rejected. If you send no files, the body may also be JSON.
    """
    if is_json(request):
        return await _enroll(context, request, EnrollmentForm.of_json(await request.body()))
    async with read_form(request, context) as form:
        return await _enroll(context, request, EnrollmentForm.of_form(form))


@router.get("/{id}", responses=documented({404: "There is no such enrollment, or its person was deleted."}))
@viewers
def get_enrollment(context: TheContext, id: str) -> Enrollment:
    """Returns one enrollment. Its `status` goes from `queued` to `learned`, and ends as `optimized` or `failed`."""
    with context.database.read() as connection:
        row = enrollments.get(connection, id)
    return Enrollment.of(context, row)


@router.get("")
@viewers
def list_enrollments(
    context: TheContext, paging: ShortPages, wanted: Annotated[EnrollmentFilter, filtering(EnrollmentFilter)]
) -> Page[Enrollment]:
    """Lists the enrollments that users have made, newest first. After a merge, the enrollments of both people belong to
    the person who stays.
    """
    with context.database.read() as connection:
        page = enrollments.page(connection, wanted, paging)
    return Page[Enrollment](items=Enrollment.of_all(context, page.items), next_cursor=page.next_cursor)


@router.delete("/{id}", status_code=204, responses=documented({404: "There is no such enrollment."}))
@admins
def delete_enrollment(context: TheContext, id: str) -> None:
    """Undoes an enrollment, and deletes its samples. The visits that a user named with this enrollment are unknown
    again. The visits to which the service has given the person's name since then are judged again. If the enrollment
    made the person, the person is deleted too, unless something else is theirs.
    """
    undo_enrollment(context, id)


async def _enroll(context: Context, request: Request, form: EnrollmentForm) -> Enrollment:
    workshop: Workshop = request.app.state.workshop
    # Once the body has been read, the next message says that the caller has gone. It comes only to one who waits.
    hanging_up = asyncio.ensure_future(request.receive())
    try:
        person = await run_sync(form.enrollee, context)
        offered = await _offers(context, workshop, form)
        if hanging_up.done():  # As when the user sees the wrong person in view and presses Ctrl-C.
            raise ClientDisconnect
    finally:
        hanging_up.cancel()
    storing = partial(enroll, context, person, offered, replace=form.replace, listed=form.photo_digest)
    return await run_sync(lambda: Enrollment.of(context, storing()), limiter=workshop.waiting)


async def _offers(context: Context, workshop: Workshop, form: EnrollmentForm) -> list[submissions.Submission]:
    if form.camera_id:
        return [
            await run_sync(submissions.from_camera, context, form.camera_id, form.seconds, limiter=workshop.waiting)
        ]
    if form.recognition_id:
        return [await run_sync(submissions.from_recognition, context, form.recognition_id)]
    examine = partial(
        submissions.from_upload,
        context,
        box=form.box,
        largest=bool(form.face),
        aspect=form.aspect,
        between_frames=workshop.go_on,
    )
    return [
        await workshop.examine(partial(examine, file.filename or "", file.file), file.file, is_enrollment=True)
        for file in form.files
    ]
