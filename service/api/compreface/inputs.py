"""Options from the query, and photos from a form or from JSON."""

import base64
import json
import re
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from typing import Any, BinaryIO, cast

from fastapi import Request
from pydantic import BaseModel, Field, field_validator, model_validator
from starlette.datastructures import UploadFile

from facelearn.service.api.compreface.faults import Code, Fault
from facelearn.service.api.http.parameters import is_json, read_body, read_form
from facelearn.service.api.http.spooling import Spool
from facelearn.service.context import Context
from facelearn.service.errors import Refusal


class FaceOptions(BaseModel):
    det_prob_threshold: float = Field(0, ge=0, le=1, description="Faces that the detector is less sure of are skipped.")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, query: dict[str, Any]) -> dict[str, Any]:
        """Drops the options whose value is blank, since clients send even the options that they have no value for."""
        blanks = ("", "undefined", "null", "None")
        return {name: value for name, value in query.items() if name == "subject" or value not in blanks}


class Adding(FaceOptions):
    subject: str = Field(description="Made if new.")


class Detecting(FaceOptions):
    limit: int = Field(0, ge=0, description="So many of the largest faces; 0 is all.")
    status: bool = Field(False, description="Adds `plugins_versions`.")
    face_plugins: str | None = Field(None, description="Passed over: there is no age, gender or mask.")


class Recognizing(Detecting):
    prediction_count: int = Field(1, description="Subjects for each named face; -1 is all.")
    detect_faces: bool = Field(True, description="False if the photo is one face, already cut out.")

    @field_validator("prediction_count", mode="before")
    @classmethod
    def _counts(cls, count: object) -> object:
        if not re.fullmatch(r"-1|[1-9][0-9]{0,17}", str(count)):
            raise Fault(Code.BAD_PREDICTION_COUNT, "prediction_count must be 1 or more, or -1 for all.")
        return count


def body_of(*fields: str) -> dict[str, Any]:
    """Describes, for the OpenAPI document, a request body with these photos as a form's files or as base64 in JSON."""
    content = {
        media_type: {
            "schema": {
                "type": "object",
                "required": list(fields),
                "properties": {field: {"type": "string", "format": format} for field in fields},
            }
        }
        for media_type, format in (("multipart/form-data", "binary"), ("application/json", "byte"))
    }
    return {"requestBody": {"required": True, "content": content}}


@asynccontextmanager
async def photos(request: Request, context: Context, *fields: str) -> AsyncIterator[list[BinaryIO]]:
    if is_json(request):
        async with read_body(request) as body:
            with ExitStack() as opened:
                decoded = [cast(BinaryIO, opened.enter_context(Spool())) for _ in fields]
                await request.app.state.workshop.run(
                    body.tell(), partial(_unpack, body, dict(zip(fields, decoded, strict=True)))
                )
                yield decoded
        return
    async with read_form(request, context) as form:
        files = []
        for field in fields:
            if len(parts := form.getlist(field)) != 1 or not isinstance(parts[0], UploadFile):
                raise _absent(field)
            files.append(parts[0].file)
        yield files


def _unpack(body: BinaryIO, files: dict[str, BinaryIO]) -> None:
    body.seek(0)
    try:
        document = json.load(body)
    except (ValueError, RecursionError):
        raise Refusal("The body is not valid JSON.") from None
    for field, file in files.items():
        file.write(_decoded(document, field))


def _decoded(body: object, field: str) -> bytes:
    if not isinstance(body, dict) or not isinstance(text := body.get(field), str):
        raise _absent(field)
    try:
        return base64.b64decode(text.partition(",")[2] if text.startswith("data:") else text)
    except ValueError:
        raise Fault(Code.NOT_AN_IMAGE, f"`{field}` is not base64.") from None


def _absent(field: str) -> Refusal:
    return Refusal(f"Send one photo as the multipart file `{field}`, or in base64 under that name in JSON.")
