"""The history as the match worker writes it: a recognition is the sum of its tracks."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, func, insert, select, update

from facelearn.pipeline.watcher import CROPS, Sighting
from facelearn.service.store import events
from facelearn.service.store.pages import Record
from facelearn.service.store.schema import crops, new_id, recognitions, samples, tracks


def track(connection: Connection, id: str) -> Record | None:
    return connection.execute(select(tracks).where(tracks.c.id == id)).first()


def tracks_of(connection: Connection, visit_id: str) -> list[Record]:
    return list(connection.execute(select(tracks).where(tracks.c.recognition_id == visit_id)))


def get(connection: Connection, id: str) -> Record:
    return connection.execute(select(recognitions).where(recognitions.c.id == id)).one()


def recent(connection: Connection, camera_id: str, since: float) -> list[Record]:
    """The camera's visits that were seen since then, oldest first."""
    # Naming both values of `ended` lets the index on it and the time serve.
    query = select(recognitions).where(recognitions.c.ended.in_([False, True]), recognitions.c.last_seen >= since)
    visits = [visit for visit in connection.execute(query) if visit.camera_id == camera_id]
    return sorted(visits, key=lambda visit: visit.first_seen)


def start(connection: Connection, camera_id: str, label: int | None, time: float) -> str:
    id = new_id()
    row = {"id": id, "camera_id": camera_id, "label": label, "first_seen": time, "last_seen": time}
    connection.execute(insert(recognitions), {**row, "score": 0, "confirmed": False, "ended": False, "crop_bytes": 0})
    return id


def relabel(connection: Connection, id: str, label: int | None) -> None:
    connection.execute(update(recognitions).where(recognitions.c.id == id).values(label=label))


def merge(connection: Connection, id: str, into: str) -> None:
    for table in (tracks, crops, samples):
        connection.execute(update(table).where(table.c.recognition_id == id).values(recognition_id=into))
    connection.execute(delete(recognitions).where(recognitions.c.id == id))


def put_track(connection: Connection, visit_id: str, sighting: Sighting, **state: object) -> None:
    row = {"id": sighting.track_id, "recognition_id": visit_id, "box": sighting.box, "vectors": sighting.vectors}
    connection.execute(delete(tracks).where(tracks.c.id == sighting.track_id))
    connection.execute(
        insert(tracks), {**row, "first_seen": sighting.first_seen, "last_seen": sighting.last_seen, **state}
    )
    query = select(crops.c.track_id, crops.c.quality).where(crops.c.recognition_id == visit_id)
    stored = list(connection.execute(query))
    to_beat = min(crop.quality for crop in stored) if len(stored) >= CROPS else -1
    for crop, quality in zip(sighting.crops, sighting.qualities, strict=False):
        if quality > to_beat and (sighting.track_id, quality) not in stored:
            face = {"quality": quality, "box": crop.box, "jpeg": crop.jpeg}
            connection.execute(insert(crops), {"recognition_id": visit_id, "track_id": sighting.track_id, **face})


def drop_crops(connection: Connection, id: str) -> None:
    connection.execute(delete(crops).where(crops.c.recognition_id == id))
    connection.execute(update(recognitions).where(recognitions.c.id == id).values(crop_bytes=0))


def take_out(connection: Connection, track: Record) -> None:
    """Remove a track from a visit that has others."""
    connection.execute(delete(tracks).where(tracks.c.id == track.id))
    connection.execute(
        delete(crops).where(crops.c.recognition_id == track.recognition_id, crops.c.track_id == track.id)
    )
    sum_up(connection, track.recognition_id)


def sum_up(connection: Connection, id: str, replaced: Sequence[str] = ()) -> None:
    """And announce it if it is new, has another name, goes on after all, or has taken the place of others."""
    visit, parts = get(connection, id), tracks_of(connection, id)
    own = crops.c.recognition_id == id
    best = select(crops.c.serial).where(own).order_by(crops.c.quality.desc()).limit(CROPS)
    connection.execute(delete(crops).where(own, crops.c.serial.not_in(best)))
    connection.execute(
        update(recognitions)
        .where(recognitions.c.id == id)
        .values(
            score=visit.score if visit.confirmed else _best_score(parts, visit.label),
            first_seen=min(part.first_seen for part in parts),
            last_seen=max(part.last_seen for part in parts),
            ended=False,
            box=max(parts, key=lambda part: part.last_seen).box,
            announced=visit.label or 0,
            crop_bytes=select(func.coalesce(func.sum(func.length(crops.c.jpeg)), 0)).where(own).scalar_subquery(),
        )
    )
    is_news = visit.announced != (visit.label or 0) or visit.ended
    others: Sequence[str | None] = replaced
    for other in others or [None] * is_news:
        events.announce(connection, "unknown" if visit.label is None else "recognized", id, replaces=other)


def silent(connection: Connection, before: float) -> list[str]:
    """The visits that are due to end, as many as one transaction should take."""
    due = select(recognitions.c.id).where(~recognitions.c.ended, recognitions.c.last_seen < before)
    return list(connection.scalars(due.limit(100)))


def end(connection: Connection, ids: Sequence[str]) -> None:
    connection.execute(update(recognitions).where(recognitions.c.id.in_(ids)).values(ended=True))
    for id in ids:
        events.announce(connection, "ended", id)


def _best_score(parts: Sequence[Record], label: int | None) -> float:
    return float(max((part.score for part in parts if part.label == label), default=0))
