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
    """Those of these external ids whose person was erased, and that nobody has been given since. Nothing is changed."""
    return ExternalIds(external_ids=erased_among(context, asked.external_ids))
