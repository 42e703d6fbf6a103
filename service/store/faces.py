"""One vector for each visit that has crops, by which the history is searched and a stranger's visits are matched."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, LargeBinary, bindparam, delete, func, insert, select, type_coerce, update

from facelearn.pipeline.faces import Reading, Vectors
from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.service.store.recognitions import NOT_FACELESS, Filter, matching
from facelearn.service.store.rows import batches
from facelearn.service.store.schema import HAS_CROPS, Floats, crops, faces, recognitions
from facelearn.service.store.scopes import EVERY_CAMERA, CameraScope

_OWN = faces.c.recognition_id == bindparam("which")
_BEST_CROP = (
    select(crops.c.serial)
    .where(crops.c.recognition_id == bindparam("which"))
    .order_by(crops.c.quality.desc(), crops.c.serial)
    .limit(1)
)
_STORED = select(faces.c.crop, faces.c.space, faces.c.stranger_id, faces.c.dismissed).where(_OWN)


class FaceTable(NamedTuple):
    ids: list[str]
    vectors: Vectors
    qualities: Vectors


def put(connection: Connection, visit_id: str, space: str, reading: Reading) -> None:
    """Stores a visit's vector, in place of any earlier one. Nothing is stored for a visit without crops."""
    if (crop := connection.scalar(_BEST_CROP, {"which": visit_id})) is None:
        return
    row = {
        "crop": crop,
        "space": space,
        **reading._asdict(),
        "is_placed": False,
        "stranger_id": None,
        "dismissed": False,
    }
    if stored := connection.execute(_STORED, {"which": visit_id}).first():
        row |= {"dismissed": stored.dismissed, "stranger_id": stored.stranger_id if stored.space == space else None}
        connection.execute(delete(faces).where(_OWN), {"which": visit_id})
    connection.execute(insert(faces), {"recognition_id": visit_id, **row})


def unplace(connection: Connection, visit_id: str) -> None:
    """Marks a visit's face to be matched with the strangers anew, because the visit has got or lost a name."""
    connection.execute(update(faces).where(_OWN).values(is_placed=False), {"which": visit_id})


def lacking(connection: Connection, scope: CameraScope, space: str, wanted: Filter) -> list[str]:
    """Returns the ids of the visits that have crops but no vector in this space, oldest first."""
    has_one = select(faces.c.crop).where(faces.c.recognition_id == recognitions.c.id, faces.c.space == space).exists()
    query = select(*recognitions.c["first_seen", "id", "camera_id"])
    # They are few. With the scope in the query, SQLite would leave the index of visits with crops for a slower one.
    query = query.where(~has_one, NOT_FACELESS, *matching(EVERY_CAMERA, wanted))
    found = (row for has_crops in HAS_CROPS.values() for row in connection.execute(query.where(has_crops)))
    return [id for _, id, camera_id in sorted(map(tuple, found)) if scope.sees(camera_id)]


def readings(connection: Connection, scope: CameraScope, space: FeatureSpace, wanted: Filter) -> dict[str, Reading]:
    """Returns each wanted visit's vector and quality by its id, leaving out visits in whose crops no face was found."""
    rows = (row for table in tables(connection, scope, space, wanted) for row in zip(*table, strict=True))
    return {id: Reading(vector, float(quality)) for id, vector, quality in rows if vector.any()}


def tables(
    connection: Connection, scope: CameraScope, space: FeatureSpace, wanted: Filter, *, only_ungrouped: bool = False
) -> Iterator[FaceTable]:
    """Yields the faces of the wanted visits, some thousands at a time."""
    query = select(faces.c.recognition_id, type_coerce(faces.c.vector, LargeBinary), faces.c.quality).where(
        faces.c.space == space.id
    )
    if only_ungrouped:
        query = query.where(faces.c.stranger_id.is_(None))
    if conditions := matching(scope, wanted):
        query = query.join(recognitions).where(*conditions)
    for rows in connection.execute(query.execution_options(yield_per=5000)).partitions():
        ids, packed, qualities = zip(*rows, strict=True)
        yield FaceTable(list(ids), Floats.stacked(packed, space.dimensions), np.array(qualities, np.float32))


def best_first(connection: Connection, visit_ids: Iterable[str]) -> list[str]:
    """Returns those of these visits that have crops, sorted by the quality of their best crop, highest first."""
    query = select(func.max(crops.c.quality), crops.c.recognition_id).group_by(crops.c.recognition_id)
    found = (
        row
        for batch in batches(visit_ids)
        for row in connection.execute(query.where(crops.c.recognition_id.in_(batch)))
    )
    return [id for _, id in sorted(map(tuple, found), reverse=True)]
