"""The history as users query it."""

from dataclasses import dataclass

from sqlalchemy import Connection, select, update

from facelearn.pipeline.shots import Crop
from facelearn.service.refusals import Gone, Missing
from facelearn.service.store.pages import Page, Paging, Record, fetch_page
from facelearn.service.store.schema import crops, people, recognitions

_NAMED = select(recognitions, people.c.id.label("person_id"), people.c.name).outerjoin(people)


@dataclass(frozen=True, kw_only=True)
class Filter:
    person_id: str | None = None
    camera_id: str | None = None
    known: bool | None = None
    since: float | None = None
    until: float | None = None


def page(connection: Connection, wanted: Filter, paging: Paging) -> Page:
    query, columns = _NAMED, recognitions.c
    if wanted.person_id is not None:
        query = query.where(people.c.id == wanted.person_id)
    if wanted.camera_id is not None:
        query = query.where(columns.camera_id == wanted.camera_id)
    if wanted.known is not None:
        query = query.where(columns.label.is_not(None) if wanted.known else columns.label.is_(None))
    if wanted.since is not None:
        query = query.where(columns.last_seen >= wanted.since)
    if wanted.until is not None:
        query = query.where(columns.first_seen < wanted.until)
    return fetch_page(connection, query, paging, columns.first_seen, columns.id, newest_first=True)


def get(connection: Connection, id: str) -> Record:
    if recognition := connection.execute(_NAMED.where(recognitions.c.id == id)).first():
        return recognition
    raise Missing("recognition", id)


def best_crops(connection: Connection, id: str) -> list[tuple[Crop, float]]:
    """With their qualities, best first."""
    query = select(crops).where(crops.c.recognition_id == get(connection, id).id).order_by(crops.c.quality.desc())
    if found := [(Crop(row.jpeg, row.box), row.quality) for row in connection.execute(query)]:
        return found
    raise Gone("This recognition has no crop any more: crops of unknown faces expire before the history does.")


def confirm(connection: Connection, id: str, label: int) -> None:
    connection.execute(update(recognitions).where(recognitions.c.id == id).values(label=label, score=1, confirmed=True))
