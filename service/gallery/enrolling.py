"""Makes an enrollment durable: the person, the samples and the job, in one transaction."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
from sqlalchemy import Connection

from facelearn.pipeline.enrollment.samples import Samples
from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.frontends.table import FRONT_ENDS
from facelearn.pipeline.rejections import Reason, Rejected
from facelearn.pipeline.shots.shots import Shot, is_unlike
from facelearn.service.bus.messages import GALLERY_CHANGED
from facelearn.service.context import Context
from facelearn.service.errors import Refusal, Unavailable
from facelearn.service.gallery.editing import editing
from facelearn.service.gallery.enrollees import Enrollee
from facelearn.service.gallery.samples import withdraw, withdraw_visit
from facelearn.service.gallery.submissions import Submission
from facelearn.service.history.amending import confirm_visits
from facelearn.service.learners import LEARNERS
from facelearn.service.store import audit, enrollments, leases, people, recognitions, samples, snapshots
from facelearn.service.store.database import OUTAGES
from facelearn.service.store.enrollments import EnrollmentRow
from facelearn.service.store.scopes import EVERY_CAMERA

HOLD_OUT_FROM, HOLD_OUT_EVERY = 12, 6
"""Which frames are held out: every sixth, in a submission with at least HOLD_OUT_FROM of them.

Photos are never held out, because each may show a look that no other photo does.
"""
LEARN_SECONDS = 1.0
PHOTO_WARNING = (
    "The {} front end needs frontal faces enrolled on the camera that will see them. From photos alone it will "
    "often say unknown there, so enroll from that camera too, or use --front-end deep."
)


def enroll(
    context: Context,
    person: Enrollee,
    submitted: Sequence[Submission],
    *,
    replace: bool = False,
    listed: str | None = None,
) -> EnrollmentRow:
    """Stores the usable submissions as an enrollment of this person, and returns the enrollment.

    `replace` removes all of the person's earlier samples. `listed` is the digest of a staff list's files, and those
    files replace the ones that the list gave last.
    """
    lookalikes = lookalikes_of(context, person.label, submitted)
    with editing(context) if replace or listed else context.database.write() as connection:
        label, is_first = person.label_now(connection)
        if replace:
            samples.remove(connection, samples.of_person(connection, EVERY_CAMERA, label))
        elif listed:
            if same := _listed_already(connection, label, listed, submitted):
                return enrollments.get(connection, same)
            earlier = [
                each for id in enrollments.listed(connection, label) for each in samples.of_enrollment(connection, id)
            ]
            withdraw(context, connection, earlier)
        id = store_submissions(
            connection, context, label, submitted, lookalikes=lookalikes, is_first=is_first, is_listed=bool(listed)
        )
        if id is None:
            _, rejected = _sift(submitted, samples.digests(connection, label))
            if not (listed and any(each["reason"] == Reason.DUPLICATE for each in rejected)):
                raise Refusal(f"Nothing was usable. {rejected[0]['detail']}", accepted=0, rejected=rejected)
            id = enrollments.add(connection, label, accepted=0, rejected=rejected)
        if replace or listed:
            people.change(connection, people.by_label(connection, [label])[label], photo_digest=listed)
        audit.note(connection, "enrollment.add", (enrollment := enrollments.get(connection, id)).person_id)
    return once_learned(context, enrollment)


def _listed_already(connection: Connection, label: int, digest: str, submitted: Sequence[Submission]) -> str | None:
    """Returns the id of the enrollment that already holds these very photos of a staff list, if there is one.

    There is one after a sync that ran beside this one, for example.
    """
    earlier = enrollments.listed(connection, label)
    if not earlier or people.by_label(connection, [label])[label].photo_digest != digest:
        return None
    accepted, rejected = _sift(submitted, samples.digests(connection, label))
    is_same = not accepted and any(each["reason"] == Reason.DUPLICATE for each in rejected)
    return earlier[-1] if is_same else None


def once_learned(context: Context, enrollment: EnrollmentRow) -> EnrollmentRow:
    """Waits a moment for the learner, and returns the enrollment as it then stands.

    The caller's very next request then usually finds the person known.
    """
    context.bus.notify(GALLERY_CHANGED)
    with suppress(*OUTAGES):  # It is stored, and the reply must say so.
        with context.database.read() as connection:
            deadline = time.monotonic() + LEARN_SECONDS * bool(leases.living(connection, "learn"))
        while enrollment.status == enrollments.Status.QUEUED and time.monotonic() < deadline:
            time.sleep(0.01)
            with context.database.read() as connection:
                enrollment = enrollments.get(connection, enrollment.id)
    return enrollment


def store_submissions(
    connection: Connection, context: Context, label: int, submitted: Sequence[Submission], **details: Any
) -> str | None:
    """Stores the usable submissions as samples of a new enrollment. Returns its id, or None if nothing was usable."""
    accepted, rejected = _sift(submitted, samples.digests(connection, label))
    if not accepted:
        return None
    space, has_swarm = context.front_end.space.id, LEARNERS[snapshots.learner(connection)].has_swarm
    known = samples.vectors_of(connection, label, space)
    id = enrollments.add(
        connection,
        label,
        accepted=sum(len(shots) for _, shots in accepted),
        rejected=rejected,
        remarks=_remarks(accepted, known),
        warnings=_warnings(context, [submission for submission, _ in accepted]),
        named=_changing(connection, label, [each.source for each, _ in accepted if each.origin == "recognition"]),
        **details,
    )
    for submission, shots in accepted:
        provenance = samples.Provenance(
            id, submission.origin, submission.source if submission.origin == "recognition" else None
        )
        for number, shot in enumerate(shots, 1):
            held_out = has_swarm and len(shots) >= HOLD_OUT_FROM and number % HOLD_OUT_EVERY == 0
            samples.add(connection, shot, label, provenance, space=space, held_out=held_out)
        if submission.origin == "recognition":
            withdraw_visit(context, connection, submission.source, but=label)
            confirm_visits(context, connection, [submission.source], label)
    return id


def _changing(connection: Connection, label: int, visit_ids: Sequence[str]) -> list[str]:
    """Returns those of these visits that get this person's name from the enrollment.

    That includes a visit that was only guessed to be theirs.
    """
    visits = recognitions.several(connection, EVERY_CAMERA, visit_ids)
    return [visit.id for visit in visits if visit.label != label or not visit.verified]


def _sift(
    submitted: Sequence[Submission], seen: set[str]
) -> tuple[list[tuple[Submission, list[Shot]]], list[dict[str, Any]]]:
    accepted, rejected = [], []
    for submission in submitted:
        outcome = submission.outcome
        if isinstance(outcome, Samples):
            if new := {digest: shot for shot in outcome.shots if (digest := samples.digest(shot)) not in seen}:
                seen.update(new)
                accepted.append((submission, list(new.values())))
                continue
            outcome = Rejected(Reason.DUPLICATE, "This person already has these very samples.")
        boxes = [asdict(box) for box in outcome.boxes]
        rejected.append({"file": submission.source, "reason": outcome.reason, "detail": outcome.detail, "boxes": boxes})
    return accepted, rejected


def _remarks(accepted: Sequence[tuple[Submission, list[Shot]]], known: Sequence[Vectors]) -> list[tuple[str, str]]:
    """Finds the files that show bystanders, or that are unlike the person's samples.

    Somebody new has no samples yet, so each of their files is compared with their other files.
    """
    unlike, crowded = [], []
    for submission, shots in accepted:
        others = known or [shot.vector for other, its in accepted if other is not submission for shot in its]
        if others and is_unlike(np.stack([shot.vector for shot in shots]), others):
            unlike.append(("unlike", submission.title))
        if isinstance(submission.outcome, Samples) and submission.outcome.bystanders:
            crowded.append(("bystanders", submission.title))
    return list(dict.fromkeys([*unlike, *crowded]))


def _warnings(context: Context, submitted: Sequence[Submission]) -> list[str]:
    name, has_photos = context.front_end.name, any(submission.origin == "photo" for submission in submitted)
    return [PHOTO_WARNING.format(name)] if has_photos and not FRONT_ENDS[name].knows_people_anywhere else []


def lookalikes_of(context: Context, own: int | None, submitted: Sequence[Submission]) -> list[tuple[str, int]]:
    """Returns a pair of file and label for each other person whom a file would pass for.

    Each file is judged by itself, so that one misfiled photo among many is noticed.
    """
    with context.database.read() as connection:
        try:
            recognizer = context.model.current(connection).recognizer
        except Unavailable:
            return []
    found = []
    for submission in submitted:
        if isinstance(submission.outcome, Samples):
            vectors, qualities = zip(*((shot.vector, shot.quality) for shot in submission.outcome.shots), strict=True)
            found += [(submission.title, label) for label in recognizer.resembles(vectors, qualities, besides=own)]
    return list(dict.fromkeys(found))
