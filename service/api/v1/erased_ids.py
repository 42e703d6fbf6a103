from fastapi import APIRouter
from pydantic import BaseModel

from facelearn.service.api.http.callers import admins
from facelearn.service.api.http.parameters import TheContext
from facelearn.service.gallery.people import erased_among

router = APIRouter(tags=["people"])


class ExternalIds(BaseModel, extra="forbid"):
    external_ids: list[str]


@router.post("/v1/people/erased")
@admins
def find_erased_ids(context: TheContext, asked: ExternalIds) -> ExternalIds:
    """Tells which of the given external ids belonged to a person who was erased. An id that has been given to somebody
    since then is left out. This request changes nothing.
    """
    return ExternalIds(external_ids=erased_among(context, asked.external_ids))
