"""The history as users query it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, Connection, Float, bindparam, case, delete, func, select, update

from facelearn.pipeline.faces import Box
from facelearn.pipeline.recognition.decisions import WhyNameless
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.shots.shots import Crop
from facelearn.service.errors import Gone, Missing
from facelearn.service.store import candidates, changes, scenes
from facelearn.service.store.candidates import CandidateRow
from facelearn.service.store.pages import Paging, RowPage, fetch_page, merged
from facelearn.service.store.rows import all_of, asks, batches, first_of
from facelearn.service.store.schema import HAS_CROPS, LONG_VISIT, crops, faces, people, recognitions, tracks
from facelearn.service.store.scopes import EVERY_CAMERA, CameraScope

_GROUP = select(faces.c.stranger_id).where(faces.c.recognition_id == recognitions.c.id).scalar_subquery()
STRANGER_ID = case((recognitions.c.label.is_(None), _GROUP)).label("stranger_id")
_REASON = case((recognitions.c.label.is_(None), func.coalesce(recognitions.c.reason, "stranger")))
NOT_FACELESS = func.coalesce(_REASON, "") != "no_face"
_NAMED = select(
    *(column for column in recognitions.c if column is not recognitions.c.reason),
    _REASON.label("reason"),
    candidates.column(recognitions.c.id, _REASON),
    people.c.id.label("person_id"),
    people.c.name,
    STRANGER_ID,
    scenes.column(recognitions.c.id),
).outerjoin_from(recognitions, people)


@dataclass(frozen=True)
class RecognitionRow:
    id: str
    camera_id: str
    label: int | None
    person_id: str | None
    name: str | None
    score: float
    confirmed: bool
    first_seen: float
    last_seen: float
    ended: bool
    box: Box | None
    stranger_id: str | None
    merged_from: str | None
    reason: WhyNameless | None
    candidates: list[CandidateRow]
    has_scene: bool
    verified: bool
    """False if the visit's name is only a guess."""

    @property
    def has_verified_name(self) -> bool:
        return self.label is not None and self.verified


@dataclass(frozen=True)
class TrackName:
    person_id: str | None
    name: str | None
    score: float


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Which visits are wanted. Each field is a parameter of the history's routes, and a condition in `matching`."""

    person_id: str | None = asks("Only the visits of this person.")
    camera_id: str | None = asks("Only the visits to this camera.")
    stranger_id: str | None = asks("Only the visits of this stranger.")
    known: bool | None = asks("With true, only named visits. With false, only visits without a name.")
    reason: WhyNameless | None = asks("Only the visits that have no name for this reason.")  # noqa: RUF009 (a field)
    bodies: bool | None = asks("With true, the visits that have the reason `no_face` are listed among the others.")
    since: float | None = asks("Only the visits that were last seen at or after this time.", is_time=True)
    until: float | None = asks("Only the visits that were first seen before this time.", is_time=True)


def matching(scope: CameraScope, wanted: Filter) -> list[ColumnElement[bool]]:
    columns = recognitions.c
    conditions = [scope.holds(columns.camera_id)] if scope.is_limited else []
    if wanted.person_id is not None:
        conditions.append(
            columns.label
            == select(people.c.label).where(people.c.id == wanted.person_id).correlate(None).scalar_subquery()
        )
    if wanted.known is False or wanted.stranger_id is not None or wanted.reason:
        conditions.append(columns.label.is_(None))
    if wanted.reason:
        conditions.append(columns.reason == wanted.reason)
    if wanted.known and wanted.person_id is None:
        conditions.append(columns.label.is_not(None))
    if wanted.stranger_id is not None:
        conditions.append(
            columns.id.in_(
                select(faces.c.recognition_id).where(faces.c.stranger_id == wanted.stranger_id).correlate(None)
            )
        )
    if wanted.camera_id is not None:
        conditions.append(columns.camera_id == wanted.camera_id)
    if wanted.until is not None:
        conditions.append(columns.first_seen < wanted.until)
    if wanted.since is not None:
        conditions.append(columns.last_seen >= wanted.since)
    return conditions


def page(connection: Connection, scope: CameraScope, wanted: Filter, paging: Paging) -> RowPage[RecognitionRow]:
    """Returns a page of the wanted visits, newest first.

    No index holds several cameras' visits in that order, so a limited scope asks for each camera separately.
    """
    if scope.camera_ids is None:
        return _walk(connection, wanted, paging)
    asked = (replace(wanted, camera_id=id) for id in scope.camera_ids if wanted.camera_id in (None, id))
    return merged([_walk(connection, each, paging) for each in asked], paging, lambda row: (row.first_seen, row.id))


def _walk(connection: Connection, wanted: Filter, paging: Paging) -> RowPage[RecognitionRow]:
    """Returns a page of the wanted visits, whatever the scope.

    Each mix of filters walks an index in the page's order, so the time that it takes does not grow with the history.
    """
    is_named, is_nameless = wanted.person_id is not None or wanted.known, wanted.known is False or wanted.reason
    if is_named and is_nameless:
        return RowPage([], None)
    query, columns = _NAMED.where(*matching(EVERY_CAMERA, replace(wanted, since=None))), recognitions.c
    if not (wanted.bodies or wanted.reason or is_named):
        query = query.where(NOT_FACELESS)
    parts = [query]
    if wanted.since is not None:
        # Only a long visit can have begun much earlier, and without this bound the walk would go on to the oldest.
        begun, lasting = wanted.since - LONG_VISIT, columns.last_seen >= wanted.since
        long = select(columns.first_seen).where(columns.is_long, lasting)
        earlier = list(connection.scalars(long.where(columns.first_seen < begun)))
        parts = [query.where(lasting, columns.first_seen >= begun)]
        if earlier:
            parts.append(query.where(lasting, columns.first_seen.in_(earlier)))
    return fetch_page(RecognitionRow, connection, parts, paging, columns.first_seen, columns.id, newest_first=True)


def get(connection: Connection, scope: CameraScope, id: str) -> RecognitionRow:
    recognition = first_of(RecognitionRow, connection, _NAMED.where(recognitions.c.id == id))
    if recognition and scope.sees(recognition.camera_id):
        return recognition
    raise Missing("recognition", id)


def several(connection: Connection, scope: CameraScope, ids: Iterable[str]) -> list[RecognitionRow]:
    """Returns the visits with these ids, leaving out any that do not exist or that the scope does not see."""
    queries = (_NAMED.where(recognitions.c.id.in_(batch)) for batch in batches(ids))
    return [row for query in queries for row in all_of(RecognitionRow, connection, query) if scope.sees(row.camera_id)]


def of_track(connection: Connection, track_id: str) -> RecognitionRow | None:
    """Returns the visit that a track belongs to, if it has one.

    This is for whoever handles that track. No request can name a track, so this takes no scope.
    """
    own = select(tracks.c.recognition_id).where(tracks.c.id == track_id).scalar_subquery()
    return first_of(RecognitionRow, connection, _NAMED.where(recognitions.c.id == own))


def name_of_track(connection: Connection, track_id: str) -> TrackName | None:
    """Returns the decision on one track by itself.

    It may differ from the visit's, because a face that the gate refused may be part of a visit that has a name.
    """
    query = select(people.c.id.label("person_id"), people.c.name, tracks.c.score).outerjoin_from(tracks, people)
    return first_of(TrackName, connection, query.where(tracks.c.id == track_id))


def unconfirmed(connection: Connection, scope: CameraScope, wanted: Filter) -> list[RecognitionRow]:
    return all_of(RecognitionRow, connection, _NAMED.where(~recognitions.c.confirmed, *matching(scope, wanted)))


def pictured_since(connection: Connection, scope: CameraScope, *, is_named: bool) -> float | None:
    """When the oldest visit began that still has crops, among the named visits or among the others."""
    query = select(recognitions.c.first_seen).where(HAS_CROPS[is_named], *matching(scope, Filter()))
    since: float | None = connection.scalar(query.order_by(recognitions.c.last_seen).limit(1))
    return since


def best_crops(connection: Connection, scope: CameraScope, id: str) -> list[tuple[Crop, float]]:
    """Returns a visit's crops with their qualities, best first. Raises Gone if it has none."""
    query = (
        select(crops).where(crops.c.recognition_id == get(connection, scope, id).id).order_by(crops.c.quality.desc())
    )
    if found := [(Crop(row.jpeg, row.box), row.quality) for row in connection.execute(query)]:
        return found
    raise Gone("This recognition has no crop any more: crops can expire before the history does.")


def face_crops(connection: Connection, scope: CameraScope, id: str) -> list[tuple[Crop, float]]:
    """Returns a visit's crops of a face with their qualities, best first. Raises Gone if it has none.

    Unlike `best_crops`, this leaves out the crop of a body, for a caller that reads faces.
    """
    if found := [(crop, quality) for crop, quality in best_crops(connection, scope, id) if quality >= USABLE]:
        return found
    raise Gone("No face was seen in this recognition, only a body.")


def is_faceless(connection: Connection, id: str) -> bool:
    """Whether only a body was seen in this visit, whatever a user has called it since."""
    has_a_face = select(crops.c.serial).where(crops.c.recognition_id == id, crops.c.quality >= USABLE).exists()
    query = select(recognitions.c.id).where(recognitions.c.id == id, recognitions.c.reason == "no_face", ~has_a_face)
    return connection.scalar(query) is not None


def explain(connection: Connection, id: str, reason: WhyNameless | None, labels: Sequence[int] = ()) -> None:
    """Notes why a visit has lost its name, and who it may be.

    If no reason is given, the visit keeps the reason that it had before its name.
    """
    kept = func.coalesce(recognitions.c.reason, "stranger")
    connection.execute(update(recognitions).where(recognitions.c.id == id).values(reason=reason or kept))
    if reason:
        candidates.put(connection, id, labels)


def rename(
    connection: Connection, scores: Mapping[str, float], label: int | None, *, confirmed: bool, verified: bool = True
) -> None:
    """Gives these visits and their tracks the label, each with its score. A track's label is never a guess."""
    rows = [{"which": id, "new_score": score} for id, score in scores.items()]
    name = {"label": label, "score": bindparam("new_score", type_=Float)}
    for batch in batches(scores):
        connection.execute(update(faces).where(faces.c.recognition_id.in_(batch)).values(is_placed=False))
        former = connection.scalars(select(recognitions.c.label).where(recognitions.c.id.in_(batch)))
        changes.note(connection, [label, *former])
    own_tracks = update(tracks).where(tracks.c.recognition_id == bindparam("which"))
    connection.execute(own_tracks.values(name if verified else {"label": None, "score": 0}).values(settled=False), rows)
    own = update(recognitions).where(recognitions.c.id == bindparam("which")).values(verified=verified)
    connection.execute(own.values(**name, announced=label or 0, confirmed=confirmed, merged_from=None), rows)


def unconfirm(connection: Connection, ids: Iterable[str]) -> None:
    """Notes that the names of these visits are the gate's again, and no user's."""
    for batch in batches(ids):
        connection.execute(update(recognitions).where(recognitions.c.id.in_(batch)).values(confirmed=False))


def remove(connection: Connection, *ids: str) -> None:
    for batch in batches(ids):
        connection.execute(delete(recognitions).where(recognitions.c.id.in_(batch)))
