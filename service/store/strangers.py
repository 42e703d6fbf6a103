"""The faces of the strangers' visits.

A stranger is only the `stranger_id` on the faces of their visits, and so is gone when the last of those faces goes.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from sqlalchemy import Connection, LargeBinary, bindparam, false, select, type_coerce, update

from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.pipeline.recognition.grouping import GroupMember
from facelearn.service.store.rows import all_of, batches, typed
from facelearn.service.store.schema import Floats, faces, recognitions

_UNKNOWN = recognitions.c.label.is_(None)
_FACES = select(faces, *(recognitions.c[name] for name in ("label", "camera_id", "first_seen", "last_seen"))).join(
    recognitions
)
_MEMBERS = _FACES.where(faces.c.stranger_id == bindparam("id"), _UNKNOWN).order_by(faces.c.crop.desc())
_LATEST_MEMBERS = _MEMBERS.limit(bindparam("most"))


@dataclass(frozen=True)
class FaceRow:
    recognition_id: str
    crop: int
    label: int | None
    camera_id: str
    first_seen: float
    last_seen: float
    space: str
    vector: Vectors
    quality: float
    stranger_id: str | None
    dismissed: bool

    @property
    def member(self) -> GroupMember:
        return GroupMember(self.vector, self.camera_id, self.first_seen, self.last_seen)


def members(connection: Connection, id: str, most: int | None = None) -> list[FaceRow]:
    """Returns a stranger's faces, beginning with the one that was stored last."""
    query = _MEMBERS if most is None else _LATEST_MEMBERS
    return [typed(FaceRow, row) for row in connection.execute(query, {"id": id, "most": most})]


def faces_of(connection: Connection, visit_ids: Iterable[str]) -> list[FaceRow]:
    queries = (_FACES.where(faces.c.recognition_id.in_(batch)) for batch in batches(visit_ids))
    return [face for query in queries for face in all_of(FaceRow, connection, query)]


def groups_beside(connection: Connection, face: FaceRow) -> set[str | None]:
    """Returns the strangers of the other unknown visits that were in the picture together with this face."""
    columns = recognitions.c
    # With the camera and the end alone in the inner query, only that index can serve it.
    lasting = select(columns.id).where(columns.camera_id == face.camera_id, columns.last_seen >= face.first_seen)
    beside = _FACES.where(faces.c.recognition_id.in_(lasting.correlate(None))).with_only_columns(
        faces.c.recognition_id, faces.c.stranger_id, columns.label, columns.first_seen
    )
    return {
        row.stranger_id
        for row in connection.execute(beside)
        if row.label is None and row.first_seen <= face.last_seen and row.recognition_id != face.recognition_id
    }


def grouped(connection: Connection, space: FeatureSpace) -> Iterator[tuple[tuple[str, ...], Vectors]]:
    """Yields the stranger's id and the vector of every face that belongs to a stranger, some thousands at a time."""
    query = select(faces.c.stranger_id, type_coerce(faces.c.vector, LargeBinary)).where(faces.c.space == space.id)
    rows = connection.execute(query.where(faces.c.stranger_id.is_not(None)).execution_options(yield_per=2000))
    for part in rows.partitions():
        ids, packed = zip(*part, strict=True)
        yield ids, Floats.stacked(packed, space.dimensions)


_TO_PLACE = _FACES.where(faces.c.is_placed == false()).limit(bindparam("most"))


def to_place(connection: Connection, most: int) -> list[FaceRow]:
    return all_of(FaceRow, connection, _TO_PLACE, most=most)


def place(connection: Connection, visit_ids: Iterable[str], id: str | None) -> None:
    """Gives these visits' faces to a stranger. With None they belong to no stranger, and are no longer dismissed."""
    values = {"stranger_id": id, "is_placed": True} | ({} if id else {"dismissed": False})
    for batch in batches(visit_ids):
        connection.execute(update(faces).where(faces.c.recognition_id.in_(batch)).values(values))


def absorb(connection: Connection, id: str, others: Collection[str]) -> None:
    if others:
        connection.execute(update(faces).where(faces.c.stranger_id.in_(others)).values(stranger_id=id))


def is_dismissed(connection: Connection, id: str) -> bool:
    query = select(faces.c.crop).where(faces.c.stranger_id == id, faces.c.dismissed).limit(1)
    return connection.scalar(query) is not None


def dismiss(connection: Connection, id: str) -> None:
    connection.execute(update(faces).where(faces.c.stranger_id == id, ~faces.c.dismissed).values(dismissed=True))


def restore(connection: Connection, id: str) -> None:
    connection.execute(update(faces).where(faces.c.stranger_id == id, faces.c.dismissed).values(dismissed=False))
