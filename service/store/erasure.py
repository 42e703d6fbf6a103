"""The rows that erasing somebody removes or rewrites, beyond those that a foreign key deletes with the person."""

import hmac
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, bindparam, cast, delete, insert, literal, or_, select, update

from facelearn.pipeline.faces import Vectors
from facelearn.service.store import changes
from facelearn.service.store.rows import batches
from facelearn.service.store.schema import (
    Time,
    barred_tracks,
    corrections,
    enrollments,
    erased_ids,
    gallery,
    merges,
    people,
    recognitions,
    samples,
    tracks,
)


@dataclass(frozen=True)
class FileMentions:
    """Each place in which an enrollment names a file."""

    id: str
    label: int
    rejected: list[dict[str, Any]]
    remarks: list[tuple[str, str]]
    lookalikes: list[tuple[str, int]]


def visits_of(connection: Connection, labels: Sequence[int]) -> set[str]:
    """The ids of these people's visits, and of those that their samples came from, which may have expired."""
    found: set[str | None] = set()
    for batch in batches(labels):
        found.update(connection.scalars(select(recognitions.c.id).where(recognitions.c.label.in_(batch))))
        found.update(connection.scalars(select(samples.c.recognition_id).where(samples.c.label.in_(batch))))
    return set(filter(None, found))


def remove_corrections(
    connection: Connection, *, ids: Iterable[str], visit_ids: Iterable[str], person_ids: Iterable[str]
) -> None:
    """Deletes these corrections, those that came of these visits, and those that show these people."""
    chosen = (corrections.c.id, ids), (corrections.c.recognition_id, visit_ids), (corrections.c.shows, person_ids)
    for column, values in chosen:
        for batch in batches(values):
            removing = delete(corrections).where(column.in_(batch)).returning(corrections.c.label)
            changes.note(connection, connection.scalars(removing).all())


def unclaimed_corrections(connection: Connection, space: str) -> dict[str, Vectors]:
    """Returns, by id, the vectors of the corrections that show nobody who is enrolled.

    Such a correction shows a stranger, or somebody whom an undo removed.
    """
    claims = (select(table.c.id).where(table.c.id == corrections.c.shows).exists() for table in (people, merges))
    query = select(corrections.c.id, corrections.c.vectors).where(corrections.c.space == space, ~or_(*claims))
    return {row.id: row.vectors for row in connection.execute(query)}


def bar_tracks(connection: Connection, visit_ids: Iterable[str], correction_id: str | None = None) -> None:
    """Keeps later reports of these visits' tracks out of the history.

    With a `correction_id`, the bar lasts only as long as that correction stands.
    """
    barring = select(tracks.c.id, literal(time.time(), Time), literal(correction_id, Text))
    for batch in batches(visit_ids):
        own = barring.where(tracks.c.recognition_id.in_(batch))
        connection.execute(insert(barred_tracks).from_select(["id", "heard_at", "correction_id"], own))


_HEARD = (
    update(barred_tracks)
    .where(barred_tracks.c.id.in_(bindparam("ids", expanding=True)))
    .returning(barred_tracks.c.id, barred_tracks.c.correction_id)
)


def barred_among(connection: Connection, track_ids: Iterable[str]) -> dict[str, bool]:
    """Finds which of these tracks are barred, and notes that they still go on.

    Returns True by the id of a track whose visit was erased, and False for one that a correction has silenced.
    """
    found = (connection.execute(_HEARD, {"ids": batch, "heard_at": time.time()}) for batch in batches(track_ids))
    return {row.id: row.correction_id is None for rows in found for row in rows}


def file_mentions(connection: Connection) -> Iterator[FileMentions]:
    """Yields the mentions of files in each enrollment that names any file."""
    lists = enrollments.c.rejected, enrollments.c.remarks, enrollments.c.lookalikes
    names_one: ColumnElement[bool] = or_(*(cast(column, Text) != "[]" for column in lists))
    query = select(enrollments.c.id, enrollments.c.label, *lists).where(names_one)
    for id, label, rejected, remarks, lookalikes in connection.execute(query).all():
        yield FileMentions(id, label, rejected, list(map(tuple, remarks)), list(map(tuple, lookalikes)))


def remember_ids(connection: Connection, external_ids: Iterable[str]) -> None:
    if digests := _digests(connection, external_ids):
        forget_ids(connection, digests.values())
        connection.execute(insert(erased_ids), [{"digest": digest} for digest in digests])


def forget_ids(connection: Connection, external_ids: Iterable[str]) -> None:
    for batch in batches(_digests(connection, external_ids)):
        connection.execute(delete(erased_ids).where(erased_ids.c.digest.in_(batch)))


def erased_among(connection: Connection, external_ids: Iterable[str]) -> list[str]:
    """Returns those of these external ids whose person was erased, and that nobody has been given since."""
    digests = _digests(connection, external_ids)
    queries = (select(erased_ids.c.digest).where(erased_ids.c.digest.in_(batch)) for batch in batches(digests))
    return sorted(digests[digest] for query in queries for digest in connection.scalars(query))


def _digests(connection: Connection, external_ids: Iterable[str]) -> dict[str, str]:
    """Returns the external ids by their digests. The key is this store's own, so no other store's digests match."""
    key = connection.execute(select(gallery.c.id_key)).scalar_one().encode()
    return {hmac.digest(key, id.encode(errors="replace"), "sha256").hex(): id for id in external_ids}
