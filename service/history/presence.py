"""Who is inside, and the passages that an admin adds where the cameras have missed somebody."""

import time
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection

from facelearn.service.context import Context
from facelearn.service.documents import time_text
from facelearn.service.errors import Refusal
from facelearn.service.settings import Settings
from facelearn.service.store import audit, passages, people
from facelearn.service.store import inside as stored
from facelearn.service.store.inside import EntryRow
from facelearn.service.store.pages import Paging, RowPage, cursor_at, name_position_of
from facelearn.service.store.passages import PassageRow
from facelearn.service.store.retention import DAY
from facelearn.service.store.scopes import CameraScope

CLOCK_SKEW = 60
"""Seconds by which a caller's clock may be ahead of ours."""


@dataclass(frozen=True)
class Present(EntryRow):
    doubtful: bool


@dataclass(frozen=True)
class RollCall:
    page: RowPage[Present]
    total: int
    nameless_entries: int
    nameless_exits: int


def inside(
    connection: Connection, scope: CameraScope, settings: Settings, now: float, *, labels: Iterable[int]
) -> list[Present]:
    """Returns those of these people who are inside, in no particular order."""
    entries = stored.entries(connection, scope, labels, now)
    return [Present(**vars(each), doubtful=now - each.since > settings.longest_stay) for each in entries]


def roll_call(context: Context, scope: CameraScope, group: str | None, paging: Paging) -> RollCall:
    """Returns a page of the people who are inside, sorted by name, with the totals.

    A page begins after a name, so that nobody is passed over because somebody else has left meanwhile.
    """
    now = time.time()
    with context.database.read() as connection:
        places = stored.places(connection, scope, group)
        start = bisect_right(places, name_position_of(paging.cursor), key=lambda p: p[:2]) if paging.cursor else 0
        shown = places[start : start + paging.limit]
        labels = [place.label for place in shown]
        present = {each.label: each for each in inside(connection, scope, context.settings, now, labels=labels)}
        nameless = stored.nameless(connection, scope, now - context.settings.longest_stay)
    cursor = cursor_at(shown[-1].name_key, shown[-1].person_id) if start + paging.limit < len(places) else None
    return RollCall(RowPage([present[label] for label in labels], cursor), len(places), *nameless)


def add_passage(context: Context, person_id: str, *, inside: bool, at: float | None) -> PassageRow:
    now, days = time.time(), context.settings.history_days
    if at is not None and at > now + CLOCK_SKEW:
        raise Refusal(f"at: This time is still to come. It is {time_text(now)} now, and a time with no offset is UTC.")
    if at is not None and at < now - days * DAY:
        raise Refusal(f"at: The history reaches back {days:g} days, so a passage at this time would not be kept.")
    with context.database.write() as connection:
        person = people.get(connection, person_id)
        passage = passages.add(connection, person.label, inside=inside, at=now if at is None else min(at, now))
        audit.note(connection, "passage.add", person.id)
    return passage


def remove_passage(context: Context, id: str) -> None:
    with context.database.write() as connection:
        audit.note(connection, "passage.delete", passages.remove(connection, id).person_id)
