"""Times and people as every JSON document shows them."""

import re
import unicodedata
from datetime import UTC, datetime
from itertools import dropwhile
from typing import Annotated, Protocol, Self

from pydantic import AfterValidator, BaseModel, Field, PlainSerializer, WithJsonSchema

from facelearn.pipeline.media.aspects import checked_aspect

SCORE = "The score of the decision, from 0 to 1. There is a name exactly when the score is 0.5 or more."
REASON = (
    "Why there is no name, or null if there is one. `stranger`: the face was seen well, and is like nobody's. "
    "`unsure`: the face is close to somebody's. `poor_face`: the face was not seen well enough to tell. `no_face`: "
    "only a body was seen."
)
Aspect = Annotated[
    str | None,
    AfterValidator(checked_aspect),
    Field(description="The true shape of a picture that a recorder has squeezed, as width:height.", examples=["16:9"]),
]
CLOSED_SET = "Whether everybody here is enrolled. Each usable face then gets a name, even a stranger's."
VERIFIED = (
    "False if the name is only the ensemble's guess in a closed set, where a stranger would get a name too. The score "
    "is then 0.5. It is null if there is no name."
)
EXTERNAL_ID = (
    "The person's id in another system, which tells namesakes apart. Give it together with `name`. If nobody has this "
    "id, a new person is made."
)
CANDIDATES = "The people who it may be, likeliest first, if the reason is `unsure`."
SIGNED_NUMBER = re.compile(r"[+-][0-9]+([.,][0-9]+)?")


def time_text(seconds: float) -> str:
    """Writes a time as RFC 3339 in UTC. It always has microseconds, so that the texts sort as the times do."""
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
    """Returns the text for a CSV file, with an apostrophe before it if a spreadsheet would run it as a formula.

    The signs that begin a formula are those of OWASP's page on CSV injection. They also count in their full-width
    forms, and after characters that an import may trim.
    """
    if not text:
        return text
    shown = unicodedata.normalize("NFKC", text)
    trimmed = "".join(dropwhile(lambda character: unicodedata.category(character)[0] in "CZ", shown))
    is_formula = trimmed.startswith(("=", "+", "-", "@")) and not SIGNED_NUMBER.fullmatch(trimmed)
    return f"'{text}" if is_formula or text[0] in "\t\r\n\0" else text
