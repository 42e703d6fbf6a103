import time
from contextlib import ExitStack
from typing import Annotated, Any, Self

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask

from facelearn.service.api.http.callers import admins, all_keys, viewers
from facelearn.service.api.http.filters import filtering
from facelearn.service.api.http.parameters import LongPages, TheContext, TheScope, parse_time
from facelearn.service.api.http.problems import documented
from facelearn.service.api.http.replies import JPEG, Page
from facelearn.service.api.http.spooling import Spool
from facelearn.service.documents import Time
from facelearn.service.errors import Gone
from facelearn.service.gallery import people as changes
from facelearn.service.gallery.erasing import erase_person
from facelearn.service.store import audit, people, samples
from facelearn.service.store.export import write_dossier
from facelearn.service.store.passes import Standing, is_active
from facelearn.service.store.people import CountedPerson, PeopleFilter
from facelearn.service.store.scopes import EVERY_CAMERA

router = APIRouter(prefix="/v1/people", tags=["people"])
MISSING = {404: "There is no such person."}
ENDED = "`active` is true for somebody whose pass has ended, and no `valid_until` is given."
ValidUntil = Annotated[
    str | None,
    Field(
        description="The time from which the person is inactive, in UTC unless it has an offset. With null, their "
        "pass has no end.",
        examples=["2026-01-05T17:00:00+01:00"],
    ),
]


class Person(BaseModel):
    id: str
    name: str
    external_id: str | None = Field(description="Their id in another system. People who have one may share a name.")
    groups: list[str]
    active: bool = Field(description="False for somebody who keeps their history, and is no longer named.")
    valid_until: Time | None = Field(description="The end of their pass: they are inactive from then on.")
    lapsed: bool = Field(description="Whether they are inactive only because their pass has ended.")
    photo_digest: str | None = Field(
        description="The digest of the files that `facelearn sync` last enrolled for this person."
    )
    samples: int = Field(description="How many face crops are stored for them.")
    learned_samples: int = Field(description="How many of their samples the service took from visits by itself.")
    unusable_samples: int = Field(
        description="How many of their samples were stored by another front end, and cannot be used by this one."
    )

    @classmethod
    def of(cls, row: CountedPerson) -> Self:
        active = is_active(row, time.time())
        lapsed = Standing.of(row).is_admitted and not active
        return cls.model_validate(vars(row) | {"active": active, "lapsed": lapsed})


class PersonChange(BaseModel, extra="forbid"):
    """The changes to make to a person.

    A field that is left out stays as it is. A null clears `external_id` or `valid_until`.
    """

    name: str = ""
    external_id: str | None = None
    groups: list[str] = Field([], max_length=100)
    active: bool = True
    valid_until: ValidUntil = None


class ListedPerson(BaseModel, extra="forbid"):
    """A person's details, as another system lists them.

    A field that is left out stays as it is. A null clears `valid_until`.
    """

    name: str
    groups: list[str] = Field([], max_length=100)
    active: bool = True
    valid_until: ValidUntil = None
    adopt: bool = Field(
        True,
        description="Whether a new external id goes to the person who already has this name. That happens only if "
        "exactly one person has the name, and they have no external id.",
    )
    readmit: bool = Field(
        True, description="With false, the request is refused if the external id is that of somebody who was erased."
    )


def _details(given: PersonChange | ListedPerson) -> dict[str, Any]:
    details = given.model_dump(exclude_unset=True, exclude={"adopt", "readmit"})
    if "valid_until" in details:
        details["valid_until"] = parse_time("valid_until", given.valid_until)
    return details


@router.get("")
@all_keys
def list_people(
    context: TheContext, scope: TheScope, paging: LongPages, wanted: Annotated[PeopleFilter, filtering(PeopleFilter)]
) -> Page[Person]:
    """Lists the people, in the order of their first enrollment unless `order` says otherwise."""
    with context.database.read() as connection:
        return Page[Person].of(people.page(connection, scope, wanted, paging, context.front_end.space.id), Person.of)


@router.put(
    "/by-external-id/{external_id:path}",
    responses=documented({409: f"The person with this external id was erased, and `readmit` is false. Or {ENDED}"}),
)
@admins
def put_person(context: TheContext, external_id: str, person: ListedPerson) -> Person:
    """Makes or changes the person who has this id in another system."""
    details = _details(person)
    id = changes.put_person(context, adopts=person.adopt, readmits=person.readmit, external_id=external_id, **details)
    return get_person(context, EVERY_CAMERA, id)


@router.get("/{id}", responses=documented(MISSING))
@all_keys
def get_person(context: TheContext, scope: TheScope, id: str) -> Person:
    """Returns one person."""
    with context.database.read() as connection:
        return Person.of(people.counted(connection, scope, id, context.front_end.space.id))


@router.get("/{id}/image", response_class=Response, responses={**JPEG, **documented(MISSING)})
@all_keys
def get_person_image(context: TheContext, scope: TheScope, id: str) -> Response:
    """Returns a picture of the person, which is their best sample."""
    with context.database.read() as connection:
        if (jpeg := samples.portrait(connection, scope, people.get(connection, id).label)) is None:
            raise Gone("This person has no sample.")
    return Response(jpeg, media_type="image/jpeg")


@router.get(
    "/{id}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/zip": {}}}, **documented(MISSING)},
)
@viewers
def export_person(context: TheContext, id: str) -> StreamingResponse:
    """Exports all that the service holds on a person, as a ZIP file. The file contains `person.json`, and every crop as
    a JPEG.
    """
    with context.database.read() as connection:
        person = people.get(connection, id)
    audit.note_reading(context.database, "person.export", person.id)
    with ExitStack() as opened, context.database.read() as connection:
        file = opened.enter_context(Spool())
        write_dossier(connection, id, file)
        file.seek(0)
        closing = BackgroundTask(opened.pop_all().close)
    headers = {"Content-Disposition": 'attachment; filename="person.zip"'}
    return StreamingResponse(iter(lambda: file.read(2**16), b""), 200, headers, "application/zip", closing)


@router.patch("/{id}", responses=documented({**MISSING, 409: f"Somebody else has that name. Or {ENDED}"}))
@admins
def rename_person(context: TheContext, id: str, change: PersonChange) -> Person:
    """Changes a person's name or their other details. After a renaming, the history shows the new name."""
    changes.change_person(context, id, **_details(change))
    return get_person(context, EVERY_CAMERA, id)


@router.delete("/{id}", status_code=204, responses=documented(MISSING))
@admins
def delete_person(context: TheContext, id: str) -> None:
    """Erases a person: their name, samples, enrollments and visits, and all that the learner knew of them."""
    erase_person(context, id)
