"""Faces that a user has said are not a certain person, or not a face. The gate checks later faces against them."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from facelearn.pipeline.faces import Box, Vectors
from facelearn.pipeline.shots.shots import Crop
from facelearn.service.errors import Missing
from facelearn.service.ids import new_id
from facelearn.service.store import changes
from facelearn.service.store.pages import Paging, RowPage, fetch_page
from facelearn.service.store.recognitions import RecognitionRow
from facelearn.service.store.rows import asks, batches
from facelearn.service.store.schema import corrections, merges, people
from facelearn.service.store.scopes import CameraScope

_SHOWN = func.coalesce(corrections.c.shows, "")
_IS_MOOT = (
    select(merges.c.id).where(merges.c.label == corrections.c.label, merges.c.id == _SHOWN).exists()
    | select(people.c.id)
    .where(people.c.label == corrections.c.label, people.c.id == _SHOWN)
    .correlate(corrections)
    .exists()
)
"""Whether a correction has no effect for now, because it tells apart two people who have been merged."""
_LISTED = (
    select(
        *(corrections.c[name] for name in ("id", "recognition_id", "camera_id", "label", "created_at")),
        people.c.id.label("person_id"),
        people.c.name,
        corrections.c.jpeg.is_not(None).label("has_image"),
    )
    .outerjoin(people)
    .where(~_IS_MOOT)
)


@dataclass(frozen=True)
class CorrectionRow:
    id: str
    recognition_id: str
    camera_id: str
    person_id: str | None
    name: str | None
    label: int | None
    has_image: bool
    created_at: float


@dataclass(frozen=True, kw_only=True)
class CorrectionFilter:
    """Which corrections to list. Each field is a parameter of the list's route."""

    person_id: str | None = asks("Those that are held against this person.")
    recognition_id: str | None = asks("Those that came of this recognition.")


def add(
    connection: Connection, visit: RecognitionRow, label: int | None, space: str, vectors: Vectors, crop: Crop | None
) -> str:
    """Stores that a visit's face is not this label's person, or with no label that it is no face. Returns the id."""
    id, where = new_id(), {"recognition_id": visit.id, "camera_id": visit.camera_id, "place": visit.box}
    face = {"space": space, "vectors": vectors, "jpeg": crop and crop.jpeg, "box": crop and crop.box}
    whose = {"label": label, "shows": visit.person_id if label is None else None}
    connection.execute(insert(corrections), {"id": id, "created_at": time.time(), **where, **face, **whose})
    changes.note(connection, [label])
    return id


def note_shown(connection: Connection, visit_ids: Iterable[str], label: int | None) -> None:
    """Notes whose face the corrections of these visits show, now that the visits are this person's or nobody's."""
    person_id = connection.scalar(select(people.c.id).where(people.c.label == label))
    for batch in batches(visit_ids):
        noting = update(corrections).where(corrections.c.recognition_id.in_(batch)).values(shows=person_id)
        changes.note(connection, connection.scalars(noting.returning(corrections.c.label)).all())


def denied(connection: Connection, visit_ids: Iterable[str]) -> set[tuple[str, int | None]]:
    """Returns a pair of visit id and label for each person whom a user has said that one of these visits is not."""
    query = select(corrections.c.recognition_id, corrections.c.label).where(~_IS_MOOT)
    queries = (query.where(corrections.c.recognition_id.in_(batch)) for batch in batches(visit_ids))
    return {(row.recognition_id, row.label) for query in queries for row in connection.execute(query)}


def page(
    connection: Connection, scope: CameraScope, wanted: CorrectionFilter, paging: Paging
) -> RowPage[CorrectionRow]:
    asked = (people.c.id, wanted.person_id), (corrections.c.recognition_id, wanted.recognition_id)
    query = _LISTED.where(*(column == value for column, value in asked if value is not None))
    query = query.where(scope.holds(corrections.c.camera_id))
    return fetch_page(
        CorrectionRow, connection, [query], paging, corrections.c.created_at, corrections.c.id, newest_first=True
    )


def face(
    connection: Connection, scope: CameraScope, id: str, space: str
) -> tuple[int | None, Vectors | None, bytes | None]:
    """Returns the label that a correction is held against, the correction's vectors, and its crop.

    The vectors are None unless they are in this space.
    """
    query = select(corrections).where(corrections.c.id == id, scope.holds(corrections.c.camera_id))
    if (row := connection.execute(query).first()) is None:
        raise Missing("correction", id)
    return row.label, row.vectors if row.space == space else None, row.jpeg


def against_people(connection: Connection, space: str, labels: Sequence[int]) -> dict[int, dict[str, Vectors | None]]:
    """Returns the vectors of the corrections against these people, by label and then by the correction's id.

    A correction whose vectors are in another space has None.
    """
    query = select(*corrections.c["label", "id", "space", "vectors"]).where(~_IS_MOOT)
    found: dict[int, dict[str, Vectors | None]] = defaultdict(dict)
    for batch in batches(labels):
        for row in connection.execute(query.where(corrections.c.label.in_(batch))):
            found[row.label][row.id] = row.vectors if row.space == space else None
    return found


_SILENCED = select(corrections.c.camera_id, corrections.c.place, corrections.c.vectors).where(
    corrections.c.camera_id.in_(bindparam("ids", expanding=True)),
    corrections.c.label.is_(None),
    corrections.c.space == bindparam("space"),
)


def silenced(connection: Connection, camera_ids: Iterable[str], space: str) -> dict[str, list[tuple[Box, Vectors]]]:
    found = defaultdict(list)
    for row in connection.execute(_SILENCED, {"ids": list(camera_ids), "space": space}):
        found[row.camera_id].append((row.place, row.vectors))
    return found


def remove(connection: Connection, id: str) -> None:
    removing = delete(corrections).where(corrections.c.id == id).returning(corrections.c.label)
    changes.note(connection, connection.scalars(removing).all())


def withdraw(connection: Connection, visit_ids: Iterable[str], label: int) -> None:
    """Deletes the corrections which say that these visits are not this person's."""
    for batch in batches(visit_ids):
        own = delete(corrections).where(corrections.c.recognition_id.in_(batch), corrections.c.label == label)
        changes.note(connection, connection.scalars(own.returning(corrections.c.label)).all())


def undescribed(connection: Connection, space: str) -> Sequence[tuple[str, Crop]]:
    query = select(corrections).where(corrections.c.space != space, corrections.c.jpeg.is_not(None))
    return [(row.id, Crop(row.jpeg, row.box)) for row in connection.execute(query)]


def set_vectors(connection: Connection, id: str, space: str, vectors: Vectors) -> None:
    setting = update(corrections).where(corrections.c.id == id).values(space=space, vectors=vectors)
    changes.note(connection, connection.scalars(setting.returning(corrections.c.label)).all())
