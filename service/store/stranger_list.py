"""The list of returning strangers: a summary of each stranger, so that a page need not add up all their visits.

Triggers make a note in `stale_groups` whenever a stranger's visits change. Until the summary is stored anew, readers
work it out themselves.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Text,
    TextClause,
    bindparam,
    cast,
    delete,
    false,
    func,
    insert,
    or_,
    select,
)

from facelearn.service.errors import Missing
from facelearn.service.store.pages import Paging, RowPage, fetch_page, merged, position_of
from facelearn.service.store.recognitions import Filter, matching
from facelearn.service.store.rows import Query, asks, batches, first_of
from facelearn.service.store.schema import RETURNING, faces, recognitions, stale_groups, strangers
from facelearn.service.store.scopes import CameraScope

SHOWN = 8
_UNKNOWN = recognitions.c.label.is_(None)
_IS_CURRENT = ~select(stale_groups.c.serial).where(stale_groups.c.stranger_id == strangers.c.id).exists()
_CHANGED = select(stale_groups.c.stranger_id).distinct()
_MEMBERS = select(
    faces.c.stranger_id,
    faces.c.dismissed,
    *(recognitions.c[name] for name in ("id", "label", "camera_id", "first_seen", "last_seen")),
).join(recognitions)


@dataclass(frozen=True)
class StrangerRow:
    id: str
    visits: int
    first_seen: float
    last_seen: float
    dismissed: bool
    camera_ids: list[str]
    recognition_ids: list[str]
    """The ids of the stranger's latest few visits."""


@dataclass(frozen=True, kw_only=True)
class StrangerFilter:
    """Which strangers to list. Each field is a parameter of the list's route."""

    since: float | None = asks("Only strangers with a visit that was last seen at or after this time.", is_time=True)
    until: float | None = asks("Only strangers with a visit that was first seen before this time.", is_time=True)
    camera_id: str | None = asks("Only strangers with a visit to this camera.")
    min_visits: int | None = asks("Only strangers who have at least this many visits in all.", ge=0, le=2**31 - 1)
    dismissed: bool | None = asks("With true, only the strangers who were dismissed. Otherwise, those are left out.")


def page(connection: Connection, scope: CameraScope, wanted: StrangerFilter, paging: Paging) -> RowPage[StrangerRow]:
    """Returns a page of strangers, beginning with the one who was seen last. Only visits within the scope count."""
    before = position_of(paging.cursor) if paging.cursor else None
    if wanted.camera_id is not None and not scope.sees(wanted.camera_id):
        return RowPage([], None)

    def is_listed(row: StrangerRow) -> bool:
        is_chosen = row.visits >= (wanted.min_visits or 0) and row.dismissed == bool(wanted.dismissed)
        return is_chosen and (before is None or _position(row) < before)

    query = select(strangers).where(_IS_CURRENT, *_narrowing(scope, wanted))
    if scope.is_limited:
        begun = query.where(strangers.c.first_seen <= before[0]) if before else query
        stored = RowPage(_first_within(connection, scope, begun, is_listed, paging.limit + 1), None)
    else:
        stored = _walk(connection, query, paging)

    stale = connection.scalars(_CHANGED).all()
    groups = (own for own in _members(connection, scope, stale) if any(_is_wanted(each, wanted) for each in own))
    changed = RowPage(list(filter(is_listed, map(_summary, groups))), None)
    return merged([stored, changed], paging, _position)


def get(connection: Connection, scope: CameraScope, id: str) -> StrangerRow:
    stored = first_of(StrangerRow, connection, select(strangers).where(strangers.c.id == id, _IS_CURRENT))
    if found := _cut_to(connection, scope, [stored]) if stored else summaries(connection, scope, [id]):
        return found[0]
    raise Missing("stranger", id)


_STALE = select(stale_groups).order_by(stale_groups.c.serial).limit(bindparam("most"))


def stale(connection: Connection, most: int) -> dict[int, str]:
    """Returns the oldest notes of a change, as a stranger's id by the note's serial."""
    return {row.serial: row.stranger_id for row in connection.execute(_STALE, {"most": most})}


def summaries(connection: Connection, scope: CameraScope, ids: Iterable[str]) -> list[StrangerRow]:
    """Works out the summaries of those among these strangers who still have a visit."""
    return [_summary(own) for own in _members(connection, scope, ids)]


def put(connection: Connection, notes: dict[int, str], rows: Sequence[StrangerRow]) -> None:
    """Stores the summaries that were worked out when these notes were read, unless another worker has been first.

    A stranger who has changed again since then is left out, since they may have been erased.
    """
    own = stale_groups.c.serial.in_(notes)
    if connection.scalar(select(func.count()).where(own)) == len(notes):
        connection.execute(delete(stale_groups).where(own))
        ids = set(notes.values())
        connection.execute(delete(strangers).where(strangers.c.id.in_(ids)))
        changed = set(connection.scalars(_CHANGED.where(stale_groups.c.stranger_id.in_(ids))))
        if current := [asdict(row) for row in rows if row.id not in changed]:
            connection.execute(insert(strangers), current)


def forget_outdated(connection: Connection) -> None:
    """Deletes the summaries of strangers who have changed. Nobody reads those, and they may tell of erased visits."""
    connection.execute(delete(strangers).where(strangers.c.id.in_(_CHANGED)))


def _position(row: StrangerRow) -> tuple[float, str]:
    return row.last_seen, row.id


def _walk(connection: Connection, query: Query, paging: Paging) -> RowPage[StrangerRow]:
    columns = strangers.c
    return fetch_page(StrangerRow, connection, [query], paging, columns.last_seen, columns.id, newest_first=True)


def _first_within(
    connection: Connection, scope: CameraScope, query: Query, is_listed: Callable[[StrangerRow], bool], count: int
) -> list[StrangerRow]:
    """Returns strangers as the scope sees them, among whom are the first `count` in the scope's order.

    Leaving visits out can only move a stranger down the list. So the walk through the stored list ends once enough
    strangers lie above the place that it has reached.
    """
    found: list[StrangerRow] = []
    paging = Paging(count)
    while True:
        walked = _walk(connection, query, paging)
        found += filter(is_listed, _cut_to(connection, scope, walked.items))
        if not walked.next_cursor or sum(_position(row) >= _position(walked.items[-1]) for row in found) >= count:
            return found
        paging = Paging(2 * paging.limit, walked.next_cursor)


def _cut_to(connection: Connection, scope: CameraScope, rows: Sequence[StrangerRow]) -> list[StrangerRow]:
    """Returns stored summaries without the visits to cameras outside the scope."""
    wider = {row.id for row in rows if not all(map(scope.sees, row.camera_ids))}
    return [row for row in rows if row.id not in wider] + summaries(connection, scope, wider)


def _narrowing(scope: CameraScope, wanted: StrangerFilter) -> Iterable[ColumnElement[bool] | TextClause]:
    columns = strangers.c
    yield columns.dismissed == bool(wanted.dismissed)
    if (wanted.min_visits or 0) > 1:
        yield RETURNING
        yield columns.visits >= wanted.min_visits
        if scope.is_limited:
            own = _visits(matching(scope, Filter())).with_only_columns(func.count())
            yield own.scalar_subquery() >= wanted.min_visits
    if wanted.since is not None:
        yield columns.last_seen >= wanted.since
    if wanted.until is not None:
        yield columns.first_seen < wanted.until
    at = scope if wanted.camera_id is None else CameraScope.of([wanted.camera_id])
    if at.camera_ids is not None:
        yield or_(false(), *map(_was_at, sorted(at.camera_ids)))
    visit = matching(at, Filter(since=wanted.since, until=wanted.until))
    if len(visit) > 1:  # One visit must meet them all, which the summary cannot tell.
        yield _visits(visit).exists()


def _visits(conditions: Sequence[ColumnElement[bool]]) -> Query:
    """Builds the query for those of a stranger's visits that meet the conditions.

    It uses no join, because SQLite would then go through a camera's whole history.
    """
    meeting = select(recognitions.c.id).where(recognitions.c.id == faces.c.recognition_id, _UNKNOWN, *conditions)
    return select(faces.c.crop).where(faces.c.stranger_id == strangers.c.id, meeting.exists())


def _was_at(camera_id: str) -> ColumnElement[bool]:
    # Not LIKE: PostgreSQL expects that to match next to nothing, and so reads and sorts every stranger.
    listed = cast(strangers.c.camera_ids, Text)
    return func.replace(listed, f'"{camera_id}"', "") != listed


def _members(connection: Connection, scope: CameraScope, ids: Iterable[str]) -> Iterable[list[Row[*tuple[Any, ...]]]]:
    found = defaultdict(list)
    for batch in batches(ids):
        for member in connection.execute(_MEMBERS.where(faces.c.stranger_id.in_(batch))):
            if member.label is None and scope.sees(member.camera_id):
                found[member.stranger_id].append(member)
    return found.values()


def _is_wanted(visit: Row[*tuple[Any, ...]], wanted: StrangerFilter) -> bool:
    is_late_enough = wanted.since is None or visit.last_seen >= wanted.since
    is_early_enough = wanted.until is None or visit.first_seen < wanted.until
    return is_late_enough and is_early_enough and wanted.camera_id in (None, visit.camera_id)


def _summary(members: Sequence[Row[*tuple[Any, ...]]]) -> StrangerRow:
    latest_first = sorted(members, key=lambda member: (-member.first_seen, member.id))
    return StrangerRow(
        id=members[0].stranger_id,
        visits=len(members),
        first_seen=latest_first[-1].first_seen,
        last_seen=max(member.last_seen for member in members),
        dismissed=any(member.dismissed for member in members),
        camera_ids=sorted({member.camera_id for member in members}),
        recognition_ids=[member.id for member in latest_first[:SHOWN]],
    )
