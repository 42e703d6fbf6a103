"""Samples: the truth from which vectors and snapshots are derived."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, true, update

from facelearn.models.openset.index import SampleTable
from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.pipeline.shots.shots import Crop, Shot
from facelearn.service.errors import Missing
from facelearn.service.ids import new_id
from facelearn.service.store import changes
from facelearn.service.store.pages import Paging, RowPage, fetch_page
from facelearn.service.store.rows import all_of, batches, first_of
from facelearn.service.store.schema import enrollments, people, recognitions, samples, twins
from facelearn.service.store.scopes import CameraScope

Origin = Literal["photo", "clip", "camera", "recognition", "learned"]

DESCRIBED = select(
    *(column for column in samples.c if column.name not in ("jpeg", "vector")),
    people.c.id.label("person_id"),
    people.c.name,
).join(people)
_HAS_TWINS = select(twins.c.id).where(twins.c.enrollment_id == enrollments.c.id).exists()


class Listing(NamedTuple):
    """Which samples there are, oldest first."""

    serials: NDArray[np.int64]
    labels: NDArray[np.int64]
    held_out: NDArray[np.bool_]


class Provenance(NamedTuple):
    enrollment_id: str
    origin: Origin
    recognition_id: str | None = None


@dataclass(frozen=True)
class SampleRow:
    """A sample, without its crop and its vector."""

    serial: int
    id: str
    label: int
    person_id: str
    name: str
    enrollment_id: str
    origin: Origin
    recognition_id: str | None
    digest: str
    quality: float
    unusable_in: str | None
    merged_from: str | None
    created_at: float


def digest(shot: Shot) -> str:
    return hashlib.sha256(shot.crop.jpeg).hexdigest()


def digests(connection: Connection, label: int) -> set[str]:
    return set(connection.scalars(select(samples.c.digest).where(samples.c.label == label)))


def add(connection: Connection, shot: Shot, label: int, provenance: Provenance, *, space: str, held_out: bool) -> None:
    row = {"id": new_id(), "label": label, "held_out": held_out, "created_at": time.time(), **provenance._asdict()}
    face = {"digest": digest(shot), "quality": shot.quality, "box": shot.crop.box, "jpeg": shot.crop.jpeg}
    connection.execute(insert(samples), {**row, **face, "space": space, "vector": shot.vector})
    changes.note_samples(connection, [label])


def seen_by(scope: CameraScope) -> ColumnElement[bool]:
    """A condition on samples: whether this scope may see the sample.

    A limited scope sees the samples that were uploaded, and those that came from a visit to one of its cameras. It sees
    no sample from a recording, or from a visit that has expired, because their camera is not stored.
    """
    if not scope.is_limited:
        return true()
    camera_id = select(recognitions.c.camera_id).where(recognitions.c.id == samples.c.recognition_id)
    return samples.c.origin.in_(("photo", "clip")) | scope.holds(camera_id.correlate(samples).scalar_subquery())


def get(connection: Connection, scope: CameraScope, id: str) -> SampleRow:
    if sample := first_of(SampleRow, connection, DESCRIBED.where(samples.c.id == id, seen_by(scope))):
        return sample
    raise Missing("sample", id)


def page(connection: Connection, scope: CameraScope, paging: Paging, label: int | None) -> RowPage[SampleRow]:
    """Returns a page of one person's samples, newest first. Without a label, it pages everybody's learned samples."""
    query = DESCRIBED.where(
        samples.c.origin == "learned" if label is None else samples.c.label == label, seen_by(scope)
    )
    return fetch_page(SampleRow, connection, [query], paging, samples.c.created_at, samples.c.id, newest_first=True)


def of_person(connection: Connection, scope: CameraScope, label: int) -> list[SampleRow]:
    query = DESCRIBED.where(samples.c.label == label, seen_by(scope))
    return all_of(SampleRow, connection, query.order_by(samples.c.serial))


def of_enrollment(connection: Connection, id: str) -> list[SampleRow]:
    return all_of(SampleRow, connection, DESCRIBED.where(samples.c.enrollment_id == id).order_by(samples.c.serial))


def from_visit(connection: Connection, recognition_id: str) -> list[SampleRow]:
    """Returns the samples that were learned or enrolled from this visit."""
    return all_of(SampleRow, connection, DESCRIBED.where(samples.c.recognition_id == recognition_id))


def ids_by_enrollment(connection: Connection, enrollment_ids: Iterable[str]) -> dict[str, list[str]]:
    query, found = select(samples.c.enrollment_id, samples.c.id).order_by(samples.c.serial), defaultdict(list)
    for batch in batches(enrollment_ids):
        for enrollment_id, id in connection.execute(query.where(samples.c.enrollment_id.in_(batch))):
            found[enrollment_id].append(id)
    return found


def ids_by_serial(connection: Connection, serials: Iterable[int]) -> dict[int, str]:
    """Returns these samples' ids by their serials. Samples that no longer exist are left out."""
    queries = (select(samples.c.serial, samples.c.id).where(samples.c.serial.in_(own)) for own in batches(serials))
    return {serial: id for query in queries for serial, id in connection.execute(query)}


def remove(connection: Connection, leaving: Sequence[SampleRow]) -> None:
    """Deletes samples, and the blocks that this empties unless they are a user's enrollments."""
    for batch in batches(sample.serial for sample in leaving):
        connection.execute(delete(samples).where(samples.c.serial.in_(batch)))
    changes.note_samples(connection, [sample.label for sample in leaving])
    is_empty = ~select(samples.c.serial).where(samples.c.enrollment_id == enrollments.c.id).exists()
    is_unneeded = is_empty & (enrollments.c.kind != "enrolled") & ~_HAS_TWINS
    for ids in batches({sample.enrollment_id for sample in leaving}):
        connection.execute(delete(enrollments).where(enrollments.c.id.in_(ids), is_unneeded))


def all_exist(connection: Connection, serials: Sequence[int]) -> bool:
    return connection.scalar(select(func.count()).where(samples.c.serial.in_(serials))) == len(serials)


def of_enrollments(connection: Connection, ids: Sequence[str]) -> list[int]:
    query = select(samples.c.serial)
    return [
        serial for own in batches(ids) for serial in connection.scalars(query.where(samples.c.enrollment_id.in_(own)))
    ]


def remove_learned(connection: Connection, label: int | None, *, keep: int = 0) -> int:
    """Deletes one person's learned samples, or with no label everybody's, and returns how many it deleted.

    The newest `keep` of them stay.
    """
    query = DESCRIBED.where(samples.c.origin == "learned").order_by(samples.c.serial.desc())
    leaving = all_of(SampleRow, connection, query if label is None else query.where(samples.c.label == label))[keep:]
    remove(connection, leaving)
    return len(leaving)


def copy(
    connection: Connection, serial: int, *, id: str, label: int, enrollment_id: str, merged_from: str | None
) -> None:
    row = connection.execute(select(samples).where(samples.c.serial == serial)).one()._asdict()
    del row["serial"]
    place = {"id": id, "label": label, "enrollment_id": enrollment_id, "merged_from": merged_from}
    connection.execute(insert(samples), row | place | {"held_out": False})
    changes.note_samples(connection, [label])


def move(connection: Connection, sample: SampleRow, label: int, enrollment_id: str, *, marks: bool) -> None:
    """Gives a sample a new owner and a new serial.

    To every snapshot, one person has then lost a sample and another has gained one. With `marks`, the sample keeps its
    `merged_from`. Otherwise no undo of a merge will move it again.
    """
    connection.execute(update(samples).where(samples.c.serial == sample.serial).values(id=new_id()))  # To free its id.
    mark = sample.merged_from if marks else None
    copy(connection, sample.serial, id=sample.id, label=label, enrollment_id=enrollment_id, merged_from=mark)
    remove(connection, [sample])


def listing(connection: Connection, space: str, labels: Iterable[int]) -> Listing:
    query = select(samples.c.serial, samples.c.label, samples.c.held_out).where(samples.c.space == space)
    found = (row for batch in batches(labels) for row in connection.execute(query.where(samples.c.label.in_(batch))))
    rows = np.array(sorted(map(tuple, found)), np.int64).reshape(-1, 3)
    return Listing(rows[:, 0].copy(), rows[:, 1].copy(), rows[:, 2].astype(bool))


def latest_labels(connection: Connection, space: str, count: int) -> list[int]:
    """Returns the labels of the `count` people who got samples most recently, latest first."""
    query = select(samples.c.label).where(samples.c.space == space).group_by(samples.c.label)
    return list(connection.scalars(query.order_by(func.max(samples.c.serial).desc()).limit(count)))


def vectors(connection: Connection, serials: NDArray[np.int64]) -> list[Vectors]:
    """Returns these samples' vectors, in the order of their serials. The serials must be given in rising order."""
    query = select(samples.c.vector).order_by(samples.c.serial)
    queries = (query.where(samples.c.serial.in_(batch)) for batch in batches(serials.tolist()))
    return [vector for query in queries for vector in connection.scalars(query)]


def table(
    connection: Connection, space: FeatureSpace, labels: Sequence[int], *, even_inactive: bool = False
) -> SampleTable:
    quality = func.coalesce(samples.c.later_quality, samples.c.quality)
    query = select(samples.c.serial, samples.c.label, samples.c.vector, quality, samples.c.origin != "learned")
    query = query.join(people).where(samples.c.space == space.id, true() if even_inactive else people.c.active)
    rows = [row for batch in batches(labels) for row in connection.execute(query.where(samples.c.label.in_(batch)))]
    serials, owners, own, qualities, approved = zip(*rows, strict=True) if rows else [()] * 5
    return SampleTable(
        np.array(serials, np.int64),
        np.array(owners, np.int64),
        np.array(own, np.float32).reshape(-1, space.dimensions),
        np.array(qualities, np.float32),
        np.array(approved, bool),
    )


def vectors_of(connection: Connection, label: int, space: str) -> list[Vectors]:
    return list(connection.scalars(select(samples.c.vector).where(samples.c.label == label, samples.c.space == space)))


def release(connection: Connection, enrollment_ids: Sequence[str]) -> None:
    """Let the samples that these enrollments held out be learned."""
    for ids in batches(enrollment_ids):
        connection.execute(
            update(samples).where(samples.c.enrollment_id.in_(ids), samples.c.held_out).values(held_out=False)
        )


def _outside(space: str) -> ColumnElement[bool]:
    return (samples.c.space < space) | (samples.c.space > space)  # No index serves !=.


def undescribed(connection: Connection, space: str, *, most: int | None = None) -> list[int]:
    query = select(samples.c.serial).where(_outside(space), samples.c.unusable_in.is_distinct_from(space))
    return list(connection.scalars(query.limit(most)))


def count(connection: Connection) -> int:
    return int(connection.execute(select(func.count()).select_from(samples)).scalar_one())


def latest_by_origin(connection: Connection) -> dict[Origin, float]:
    """When an enrollment of each origin last stored a sample."""
    latest = select(func.max(samples.c.created_at))
    times = {origin: connection.scalar(latest.where(samples.c.origin == origin)) for origin in get_args(Origin)}
    return {origin: time for origin, time in times.items() if time is not None}


def count_unusable(connection: Connection, space: str) -> int:
    return int(
        connection.execute(select(func.count()).where(_outside(space), samples.c.unusable_in == space)).scalar_one()
    )


def crops(connection: Connection, serials: Sequence[int]) -> dict[int, Crop]:
    query = select(samples.c.serial, samples.c.jpeg, samples.c.box).where(samples.c.serial.in_(serials))
    return {row.serial: Crop(row.jpeg, row.box) for row in connection.execute(query)}


def undescribed_crops(connection: Connection, space: str) -> Iterator[tuple[int, Crop]]:
    """Yields the label and the crop of each active person's sample that has no vector in this space."""
    query = select(samples.c.label, samples.c.jpeg, samples.c.box).join(people).where(_outside(space), people.c.active)
    return ((row.label, Crop(row.jpeg, row.box)) for row in connection.execute(query))


def portrait(connection: Connection, scope: CameraScope, label: int) -> bytes | None:
    """Returns the JPEG of a person's best sample. Any approved sample ranks above the learned ones."""
    best = (
        select(samples.c.serial)
        .where(samples.c.label == label, seen_by(scope))
        .order_by(samples.c.origin == "learned", samples.c.quality.desc())
    )
    jpeg: bytes | None = connection.scalar(
        select(samples.c.jpeg).where(samples.c.serial == best.limit(1).scalar_subquery())
    )
    return jpeg
