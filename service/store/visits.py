"""The history as the match worker writes it: a recognition is the sum of its tracks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sqlalchemy import BindParameter, Connection, Row, bindparam, delete, false, func, insert, select, update

from facelearn.pipeline.faces import Box, Vectors
from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.shots.shots import Crop, together
from facelearn.pipeline.tracking.reports import CROPS, TrackReport
from facelearn.pipeline.visits.judging import Judged
from facelearn.pipeline.visits.rules import Step
from facelearn.pipeline.visits.states import NEWEST, Part, VisitState
from facelearn.service.store import candidates, cooldowns, faces, scenes, votes
from facelearn.service.store.rows import all_of, batches, typed
from facelearn.service.store.schema import RETIRED, corrections, crops, recognitions, samples, told, tracks
from facelearn.service.store.schema import scenes as scene_rows

_VISITS = select(recognitions)
_ACTIVE = tracks.c.space > RETIRED
_CHANGING = ("sequence", "label", "score", "settled", "first_seen", "last_seen", "box", "vectors", "body_id")
# These are built once: that takes longer than running them.
_IDS: BindParameter[list[str]] = bindparam("ids", expanding=True)
_TRACKS = select(tracks).where(tracks.c.id.in_(_IDS))
_PARTS = select(tracks).where(tracks.c.recognition_id.in_(_IDS), _ACTIVE)
_SINCE = _VISITS.where(recognitions.c.camera_id.in_(_IDS), recognitions.c.last_seen >= bindparam("since"))
_GOING_ON = _VISITS.where(recognitions.c.ended == false())
_LONGEST_UNSEEN = _GOING_ON.order_by(recognitions.c.last_seen).limit(bindparam("count"))
_SEEN_AFTER = _GOING_ON.where(recognitions.c.last_seen > bindparam("time"))
_SHOWN = select(crops.c.recognition_id, crops.c.track_id, crops.c.quality).where(crops.c.recognition_id.in_(_IDS))
_REFRESH_TRACK = update(tracks).where(tracks.c.id == bindparam("which"))
_DROP_TRACK = delete(tracks).where(tracks.c.id == bindparam("which"))
_REFRESH_VISIT = update(recognitions).where(recognitions.c.id == bindparam("which"))
_OWN_CROPS = crops.c.recognition_id == bindparam("which")
_BEST_CROPS = select(crops.c.serial).where(_OWN_CROPS).order_by(crops.c.quality.desc()).limit(CROPS)
_TRIM = delete(crops).where(_OWN_CROPS, crops.c.serial.not_in(_BEST_CROPS))
_PICTURES = (crops, scene_rows)
_CROP_BYTES, _SCENE_BYTES = (
    select(func.coalesce(func.sum(func.length(table.c.jpeg)), 0))
    .where(table.c.recognition_id == bindparam("which"))
    .scalar_subquery()
    for table in _PICTURES
)
_WEIGH = _REFRESH_VISIT.values(crop_bytes=_CROP_BYTES + _SCENE_BYTES)


@dataclass(frozen=True)
class TrackRow:
    id: str
    recognition_id: str
    sequence: int
    label: int | None
    score: float
    settled: bool
    first_seen: float
    last_seen: float
    box: Box
    space: str
    vectors: Vectors
    body_id: str | None


def tracks_by_id(connection: Connection, ids: Iterable[str]) -> dict[str, TrackRow]:
    found = (row for batch in batches(ids) for row in connection.execute(_TRACKS, {"ids": batch}))
    return {row.id: typed(TrackRow, row) for row in found}


def tracks_of(connection: Connection, visit_id: str) -> list[TrackRow]:
    query = select(tracks).where(tracks.c.recognition_id == visit_id, _ACTIVE).order_by(tracks.c.last_seen)
    return all_of(TrackRow, connection, query)


def around(connection: Connection, camera_id: str, judged: Judged, gap: float, space: FeatureSpace) -> list[VisitState]:
    """Returns the camera's visits that a judged report can affect."""
    report, label = judged.report, judged.decision.label
    own = tracks_by_id(connection, [report.track_id]).get(report.track_id)
    near = _since(connection, [camera_id], (own.last_seen if own else report.first_seen) - gap)
    if own and own.recognition_id not in near:
        near[own.recognition_id] = connection.execute(_VISITS.where(recognitions.c.id == own.recognition_id)).one()
    if label not in (None, own and own.label):
        # Only a new name reaches back to the beginning of the visit that gets it, which may be hours ago.
        begun = (row.first_seen for row in near.values() if _visit(row).label != label)
        near |= _since(connection, [camera_id], min([report.first_seen, *begun]) - gap)
    return _with_parts(connection, near, space, own)[camera_id]


def recent(
    connection: Connection, camera_ids: Iterable[str], since: float, space: FeatureSpace
) -> dict[str, list[VisitState]]:
    """Returns, by camera, the visits that were last seen at or after `since`, with their tracks."""
    return _with_parts(connection, _since(connection, list(camera_ids), since), space)


def longest_unseen(connection: Connection, count: int) -> list[tuple[str, VisitState]]:
    """Returns the `count` ongoing visits that have been unseen longest, with their cameras' ids but no tracks."""
    return [(row.camera_id, _visit(row)) for row in connection.execute(_LONGEST_UNSEEN, {"count": count})]


def seen_after(connection: Connection, time: float) -> list[tuple[str, VisitState]]:
    """Returns the ongoing visits that were last seen after this time, with their cameras' ids but no tracks."""
    return [(row.camera_id, _visit(row)) for row in connection.execute(_SEEN_AFTER, {"time": time})]


def refresh(connection: Connection, steps: Collection[Step]) -> None:
    """Stores the steps that only bring a stored track and its visit up to date.

    Give at most one step for each track, and give the steps in their order.
    """
    if steps:
        parts = [{"which": step.part.id, **{name: getattr(step.part, name) for name in _CHANGING}} for step in steps]
        connection.execute(_REFRESH_TRACK, parts)
        connection.execute(_REFRESH_VISIT, [{"which": step.visit.id, **_columns(step.visit)} for step in steps])
        for visit in (step.visit for step in steps if step.visit.candidates):
            candidates.put(connection, visit.id, visit.candidates or ())
        votes.put(connection, {step.visit.id: step.visit.votes for step in steps if step.visit.votes})


def save(connection: Connection, camera_id: str, step: Step, space: str) -> None:
    visit, part = step.visit, step.part
    if step.left:
        for table in _PICTURES:
            connection.execute(delete(table).where(table.c.recognition_id == step.left.id, table.c.track_id == part.id))
        _put(connection, camera_id, step.left)
        _trim_crops(connection, step.left.id)
    _put(connection, camera_id, visit)
    if visit.candidates:
        candidates.put(connection, visit.id, visit.candidates)
    for other in step.displaced:
        connection.execute(_REFRESH_VISIT, {"which": other.id, **_name(other)})
    votes.put(connection, {each.id: each.votes for each in (visit, *step.displaced)})
    for id in step.replaced:
        for table in (tracks, *_PICTURES, samples, corrections, told):
            connection.execute(update(table).where(table.c.recognition_id == id).values(recognition_id=visit.id))
        cooldowns.hand_over(connection, id, visit.id)
        connection.execute(delete(recognitions).where(recognitions.c.id == id))
        _trim_crops(connection, visit.id)
    connection.execute(_DROP_TRACK, {"which": part.id})
    connection.execute(insert(tracks), {**vars(part), "recognition_id": visit.id, "space": space})
    if len(visit.parts) >= NEWEST:
        rest = (tracks.c.recognition_id == visit.id) & _ACTIVE & tracks.c.id.not_in([own.id for own in visit.parts])
        connection.execute(update(tracks).where(rest).values(space=RETIRED, vectors=np.empty(0, np.float32)))


def shown(connection: Connection, visit_ids: Iterable[str]) -> dict[str, list[tuple[str, float]]]:
    """Returns, by visit, the track id and the quality of each of its crops."""
    found = defaultdict(list)
    for batch in batches(visit_ids):
        for id, track_id, quality in connection.execute(_SHOWN, {"ids": batch}):
            found[id].append((track_id, quality))
    return found


def better_crops(stored: Sequence[tuple[str, float]], report: TrackReport) -> list[tuple[Crop, float]]:
    to_beat = min(quality for _, quality in stored) if len(stored) >= CROPS else -1
    offered = zip(report.crops, report.qualities or [0.0], strict=False)
    return [
        (crop, quality) for crop, quality in offered if quality > to_beat and (report.track_id, quality) not in stored
    ]


def add_crops(connection: Connection, visit_id: str, report: TrackReport, space: str) -> None:
    """Stores those of a report's crops that are among the visit's best.

    The track that has the very best crop gives the visit its face's vector.
    """
    if better := better_crops(stored := shown(connection, [visit_id])[visit_id], report):
        own = {"recognition_id": visit_id, "track_id": report.track_id}
        connection.execute(
            insert(crops), [{**own, "quality": quality, "box": crop.box, "jpeg": crop.jpeg} for crop, quality in better]
        )
        best = max([*stored, *((report.track_id, quality) for _, quality in better)], key=lambda crop: crop[1])
        if best[0] == report.track_id and report.has_face:
            faces.put(connection, visit_id, space, together(report.vectors, report.qualities))
        _trim_crops(connection, visit_id)


def add_scene(connection: Connection, visit_id: str, report: TrackReport) -> None:
    """Stores the report's scene, if it has one that is better than the visit's."""
    if report.scene and scenes.offer(connection, visit_id, report.track_id, report.scene):
        _trim_crops(connection, visit_id)


def drop_refused_crops(connection: Connection, visit: VisitState) -> None:
    """Drops the crops and the scene of the tracks that have not earned the visit's name."""
    refused = select(tracks.c.id).where(
        tracks.c.recognition_id == visit.id, tracks.c.label.is_distinct_from(visit.label)
    )
    drops = (delete(each).where(each.c.recognition_id == visit.id, each.c.track_id.in_(refused)) for each in _PICTURES)
    if sum(connection.execute(drop).rowcount for drop in drops):
        _trim_crops(connection, visit.id)


def drop_body_crops(connection: Connection, visit_id: str) -> None:
    if connection.execute(delete(crops).where(crops.c.recognition_id == visit_id, crops.c.quality < USABLE)).rowcount:
        _trim_crops(connection, visit_id)


def drop_scenes(connection: Connection, ids: Iterable[str]) -> None:
    for batch in batches(ids):
        connection.execute(delete(scene_rows).where(scene_rows.c.recognition_id.in_(batch)))
        connection.execute(_WEIGH, [{"which": id} for id in batch])


def drop_crops(connection: Connection, *ids: str) -> None:
    """Drops these visits' crops, and their scenes with them."""
    for batch in batches(ids):
        for table in _PICTURES:
            connection.execute(delete(table).where(table.c.recognition_id.in_(batch)))
        connection.execute(update(recognitions).where(recognitions.c.id.in_(batch)).values(crop_bytes=0))


def end(connection: Connection, ids: Sequence[str]) -> list[str]:
    """Marks these visits as ended, and returns the ids of those that had not ended yet."""
    ending = update(recognitions).where(recognitions.c.id.in_(ids), ~recognitions.c.ended).values(ended=True)
    return list(connection.scalars(ending.returning(recognitions.c.id)))


def _since(connection: Connection, camera_ids: list[str], time: float) -> dict[str, Row[*tuple[Any, ...]]]:
    return {row.id: row for row in connection.execute(_SINCE, {"ids": camera_ids, "since": time})}


def _with_parts(
    connection: Connection, rows: dict[str, Row[*tuple[Any, ...]]], space: FeatureSpace, own: TrackRow | None = None
) -> dict[str, list[VisitState]]:
    parts: dict[str, dict[str, Part]] = {id: {} for id in rows}
    active = (typed(TrackRow, row) for batch in batches(rows) for row in connection.execute(_PARTS, {"ids": batch}))
    for track in filter(None, (*active, own)):
        parts[track.recognition_id][track.id] = _part(track, space)
    by_camera, voted = defaultdict(list), votes.of_visits(connection, (id for id in rows if not rows[id].verified))
    for id, row in rows.items():
        by_camera[row.camera_id].append(replace(_visit(row), parts=tuple(parts[id].values()), votes=voted.get(id, ())))
    return by_camera


def _columns(visit: VisitState) -> dict[str, Any]:
    values = {name: getattr(visit, name) for name in ("first_seen", "last_seen", "ended", "reason")}
    return values | _name(visit) | {"box": visit.parts[-1].box}


def _name(visit: VisitState) -> dict[str, Any]:
    """Returns the columns that hold a visit's name.

    A guess is stored as a name, so that every reader of the history finds it.
    """
    label, score, _ = visit.given
    return {"label": label, "score": score, "verified": visit.guess is None, "announced": label or 0}


def _put(connection: Connection, camera_id: str, visit: VisitState) -> None:
    if not connection.execute(_REFRESH_VISIT, {"which": visit.id, **_columns(visit)}).rowcount:
        new = {"id": visit.id, "camera_id": camera_id, "confirmed": False, "crop_bytes": 0}
        connection.execute(insert(recognitions), _columns(visit) | new)


def _trim_crops(connection: Connection, id: str) -> None:
    connection.execute(_TRIM, {"which": id})
    scenes.trim(connection, id)
    connection.execute(_WEIGH, {"which": id})


def _visit(row: Row[*tuple[Any, ...]]) -> VisitState:
    names = ("id", "label", "first_seen", "last_seen", "score", "confirmed", "ended", "reason")
    visit = VisitState(**{name: getattr(row, name) for name in names})
    return visit if row.verified else replace(visit, label=None, score=0.0, guess=row.label)


def _part(row: TrackRow, space: FeatureSpace) -> Part:
    names = ("id", "sequence", "label", "score", "settled", "first_seen", "last_seen", "box", "body_id")
    is_faceless = row.space != RETIRED and not row.vectors.size
    vectors = row.vectors.reshape(-1, space.dimensions) if row.space == space.id or is_faceless else None
    return Part(**{name: getattr(row, name) for name in names}, vectors=vectors)
