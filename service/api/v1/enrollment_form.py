"""The body of `POST /v1/enrollments`, whether it comes as a form or as JSON."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, WithJsonSchema, field_validator, model_validator
from starlette.datastructures import FormData, UploadFile

from facelearn.pipeline.faces import Box
from facelearn.service.api.http.parameters import parse_box
from facelearn.service.context import Context
from facelearn.service.documents import Aspect
from facelearn.service.errors import Refusal, summarize
from facelearn.service.gallery.enrollees import Enrollee

DEFAULT_SECONDS = 5.0


class EnrollmentForm(BaseModel, extra="forbid", arbitrary_types_allowed=True):
    """Whom to enroll, and from what.

    Name the person with one of `name`, `person_id` and `external_id`. Give their face with one of `files`, `camera_id`
    and `recognition_id`.
    """

    name: str = Field(
        "",
        description="The person's name. If somebody already has it, that person is re-enrolled. Names that differ "
        "only in case, spacing or Unicode form count as the same.",
    )
    person_id: str | None = Field(None, max_length=100)
    external_id: str | None = Field(
        None,
        description="The person's id in another system. If nobody has this id and you give a `name` too, a new person "
        "is made.",
    )
    new: bool = Field(False, description="Refuse the request if somebody already has this `name`.")
    replace: bool = Field(
        False,
        description="Delete all of the person's earlier samples, provided that something in this request is usable.",
    )
    photo_digest: str | None = Field(
        None,
        max_length=100,
        description="A digest of these files, as `facelearn sync` sends it. The files then replace only the person's "
        "last enrollment that had a digest.",
    )
    face: Literal["largest"] | None = Field(
        None,
        description="With `largest`, the largest face is taken from a photo that has other people in the background.",
    )
    files: list[Annotated[UploadFile, WithJsonSchema({"type": "string", "format": "binary"})]] = Field(
        [], description="Photos and clips of this person."
    )
    box: Annotated[Box | None, WithJsonSchema({"type": "string"})] = Field(
        None,
        description="Picks a face, if you send a single photo. Give `x,y,width,height`, or one of the `boxes` of a "
        "rejection.",
    )
    aspect: Aspect = None
    camera_id: str | None = Field(None, max_length=100, description="Record the person in front of this camera.")
    seconds: float = Field(
        DEFAULT_SECONDS, ge=0.5, allow_inf_nan=False, description="How many seconds to record from the camera."
    )
    recognition_id: str | None = Field(
        None, max_length=100, description="Enroll the person from the crops of this past visit."
    )

    @classmethod
    def of_form(cls, form: FormData) -> Self:
        # Browsers send an empty value for a field that was left blank.
        fields: dict[str, Any] = {key: value for key, value in form.items() if value or key == "name"}
        files = [file for file in form.getlist("files") if file]
        if any(isinstance(file, str) for file in files):
            raise Refusal("`files` must hold the files themselves, as in curl -F files=@photo.jpg.")
        try:
            return cls.model_validate({**fields, "files": files})
        except ValidationError as error:
            raise Refusal(f"{summarize(error.errors())} The fields are {', '.join(cls.model_fields)}.") from None

    @classmethod
    def of_json(cls, body: bytes) -> Self:
        try:
            return cls.model_validate_json(body)
        except ValidationError as error:
            raise Refusal(summarize(error.errors())) from None

    @field_validator("box", mode="before")
    @classmethod
    def _read_box(cls, text: Any) -> Box | None:
        return None if text is None else parse_box(text)

    def enrollee(self, context: Context) -> Enrollee:
        return Enrollee.meant_by(
            context, self.person_id or None, self.name or None, self.external_id or None, must_be_new=self.new
        )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(map(bool, (self.files, self.camera_id, self.recognition_id))) != 1:
            raise ValueError("Give exactly one of files, camera_id and recognition_id")
        has_name = "name" in self.model_fields_set and bool(self.name or not (self.person_id or self.external_id))
        if bool(self.person_id) == (has_name or bool(self.external_id)):
            raise ValueError("Give a name, a person_id or an external_id")
        if self.box is not None and len(self.files) != 1:
            raise ValueError("A box goes with exactly one photo")
        if self.aspect and not self.files:
            raise ValueError("An aspect goes with files; a camera has one of its own")
        return self
