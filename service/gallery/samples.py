"""Taking samples out of the gallery, or moving them to somebody else."""

from collections.abc import Callable, Sequence

import numpy as np
from sqlalchemy import Connection

from facelearn.pipeline.recognition.decisions import NOBODY
from facelearn.pipeline.rejections import Reason
from facelearn.service.context import Context
from facelearn.service.errors import Conflict, Refusal
from facelearn.service.gallery.editing import editing
from facelearn.service.gallery.rejudging import rejudging
from facelearn.service.history import describing
from facelearn.service.history.amending import rename_visits
from facelearn.service.store import audit, enrollments, merges, passages, people, recognitions, samples, twins
from facelearn.service.store.pages import Paging
from facelearn.service.store.recognitions import Filter
from facelearn.service.store.samples import SampleRow
from facelearn.service.store.scopes import EVERY_CAMERA


def delete_samples(context: Context, chosen: Callable[[Connection], list[SampleRow]]) -> list[SampleRow]:
    """Deletes the `chosen` samples, and the learned samples that they may have vouched for. Returns the chosen ones."""
    with context.database.read() as connection:
        if not chosen(connection):  # Editing costs the swarm its stored copy, even if nothing changes.
            return []
    with editing(context) as connection:
        withdraw(context, connection, leaving := chosen(connection))
        audit.note(connection, "sample.delete", *(sample.id for sample in leaving))
    return leaving


def undo_learning(context: Context, person_id: str | None) -> int:
    with editing(context) as connection:
        audit.note(connection, "learning.undo", person_id)
        return samples.remove_learned(
            connection, None if person_id is None else people.get(connection, person_id).label
        )


def undo_enrollment(context: Context, id: str) -> None:
    """Deletes an enrollment's samples, and takes back the names that visits got because of it.

    If the enrollment made its person, the person is deleted too, provided that nothing else is theirs.
    """
    with context.database.read() as connection:
        enrollment = enrollments.get(connection, id)
    if enrollment.kind == "moved":
        raise Conflict("These samples were moved or merged, not enrolled. Move them back, or undo the merge.")
    describing.catch_up(
        context, EVERY_CAMERA, Filter(person_id=enrollment.person_id, since=enrollment.created_at), most=None
    )
    with editing(context) as connection:
        enrollment = enrollments.get(connection, id)
        person, own = people.get(connection, enrollment.person_id), samples.of_enrollment(connection, id)
        named = [
            each.id
            for each in recognitions.several(connection, EVERY_CAMERA, enrollment.named)
            if each.label == person.label
        ]
        rename_visits(context, connection, dict.fromkeys(named, NOBODY))
        sources = recognitions.several(connection, EVERY_CAMERA, {sample.recognition_id or "" for sample in own})
        recognitions.unconfirm(connection, (visit.id for visit in sources if visit.label == person.label))
        with rejudging(context, connection, person, enrollment.created_at):
            _leave_to_twins(connection, person.label, own)
            withdraw(context, connection, samples.of_enrollment(connection, id))
            enrollments.remove(connection, id)
        if enrollment.is_first and not _has_anything(connection, person.id):
            people.remove(connection, person.label)
        audit.note(connection, "enrollment.undo", person.id)


def _leave_to_twins(connection: Connection, label: int, leaving: Sequence[SampleRow]) -> None:
    """Keeps the samples that somebody who was merged into this person had enrolled too."""
    by_digest = {sample.digest: sample for sample in leaving}
    for twin in twins.of_person(connection, label):
        if (sample := by_digest.get(twin.digest)) and twin.enrollment_id != sample.enrollment_id:
            twins.take_over(connection, twin, by_digest.pop(twin.digest).serial)


def _has_anything(connection: Connection, person_id: str) -> bool:
    person = people.get(connection, person_id)
    visits = recognitions.page(connection, EVERY_CAMERA, Filter(person_id=person_id), Paging(1)).items
    history = visits or passages.page(connection, EVERY_CAMERA, person_id, Paging(1)).items
    return bool(
        person.samples or person.external_id or person.groups or history or merges.into(connection, person.label)
    )


def move_sample(context: Context, id: str, person_id: str) -> None:
    """Gives a sample to somebody else, and has the visits that it may have named judged again."""
    with context.database.read() as connection:
        sample = samples.get(connection, EVERY_CAMERA, id)
    describing.catch_up(context, EVERY_CAMERA, Filter(person_id=sample.person_id, since=sample.created_at), most=None)
    with editing(context) as connection:
        sample, label = samples.get(connection, EVERY_CAMERA, id), people.get(connection, person_id).label
        if sample.label == label:
            return
        owner = people.get(connection, sample.person_id)
        with rejudging(context, connection, owner, sample.created_at, receivers=[label]):
            _doubt(context, connection, [sample])
            if give(connection, [sample], label):
                raise Refusal("That person already has this very sample.", reason=Reason.DUPLICATE)
        audit.note(connection, "sample.move", id)


def withdraw(context: Context, connection: Connection, leaving: Sequence[SampleRow]) -> None:
    _doubt(context, connection, leaving)
    samples.remove(connection, leaving)


def withdraw_visit(context: Context, connection: Connection, id: str, *, but: int | None = None) -> None:
    """Deletes the samples that were learned or enrolled from a visit, except those with the label `but`."""
    withdraw(context, connection, [sample for sample in samples.from_visit(connection, id) if sample.label != but])


def _doubt(context: Context, connection: Connection, leaving: Sequence[SampleRow]) -> None:
    """Deletes the learned samples that the `leaving` approved samples may have vouched for.

    An approved sample that was not this person's after all may have let somebody else's face be learned. So a learned
    sample is deleted if it came after such a sample, unless it is closer to an approved sample that stays than to any
    that leaves.
    """
    slips = [sample for sample in leaving if sample.origin != "learned"]
    for label in {sample.label for sample in slips}:
        own = samples.table(connection, context.front_end.space, [label], even_inactive=True)
        is_slip = np.isin(own.serials, [sample.serial for sample in slips])
        cosines = own.vectors[~own.is_approved] @ own.vectors.T
        to_slips, to_others = (
            cosines[:, which].max(axis=1, initial=-1) for which in (is_slip, own.is_approved & ~is_slip)
        )
        cleared = set(own.serials[~own.is_approved][to_others > to_slips].tolist())
        theirs = [sample.created_at for sample in slips if sample.label == label]
        learned = [
            sample for sample in samples.of_person(connection, EVERY_CAMERA, label) if sample.origin == "learned"
        ]
        samples.remove(
            connection, [each for each in learned if each.created_at >= min(theirs) and each.serial not in cleared]
        )


def give(connection: Connection, moving: Sequence[SampleRow], label: int, *, marks: bool = False) -> list[SampleRow]:
    """Moves samples to another person, and returns those that it did not move because that person has them already.

    A sample stays in its enrollment if the enrollment has become that person's too. The other samples form a new block
    of the kind "moved", which is no enrollment.
    """
    owned, blocks = samples.digests(connection, label), enrollments.of_person(connection, label)
    new = [sample for sample in moving if sample.digest not in owned]
    loose = sum(sample.enrollment_id not in blocks for sample in new)
    block = enrollments.add(connection, label, accepted=loose, kind="moved") if loose else ""
    for sample in new:
        samples.move(
            connection, sample, label, sample.enrollment_id if sample.enrollment_id in blocks else block, marks=marks
        )
    # So that the swarm learns them under their new label.
    enrollments.set_status(connection, [*blocks & {sample.enrollment_id for sample in new}], enrollments.Status.QUEUED)
    return [sample for sample in moving if sample.digest in owned]
