"""A user's verdict on a visit. It mends the history, takes back what was learned, and keeps the error away."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from sqlalchemy import Connection

from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.shots.shots import Crop, likeness
from facelearn.service.context import Context
from facelearn.service.errors import Forbidden, Gone
from facelearn.service.gallery import submissions
from facelearn.service.gallery.editing import editing
from facelearn.service.gallery.enrollees import Enrollee
from facelearn.service.gallery.enrolling import store_submissions
from facelearn.service.gallery.samples import withdraw_visit
from facelearn.service.history.amending import confirm_visits, remove_visit
from facelearn.service.store import audit, corrections, people, recognitions, samples, visits
from facelearn.service.store.recognitions import RecognitionRow
from facelearn.service.store.samples import SampleRow
from facelearn.service.store.scopes import EVERY_CAMERA, CameraScope


def is_person(context: Context, id: str, person: Enrollee) -> None:
    """Applies the verdict that a visit showed this person. The visit's crops, if it has any, become their samples."""
    offered = []
    with suppress(Gone):
        offered.append(submissions.from_recognition(context, id))
    with editing(context) as connection:
        visit, (label, is_first) = recognitions.get(connection, EVERY_CAMERA, id), person.label_now(connection)
        if visit.label != label:
            _hold_against(context, connection, visit, [visit.label])
        withdraw_visit(context, connection, id, but=label)
        if not store_submissions(connection, context, label, offered, is_first=is_first):
            confirm_visits(context, connection, [id], label)
        audit.note(connection, "recognition.correct", id)


def is_stranger(context: Context, id: str) -> None:
    with editing(context) as connection:
        visit = recognitions.get(connection, EVERY_CAMERA, id)
        _hold_against(context, connection, visit, [visit.label, *(each.label for each in visit.candidates)])
        withdraw_visit(context, connection, id)
        audit.note(connection, "recognition.correct", id)
        confirm_visits(context, connection, [id], None)


def only_mend(context: Context, scope: CameraScope, id: str, person_id: str | None) -> None:
    """Gives a visit this person's name, or none. Its face is neither learned nor held against anybody.

    That is all that a limited scope may do, since learning the face or holding it against somebody would change whom
    every other camera names.
    """
    with editing(context) as connection:
        _correctable(connection, scope, id)
        label = None if person_id is None else people.get(connection, person_id).label
        withdraw_visit(context, connection, id, but=label)
        audit.note(connection, "recognition.correct", id)
        confirm_visits(context, connection, [id], label)


def is_no_face(context: Context, scope: CameraScope, id: str) -> None:
    with editing(context) as connection:
        visit = _correctable(connection, scope, id)
        correction_id = None  # A body is not held against later ones: anybody might stand in its place.
        if face := _face_of(context, connection, id):
            correction_id = corrections.add(connection, visit, None, context.front_end.space.id, *face)
        elif not recognitions.is_faceless(connection, id):
            raise Gone("Nothing is left of this recognition's face to know it by. Correct a newer one.")
        withdraw_visit(context, connection, id)
        audit.note(connection, "recognition.correct", id)
        remove_visit(connection, id, correction_id)


def undo(context: Context, scope: CameraScope, correction_id: str) -> None:
    with editing(context) as connection:
        label, _, _ = corrections.face(connection, scope, correction_id, "")
        if scope.is_limited and label is not None:
            raise Forbidden("This face is held against a person at every camera, and this key is limited to some.")
        corrections.remove(connection, correction_id)
        audit.note(connection, "correction.delete", correction_id)


def samples_like(context: Context, scope: CameraScope, correction_id: str) -> list[SampleRow]:
    """Returns the samples that show a correction's face, among those of the person whom it is held against.

    Such samples can outweigh the correction.
    """
    space = context.front_end.space
    with context.database.read() as connection:
        label, vectors, _ = corrections.face(connection, scope, correction_id, space.id)
        if label is None or vectors is None:
            return []
        own = samples.table(connection, space, [label], even_inactive=True)
        rows = samples.of_person(connection, scope, label)
    face = vectors.reshape(-1, space.dimensions)
    alike = {
        serial: likeness(face, vector[None]) for serial, vector in zip(own.serials.tolist(), own.vectors, strict=True)
    }
    return sorted(
        (row for row in rows if alike.get(row.serial, 0) >= space.same_visit), key=lambda row: -alike[row.serial]
    )


def _correctable(connection: Connection, scope: CameraScope, id: str) -> RecognitionRow:
    """Returns the visit, or raises Forbidden if this scope may not correct it.

    A limited scope may not if a new verdict would undo what a user has taught the whole site.
    """
    visit = recognitions.get(connection, scope, id)
    if scope.is_limited:
        is_enrolled = any(sample.origin != "learned" for sample in samples.from_visit(connection, id))
        if is_enrolled or corrections.denied(connection, [id]):
            raise Forbidden(
                "This visit's face was enrolled, or is held against a person, at every camera. "
                "Correcting it takes a key that is not limited to some."
            )
    return visit


def _hold_against(
    context: Context, connection: Connection, visit: RecognitionRow, labels: Sequence[int | None]
) -> None:
    """Keeps the gate from giving this visit's face the names of these labels, or offering them as candidates.

    It does nothing if nothing is left of the face.
    """
    if any(labels) and (face := _face_of(context, connection, visit.id)):
        for label in filter(None, labels):
            corrections.add(connection, visit, label, context.front_end.space.id, *face)


def _face_of(context: Context, connection: Connection, id: str) -> tuple[Vectors, Crop | None] | None:
    """Returns the visit's vectors, and a crop from which another front end can compute its own.

    It returns None if nothing is left of the face.
    """
    space, crops = context.front_end.space, []
    with suppress(Gone):
        crops = [crop for crop, _ in recognitions.face_crops(connection, EVERY_CAMERA, id)]
    vectors = [reading.vector for crop in crops if (reading := crop.read(context.front_end))]
    tracks = [
        track.vectors for track in visits.tracks_of(connection, id) if track.space == space.id and track.vectors.size
    ]
    if not vectors + tracks:
        return None
    kept = crops[0] if crops and context.settings.unknown_crop_days else None
    return np.concatenate([*vectors, *tracks[-2:]]).reshape(-1, space.dimensions), kept
