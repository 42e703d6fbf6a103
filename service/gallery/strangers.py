"""Naming several unknown visits at once, and dismissing a returning stranger."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection

from facelearn.service.context import Context
from facelearn.service.errors import Conflict, Gone, Missing, Refusal
from facelearn.service.gallery import submissions
from facelearn.service.gallery.enrollees import Enrollee
from facelearn.service.gallery.enrolling import lookalikes_of, once_learned, store_submissions
from facelearn.service.history.amending import confirm_visits
from facelearn.service.store import audit, corrections, enrollments, faces, recognitions, stranger_list
from facelearn.service.store import strangers as groups
from facelearn.service.store.enrollments import EnrollmentRow
from facelearn.service.store.scopes import EVERY_CAMERA

MOST_ENROLLED = 6
"""How many of the best visits give their crops as samples."""
DENIED = (
    "A correction says that {} of these visits did not show this person, and that still holds. To name such a "
    "visit after all, correct it by itself."
)


def name_stranger(context: Context, id: str, person: Enrollee, left_out: Collection[str]) -> EnrollmentRow:
    with context.database.read() as connection:
        members = [
            face.recognition_id
            for face in groups.members(connection, stranger_list.get(connection, EVERY_CAMERA, id).id)
        ]
        for visit_id in left_out:  # A mistyped id would let the wrong visit through.
            recognitions.get(connection, EVERY_CAMERA, visit_id)
    if not (chosen := [visit_id for visit_id in members if visit_id not in left_out]):
        raise Refusal("All of this stranger's visits are left out.")
    return name_visits(context, chosen, person)


def name_visits(context: Context, visit_ids: Collection[str], person: Enrollee) -> EnrollmentRow:
    """Gives these visits a person's name, enrolls the person from the best of them, and returns the enrollment.

    Either all of the visits are named or none is. The exception is a visit of which a user has said that it is not this
    person's: that visit is left out.
    """
    with context.database.read() as connection:
        best = faces.best_first(connection, _undenied(connection, visit_ids, person.label))[:MOST_ENROLLED]
    offered = []
    for id in best:
        with suppress(Gone):
            offered.append(submissions.from_recognition(context, id))
    lookalikes = lookalikes_of(context, person.label, offered)
    with context.database.write() as connection:
        label, is_first = person.label_now(connection)
        visits = {visit.id: visit for visit in recognitions.several(connection, EVERY_CAMERA, set(visit_ids))}
        if missing := [id for id in visit_ids if id not in visits]:
            raise Missing("recognition", missing[0])
        if taken := next((each for each in visits.values() if each.has_verified_name and each.label != label), None):
            raise Conflict(f"The visit {taken.id} is {taken.name}'s, so none was named. Correct that one by itself.")
        if not (chosen := _undenied(connection, visits, label)):
            raise Conflict(f"Nothing was named. {DENIED.format(len(visits))}")
        offered = [each for each in offered if each.source in chosen]
        stored = store_submissions(connection, context, label, offered, lookalikes=lookalikes, is_first=is_first)
        if stored is None and is_first:
            raise Refusal("No face is left of these visits to enroll somebody new from.")
        enrollment = enrollments.get(connection, stored or enrollments.add(connection, label, accepted=0))
        unknown = [id for id in chosen if not visits[id].has_verified_name]
        confirm_visits(context, connection, set(unknown) - set(enrollment.named), label)
        notes = [DENIED.format(len(visits) - len(chosen))] if len(chosen) < len(visits) else []
        enrollment = replace(enrollment, named=unknown, warnings=[*notes, *enrollment.warnings])
        enrollments.amend(connection, enrollment.id, named=enrollment.named, warnings=enrollment.warnings)
        audit.note(connection, "enrollment.add", enrollment.person_id)
    return once_learned(context, enrollment)


def _undenied(connection: Connection, visit_ids: Collection[str], label: int | None) -> set[str]:
    return set(visit_ids) - {id for id, other in corrections.denied(connection, visit_ids) if other == label}


def dismiss(context: Context, id: str) -> None:
    with context.database.write() as connection:
        groups.dismiss(connection, stranger_list.get(connection, EVERY_CAMERA, id).id)
        audit.note(connection, "stranger.dismiss", id)


def restore(context: Context, id: str) -> None:
    """Puts a stranger who was dismissed back on the list."""
    with context.database.write() as connection:
        groups.restore(connection, stranger_list.get(connection, EVERY_CAMERA, id).id)
        audit.note(connection, "stranger.restore", id)
