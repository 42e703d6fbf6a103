from base64 import b64encode
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field, ValidationError, WithJsonSchema
from starlette.datastructures import UploadFile

from facelearn.models.openset.index import SampleTable
from facelearn.service.api.http.callers import admins
from facelearn.service.api.http.parameters import (
    ShortPages,
    TheContext,
    TheScope,
    TheWorkshop,
    is_json,
    parse_box,
    parse_time,
    read_form,
)
from facelearn.service.api.http.problems import documented
from facelearn.service.api.http.replies import Page, numbered
from facelearn.service.api.v1.recognitions import Wanted
from facelearn.service.context import Context
from facelearn.service.documents import Time
from facelearn.service.errors import Refusal, summarize
from facelearn.service.history import search
from facelearn.service.history.documents import Recognition
from facelearn.service.store import audit, recognitions
from facelearn.service.store.pages import Paging
from facelearn.service.store.recognitions import Filter
from facelearn.service.store.scopes import CameraScope

router = APIRouter(prefix="/v1/recognitions", tags=["recognitions"])


class SearchForm(BaseModel, extra="forbid", arbitrary_types_allowed=True):
    """The face to search for: give a photo as `file`, or a `person_id`. The filters may be here or in the query."""

    file: Annotated[UploadFile | None, WithJsonSchema({"type": "string", "format": "binary"})] = None
    box: str | None = Field(None, description="Picks a face in the photo: `x,y,width,height`.")
    person_id: str | None = Field(None, description="Search for this person's face.")
    camera_id: str | None = None
    stranger_id: str | None = None
    known: bool | None = None
    since: str | None = None
    until: str | None = None

    def narrowing(self, wanted: Filter) -> Filter:
        times = {name: parse_time(name, getattr(self, name)) for name in ("since", "until")}
        given: dict[str, Any] = self.model_dump(exclude={"file", "box"}) | times
        given = {name: value for name, value in given.items() if value is not None}
        return replace(wanted, **given)


class Hit(Recognition):
    likeness: float = Field(
        description="The score that the visit would get as the face that was searched for, from 0.5 to 1."
    )
    weak: bool = Field(
        description=f"Whether the likeness is under {search.STRONG}, so that the visit may show a look-alike."
    )


class HitPage(Page[Hit]):
    unread: int = Field(
        description="How many visits cannot be searched yet, after an upgrade or a change of front end."
    )
    unknown_since: Time | None = Field(
        description="How far back the visits without a name could be searched: the start of the oldest one that still "
        "has a crop. Null if none has."
    )
    named_since: Time | None = Field(
        description="How far back the visits with a name could be searched: the start of the oldest one that still "
        "has a crop. Null if none has."
    )
    image: str | None = Field(description="The face that was taken from the photo, as a JPEG in base64.")


@router.post(
    "/search",
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"multipart/form-data": {"schema": SearchForm.model_json_schema()}},
        }
    },
    responses=documented({404: "There is no such person.", 413: "The photo is past a limit."}),
)
@admins
async def search_recognitions(
    context: TheContext, scope: TheScope, workshop: TheWorkshop, request: Request, paging: ShortPages, wanted: Wanted
) -> HitPage:
    """Searches the history for the face in a photo, or for the face of an enrolled person. It lists the visits that
    would pass as that face, best first.
    """
    async with read_form(request, context) as fields:
        try:
            given = {name: value for name, value in fields.items() if value}
            form = (
                SearchForm.model_validate_json(await request.body())
                if is_json(request)
                else SearchForm.model_validate(given)
            )
        except ValidationError as error:
            raise Refusal(summarize(error.errors())) from None
        searching = partial(_search, context, scope, form, form.narrowing(wanted), paging)
        return await workshop.examine(searching, *[form.file.file] if form.file else [])


def _search(context: Context, scope: CameraScope, form: SearchForm, wanted: Filter, paging: Paging) -> HitPage:
    part, subject = numbered(paging), None if form.file else wanted.person_id
    image = None
    if form.file:
        try:
            box = parse_box(form.box) if form.box else None
        except ValueError as error:
            raise Refusal(f"box: {error}.") from None
        shot = search.face_in(context, form.file.file, box)
        face = SampleTable.of(shot.vector[None], [0], [shot.quality])
        image = b64encode(shot.crop.jpeg).decode()
    elif subject:
        face, wanted = search.face_of_person(context, scope, subject), replace(wanted, person_id=None)
    else:
        raise Refusal("Send a photo as the multipart field `file`, or a `person_id`.")
    audit.note_reading(context.database, "history.search", subject)
    found, unread = search.search(context, scope, face, wanted)
    with context.database.read() as connection:
        rows = {row.id: row for row in recognitions.several(connection, scope, dict(found[part]))}
        unknown_since = recognitions.pictured_since(connection, scope, is_named=False)
        named_since = recognitions.pictured_since(connection, scope, is_named=True)
    items = [
        Hit(**dict(Recognition.of(rows[id])), likeness=likeness, weak=likeness < search.STRONG)
        for id, likeness in found[part]
        if id in rows
    ]
    return HitPage(
        items=items,
        next_cursor=str(part.stop) if len(found) > part.stop else None,
        unread=unread,
        unknown_since=unknown_since,
        named_since=named_since,
        image=image,
    )
