"""Adding people, and changing their details."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from facelearn.pipeline.names import name_key
from facelearn.service.bus.messages import GALLERY_CHANGED
from facelearn.service.context import Context
from facelearn.service.errors import Conflict, Refusal
from facelearn.service.ids import new_id
from facelearn.service.names import clean_name
from facelearn.service.store import audit, erasure, people


def add_person(context: Context, name: str) -> str:
    """One with no samples yet. Returns the name as it is stored."""
    name = clean_name(name, context.settings.max_name_length)
    with context.database.write() as connection:
        people.add(connection, name, id=(id := new_id()))
        audit.note(connection, "person.add", id)
    return name


def change_person(context: Context, id: str, **details: Any) -> None:
    details = _cleaned(context, details)
    with context.database.write() as connection:
        if people.change(connection, people.get(connection, id), **details):
            audit.note(connection, "person.change", id)
    context.bus.notify(GALLERY_CHANGED)


def put_person(context: Context, *, adopts: bool, readmits: bool = True, **details: Any) -> str:
    """Makes or changes the person with this external id, and returns their id.

    If it `adopts`, a new external id goes to the one person of that name, provided that they have none. Unless it
    `readmits`, the id of somebody who was erased is refused.
    """
    details = _cleaned(context, details)
    with context.database.write() as connection:
        if not readmits and erasure.erased_among(connection, [details["external_id"]]):
            raise Conflict("The person with this external id was erased. To enroll them again, readmit them.")
        person = people.with_external_id(connection, details["external_id"])
        namesakes = people.called(connection, details["name"])
        if person is None and adopts and [each.external_id for each in namesakes] == [None]:
            person = namesakes[0]
        if person is None:
            people.add(connection, id=(id := new_id()), **details)
            audit.note(connection, "person.add", id)
        elif people.change(connection, person, **details):
            audit.note(connection, "person.change", person.id)
    context.bus.notify(GALLERY_CHANGED)
    return person.id if person else id


def erased_among(context: Context, external_ids: Sequence[str]) -> list[str]:
    """Those of these ids, as they are given, whose person was erased. One that no person can have is not among them."""
    cleaned = {}
    for id in external_ids:
        with suppress(Refusal):
            cleaned[id] = clean_name(id, context.settings.max_name_length)
    with context.database.read() as connection:
        erased = set(erasure.erased_among(connection, cleaned.values()))
    return [id for id, clean in cleaned.items() if clean in erased]


def _cleaned(context: Context, details: dict[str, Any]) -> dict[str, Any]:
    longest = context.settings.max_name_length
    for name in ("name", "external_id"):
        if details.get(name) is not None:
            details[name] = clean_name(details[name], longest, name.replace("_", " "))
    if "groups" in details:
        groups = [clean_name(group, longest, "group") for group in details["groups"]]
        details["groups"] = list({name_key(group): group for group in groups}.values())
    return details
