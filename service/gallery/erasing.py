"""Erasing somebody, enrolled or a stranger. Whatever holds a face, a vector or a name is reached from `_erase`."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Connection

from facelearn.models.openset.index import GalleryIndex, SampleTable
from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.recognition.naming import Naming
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.shots import is_unlike, together
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.service.bus.messages import FACES, CameraReport, faces_of
from facelearn.service.context import Context
from facelearn.service.errors import Unavailable
from facelearn.service.gallery import remarks
from facelearn.service.gallery.editing import editing
from facelearn.service.history import describing, search
from facelearn.service.history.matching import read_by
from facelearn.service.store import (
    audit,
    enrollments,
    erasure,
    faces,
    merges,
    people,
    recognitions,
    samples,
    scenes,
    snapshots,
    stranger_list,
    strangers,
    subjects,
)
from facelearn.service.store.merges import MergeRow
from facelearn.service.store.people import PersonRow
from facelearn.service.store.recognitions import Filter
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.store.visits import drop_scenes


@dataclass(frozen=True, kw_only=True)
class Erased:
    """Whoever is to leave the store."""

    faces: SampleTable
    visit_ids: Collection[str]
    people: Sequence[PersonRow] = ()
    merged: Sequence[MergeRow] = ()
    """Those who had been merged into these people."""


def erase_person(context: Context, id: str) -> None:
    with editing(context) as connection:
        _erase_people(context, connection, [people.get(connection, id)])


def erase_everybody(context: Context) -> int:
    with editing(context) as connection:
        if everybody := subjects.every(connection):
            _erase_people(context, connection, everybody)
    return len(everybody)


def erase_stranger(context: Context, id: str) -> None:
    """Erases a stranger's visits, and the visits that belong to no stranger but would pass for this one.

    The latter are visits with a poor face, and visits whose name is only a guess.
    """
    space = context.front_end.space
    with context.database.read() as connection:
        stranger_list.get(connection, EVERY_CAMERA, id)
    describing.catch_up(context, EVERY_CAMERA, Filter(), most=None)
    with context.database.read() as connection:
        members = strangers.members(connection, id)
        own = [member for member in members if member.space == space.id]
        vectors = np.array([member.vector for member in own], np.float32).reshape(-1, space.dimensions)
        face = SampleTable.of(vectors, [0] * len(own), [member.quality for member in own])
        loose = faces.tables(connection, EVERY_CAMERA, space, Filter(), only_ungrouped=True)
        # With crowding, fewer of a child's visits would be erased than of an adult's.
        uncrowded = space.calibration.without_crowding()
        scores = dict(search.passing_for(face, loose, uncrowded, context.settings.strictness) if own else [])
        passing = strangers.faces_of(connection, scores)
    # Nobody is twice in one picture.
    ungrouped = [each for each in passing if not any(each.member.is_beside(other.member) for other in members)]
    with editing(context) as connection:
        ids = [each.recognition_id for each in (*members, *strangers.members(connection, id), *ungrouped)]
        unknown = [
            visit.id
            for visit in recognitions.several(connection, EVERY_CAMERA, set(ids))
            if not visit.has_verified_name
        ]
        is_theirs = _erase(context, connection, Erased(faces=face, visit_ids=unknown))
        audit.note(connection, "stranger.erase", id)
        _sift_bus(
            context,
            lambda message, report: None if report.has_face and is_theirs(report.vectors) else message.sifted_at,
        )


def _erase_people(context: Context, connection: Connection, leaving: Sequence[PersonRow]) -> None:
    labels, recognizer = [person.label for person in leaving], None
    with suppress(Unavailable):
        recognizer = context.model.current(connection).recognizer
    erased = Erased(
        faces=samples.table(connection, context.front_end.space, labels, even_inactive=True),
        visit_ids=erasure.visits_of(connection, labels),
        people=leaving,
        merged=merges.into(connection, *labels),
    )
    _erase(context, connection, erased)
    audit.note(connection, "person.delete", *(person.id for person in leaving))
    # A track of theirs that has no visit yet would come as a stranger's, so all tracks start anew.
    earlier = snapshots.forgotten_at(connection)
    now = snapshots.note_forgetting(connection)

    def vouched_until(message: CameraReport, report: TrackReport) -> float | None:
        if recognizer is None or not report.has_face:
            return None
        named, theirs = recognizer.decide(report.vectors, report.qualities).label, list(erased.faces.vectors)
        if named in labels or (named is None and theirs and not is_unlike(report.vectors, theirs)):
            return None
        return message.sifted_at if message.predates(report, earlier) else now

    _sift_bus(context, vouched_until)


def _erase(context: Context, connection: Connection, erased: Erased) -> Callable[[Vectors], bool]:
    """Deletes these people, their visits and every other row that shows or names them.

    Returns a function that tells whether the vectors of some frames show them. `editing` afterwards takes them out of
    the snapshots and the database's files.
    """
    space, index = context.front_end.space, GalleryIndex.of(erased.faces)
    recognizer = Recognizer(space, Naming(space, index), index, context.settings.strictness)

    def is_theirs(vectors: Vectors) -> bool:
        frames = vectors.reshape(-1, space.dimensions)
        return bool(recognizer.resembles(together(frames, [1] * len(frames)).vector[None], besides=None))

    everybody: list[PersonRow | MergeRow] = [*erased.people, *erased.merged]
    alike = [id for id, vectors in erasure.unclaimed_corrections(connection, space.id).items() if is_theirs(vectors)]
    person_ids = [each.id for each in everybody]
    erasure.remove_corrections(connection, ids=alike, visit_ids=erased.visit_ids, person_ids=person_ids)
    labels = {person.label for person in erased.people}
    stored = recognitions.several(connection, EVERY_CAMERA, erased.visit_ids)
    visits = [each.id for each in stored if each.label in labels or not each.has_verified_name]
    drop_scenes(connection, scenes.showing(connection, erased.visit_ids))
    scenes.bar_earlier(connection)
    erasure.bar_tracks(connection, visits)
    recognitions.remove(connection, *visits)
    stranger_list.forget_outdated(connection)
    for person in erased.people:
        people.remove(connection, person.label)
    if everybody:
        external_ids = [each.external_id for each in everybody if each.external_id]
        erasure.remember_ids(connection, [id for id in external_ids if not people.with_external_id(connection, id)])
        _erase_file_names(connection, labels, [*(each.name for each in everybody), *external_ids])
    return is_theirs


def _erase_file_names(connection: Connection, labels: Collection[int], names: Sequence[str]) -> None:
    """Takes erased people out of the file names that other people's enrollments mention.

    A word that is also in the name of the enrollment's own person says nothing of the erased, so it does not count.
    """
    words = remarks.words_in(names)
    for mentions in erasure.file_mentions(connection):
        if remarks.without_people(mentions, labels, words) != mentions:
            owner = people.by_label(connection, [mentions.label])[mentions.label]
            kept = remarks.without_people(mentions, labels, words - remarks.words_in([owner.name]))
            enrollments.amend(
                connection, kept.id, rejected=kept.rejected, remarks=kept.remarks, lookalikes=kept.lookalikes
            )


def _sift_bus(context: Context, sifted_at: Callable[[CameraReport, TrackReport], float | None]) -> None:
    """Takes off the bus the waiting reports for which `sifted_at` returns None.

    The other reports go back on the bus, marked with the time that it returns.
    """
    with suppress(Unavailable):
        waiting = []
        for channel in FACES:
            with context.bus.handle([channel], 0, most=channel.capacity) as messages:
                waiting += messages
            context.bus.clear(channel)
        for message in (read_by(context.front_end, message) for message in waiting):
            times = {report: time for report in message.reports if (time := sifted_at(message, report)) is not None}
            if times:
                kept = replace(message, reports=list(times), sifted_at=min(times.values()))
                context.bus.put(faces_of(message.camera_id), kept)
