"""Times and people as every JSON document shows them."""

import re
import unicodedata
from datetime import UTC, datetime
from itertools import dropwhile
from typing import Annotated, Protocol, Self

from pydantic import AfterValidator, BaseModel, Field, PlainSerializer, WithJsonSchema

from facelearn.pipeline.media.aspects import checked_aspect

SCORE = "From 0 to 1. There is a name exactly when it is 0.5 or more."
REASON = (
    "Null with a name. Otherwise `stranger`: seen well, and like nobody; `unsure`: close to somebody; `poor_face`: not "
    "seen well enough to tell; or `no_face`: only a body was seen."
)
Aspect = Annotated[
    str | None,
    AfterValidator(checked_aspect),
    Field(description="The true shape of a picture that a recorder has squeezed, as width:height.", examples=["16:9"]),
]
CLOSED_SET = "Whether everybody here is enrolled. Each usable face then gets a name, even a stranger's."
VERIFIED = (
    "False if the name is only the ensemble's guess in a closed set, where a stranger would get one too. Its score is "
    "then 0.5. Null without a name."
)
EXTERNAL_ID = "With `name`: the person who has this id, who is made if nobody has it. It tells namesakes apart."
CANDIDATES = "With `unsure`, whom it may be, likeliest first."
SIGNED_NUMBER = re.compile(r"[+-][0-9]+([.,][0-9]+)?")


def time_text(seconds: float) -> str:
    """Always with microseconds, so that the text sorts as the times do."""
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"


Time = Annotated[float, PlainSerializer(time_text), WithJsonSchema({"type": "string", "format": "date-time"})]


class OfPerson(Protocol):
    """A row that may be about somebody."""

    @property
    def person_id(self) -> str | None: ...

    @property
    def name(self) -> str | None: ...


class PersonName(BaseModel):
    id: str
    name: str

    @classmethod
    def of(cls, row: OfPerson) -> Self | None:
        return None if row.person_id is None or row.name is None else cls(id=row.person_id, name=row.name)


def as_cell(text: str | None) -> str | None:
    """The text for a CSV file, with an apostrophe before it if a spreadsheet would run it as a formula.

    The signs are those of OWASP's page on CSV injection, also in full width or after what an import may trim.
    """
    if not text:
        return text
    shown = unicodedata.normalize("NFKC", text)
    trimmed = "".join(dropwhile(lambda character: unicodedata.category(character)[0] in "CZ", shown))
    is_formula = trimmed.startswith(("=", "+", "-", "@")) and not SIGNED_NUMBER.fullmatch(trimmed)
    return f"'{text}" if is_formula or text[0] in "\t\r\n\0" else text
