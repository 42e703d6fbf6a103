"""Adding people, changing their details, and ending their passes."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from facelearn.pipeline.names import name_key
from facelearn.service.bus.messages import GALLERY_CHANGED
from facelearn.service.context import Context
from facelearn.service.documents import time_text
from facelearn.service.errors import Conflict, Refusal
from facelearn.service.ids import new_id
from facelearn.service.names import clean_name
from facelearn.service.store import audit, clock, erasure, passes, people
from facelearn.service.store.passes import Standing
from facelearn.service.store.people import PersonRow

EARLIEST_END = datetime(1971, 1, 1, tzinfo=UTC).timestamp()
LATEST_END = datetime(3000, 1, 1, tzinfo=UTC).timestamp()


def add_person(context: Context, name: str) -> str:
    """Adds a person who has no samples yet, and returns their name as it is stored."""
    name = clean_name(name, context.settings.max_name_length)
    with context.database.write() as connection:
        people.add(connection, name, id=(id := new_id()))
        audit.note(connection, "person.add", id)
    return name


def change_person(context: Context, id: str, **details: Any) -> None:
    details = _cleaned(context, details)
    with context.database.write() as connection:
        person = people.get(connection, id)
        if people.change(connection, person, **_with_standing(person, details)):
            audit.note(connection, "person.change", id)
    context.bus.notify(GALLERY_CHANGED)


def put_person(context: Context, *, adopts: bool, readmits: bool = True, **details: Any) -> str:
    """Makes or changes the person with this external id, and returns their id.

    With `adopts`, a new external id goes to the only person of that name, provided that they have no external id.
    Without `readmits`, the external id of somebody who was erased is refused.
    """
    details = _cleaned(context, details)
    with context.database.write() as connection:
        if not readmits and erasure.erased_among(connection, [details["external_id"]]):
            raise Conflict("The person with this external id was erased. To enroll them again, readmit them.")
        person = people.with_external_id(connection, details["external_id"])
        namesakes = people.called(connection, details["name"])
        if person is None and adopts and [each.external_id for each in namesakes] == [None]:
            person = namesakes[0]
        details = _with_standing(person, details)
        if person is None:
            people.add(connection, id=(id := new_id()), **details)
            audit.note(connection, "person.add", id)
        elif people.change(connection, person, **details):
            audit.note(connection, "person.change", person.id)
    context.bus.notify(GALLERY_CHANGED)
    return person.id if person else id


def settle_passes(context: Context) -> None:
    """Stores which passes have ended, and takes that back where a clock that was ahead has ended one."""
    with context.database.read() as connection:
        if not any(_unsettled(connection).values()):
            return
    with context.database.write() as connection:
        for lapsed, labels in _unsettled(connection).items():
            if labels:
                audit.note(connection, "person.change", *passes.put_lapsed(connection, labels, lapsed=lapsed))
    context.bus.notify(GALLERY_CHANGED)


def _unsettled(connection: Connection) -> dict[bool, list[int]]:
    """Returns the labels of the people whose `lapsed` is wrong, under the value that it has to become.

    A clock that has gone back renews no pass until that clock is believed.
    """
    now = time.time()
    believed = clock.get(connection).clock_at
    return {True: passes.overdue(connection, now), False: passes.lapsed_early(connection, max(now, believed))}


def erased_among(context: Context, external_ids: Sequence[str]) -> list[str]:
    """Returns those of these external ids whose person was erased, spelled as they were given.

    An id that no person can have is left out, and is no error.
    """
    cleaned = {}
    for id in external_ids:
        with suppress(Refusal):
            cleaned[id] = clean_name(id, context.settings.max_name_length)
    with context.database.read() as connection:
        erased = set(erasure.erased_among(connection, cleaned.values()))
    return [id for id, clean in cleaned.items() if clean in erased]


def _with_standing(person: PersonRow | None, details: dict[str, Any]) -> dict[str, Any]:
    """Returns the details, with the columns that follow from their `active` and `valid_until` at this moment."""
    if not details.keys() & {"active", "valid_until"}:
        return details
    before = Standing.of(person) if person else Standing(is_admitted=True, valid_until=None)
    after = Standing(details.get("active", before.is_admitted), details.get("valid_until", before.valid_until))
    columns = after.columns(time.time())
    if columns["lapsed"] and "valid_until" not in details:
        raise Conflict(
            f"Their pass ended at {time_text(columns['valid_until'])}. "
            "To make them active, give a later valid_until, or clear it."
        )
    return details | columns


def _cleaned(context: Context, details: dict[str, Any]) -> dict[str, Any]:
    if (end := details.get("valid_until")) is not None and not EARLIEST_END <= end < LATEST_END:
        raise Refusal("valid_until: it must lie in the years 1971 to 2999. For a pass without an end, clear it.")
    longest = context.settings.max_name_length
    for name in ("name", "external_id"):
        if details.get(name) is not None:
            details[name] = clean_name(details[name], longest, name.replace("_", " "))
    if "groups" in details:
        groups = [clean_name(group, longest, "group") for group in details["groups"]]
        details["groups"] = list({name_key(group): group for group in groups}.values())
    return details
