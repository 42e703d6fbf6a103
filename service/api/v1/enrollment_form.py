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
    """One of `name`, `person_id` and `external_id`, and one of `files`, `camera_id` and `recognition_id`."""

    name: str = Field("", description="A known name re-enrolls. Case, spacing and Unicode form make no second person.")
    person_id: str | None = Field(None, max_length=100)
    external_id: str | None = Field(None, description="With a `name` too, somebody new is made if nobody has it.")
    new: bool = Field(False, description="Refuse a name that is taken.")
    replace: bool = Field(False, description="Delete all their earlier samples, if anything here is usable.")
    photo_digest: str | None = Field(
        None, max_length=100, description="Replace only the last enrollment that gave one."
    )
    face: Literal["largest"] | None = Field(None, description="Take it, in a photo with others in the background.")
    files: list[Annotated[UploadFile, WithJsonSchema({"type": "string", "format": "binary"})]] = Field(
        [], description="Photos and clips of this person."
    )
    box: Annotated[Box | None, WithJsonSchema({"type": "string"})] = Field(
        None, description="Picks a face in a single photo: `x,y,width,height`, or a box as a rejection gave it."
    )
    aspect: Aspect = None
    camera_id: str | None = Field(None, max_length=100, description="Record the person in front of this camera.")
    seconds: float = Field(DEFAULT_SECONDS, ge=0.5, allow_inf_nan=False, description="How long to record.")
    recognition_id: str | None = Field(None, max_length=100, description="Learn the crops of this past visit.")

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
