from base64 import b64encode
from functools import partial
from typing import Annotated, Any, Self

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from facelearn.pipeline.faces import Box
from facelearn.pipeline.recognition.decisions import WhyNameless
from facelearn.service.api.http.callers import all_keys, cameraless
from facelearn.service.api.http.parameters import TheContext, TheWorkshop, read_form, the_photo
from facelearn.service.api.http.problems import documented
from facelearn.service.documents import CANDIDATES, CLOSED_SET, REASON, SCORE, VERIFIED, PersonName
from facelearn.service.gallery.recognizing import recognize
from facelearn.service.model.answers import Answer

router = APIRouter(tags=["recognitions"])

FORM = {"type": "object", "required": ["file"], "properties": {"file": {"type": "string", "format": "binary"}}}


class AnsweredFace(BaseModel):
    box: Box = Field(description="Where the face is, in the pixels of the upright photo.")
    person: PersonName | None = Field(
        description="Who it is, judged from this face alone. It is null if the face got no name."
    )
    verified: bool | None = Field(None, description=VERIFIED)
    reason: WhyNameless | None = Field(None, description=REASON)
    candidates: list[PersonName] = Field([], description=CANDIDATES)
    score: float = Field(description=SCORE)

    @classmethod
    def of(cls, answer: Answer, **more: Any) -> Self:
        person = answer.person and PersonName(id=answer.person.id, name=answer.person.name)
        candidates = [PersonName(id=each.id, name=each.name) for each in answer.candidates]
        plain = {name: getattr(answer, name) for name in ("box", "verified", "reason", "score")}
        return cls(person=person, candidates=candidates, **plain, **more)


class RecognizedFace(AnsweredFace):
    image: str | None = Field(
        None,
        description="The face's crop as a JPEG in base64, if you asked for `crops`.",
        exclude_if=lambda image: image is None,
    )


class RecognizedFaces(BaseModel):
    faces: list[RecognizedFace] = Field(description="The faces in the photo, largest first.")


@router.post(
    "/v1/recognize",
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": FORM}}}},
    responses=documented({413: "The photo is past a limit.", 503: "The gallery is being rebuilt."}),
)
@all_keys
@cameraless
async def recognize_photo(
    context: TheContext,
    workshop: TheWorkshop,
    request: Request,
    crops: Annotated[bool, Query(description="Whether to give each face's crop.")] = False,
    closed_set: Annotated[bool, Query(description=CLOSED_SET)] = False,
) -> RecognizedFaces:
    """Names the faces in one photo, and stores nothing."""
    async with read_form(request, context) as form:
        naming = partial(recognize, context, file := the_photo(form), closed_set=closed_set)
        answers = await workshop.examine(naming, file)
    faces = [RecognizedFace.of(each, image=b64encode(each.crop.jpeg).decode() if crops else None) for each in answers]
    return RecognizedFaces(faces=faces)
