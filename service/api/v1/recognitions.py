from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from facelearn.service.api.http.callers import all_keys, viewers
from facelearn.service.api.http.filters import filtering
from facelearn.service.api.http.parameters import ShortPages, TheContext, TheScope, parse_zone
from facelearn.service.api.http.problems import documented
from facelearn.service.api.http.replies import CSV, JPEG, Page, csv_file
from facelearn.service.errors import Gone
from facelearn.service.history.documents import Recognition
from facelearn.service.history.spreadsheet import csv_of
from facelearn.service.store import audit, recognitions, scenes

router = APIRouter(prefix="/v1/recognitions", tags=["recognitions"])

Wanted = Annotated[recognitions.Filter, filtering(recognitions.Filter)]


@router.get("")
@all_keys
def list_recognitions(context: TheContext, scope: TheScope, paging: ShortPages, wanted: Wanted) -> Page[Recognition]:
    """Lists the visits, newest first by `first_seen`. A page holds 100 visits unless `limit` says otherwise."""
    with context.database.read() as connection:
        return Page[Recognition].of(recognitions.page(connection, scope, wanted, paging), Recognition.of)


@router.get(".csv", response_class=StreamingResponse, responses={**CSV})
@viewers
def export_recognitions(
    context: TheContext,
    scope: TheScope,
    wanted: Wanted,
    tz: Annotated[
        str | None,
        Query(description="The time zone in which to write the times, such as Europe/Oslo. By default, it is UTC."),
    ] = None,
) -> StreamingResponse:
    """Exports every visit that matches the filters, as CSV. A name that a spreadsheet would run as a formula gets a
    leading apostrophe.
    """
    zone = None if tz is None else parse_zone(tz)
    audit.note_reading(context.database, "history.export")
    return csv_file("recognitions.csv", csv_of(context.database, scope, wanted, zone))


@router.get("/{id}", responses=documented({404: "There is no such recognition."}))
@all_keys
def get_recognition(context: TheContext, scope: TheScope, id: str) -> Recognition:
    """Returns one visit. Until the visit has ended, its name and score may change."""
    with context.database.read() as connection:
        return Recognition.of(recognitions.get(connection, scope, id))


@router.get(
    "/{id}/image",
    response_class=Response,
    responses={
        **JPEG,
        **documented({404: "No such recognition, or its crop has expired."}),
    },
)
@all_keys
def get_recognition_image(context: TheContext, scope: TheScope, id: str) -> Response:
    """Returns the best crop of a visit's face."""
    with context.database.read() as connection:
        crop, _ = recognitions.best_crops(connection, scope, id)[0]
    return Response(crop.jpeg, media_type="image/jpeg")


@router.get(
    "/{id}/scene", response_class=Response, responses={**JPEG, **documented({404: "No such recognition, or no scene."})}
)
@all_keys
def get_recognition_scene(context: TheContext, scope: TheScope, id: str) -> Response:
    """Returns a visit's scene: the whole frame at the visit's best moment, with the visitor's box drawn in. Only a
    camera with `scenes` keeps such pictures.
    """
    with context.database.read() as connection:
        scene = scenes.of_visit(connection, scope, recognitions.get(connection, scope, id).id)
    if scene is None:
        raise Gone("This recognition has no scene: its camera kept none, it has expired, or somebody in it was erased.")
    return Response(scene.marked(), media_type="image/jpeg")
