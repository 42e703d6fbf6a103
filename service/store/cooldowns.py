"""Cool-downs, which spare a webhook an event when it has just been sent a similar one."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from facelearn.pipeline.faces import Reading
from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.pipeline.recognition.returning import has_returned
from facelearn.service.store import strangers
from facelearn.service.store.schema import cooldowns, deliveries, events, faces, recognitions
from facelearn.service.store.wishes import OF_VISITS, Whom, Wishes

REMEMBERED = 1000
"""A face is compared with at most this many of the latest faces that a webhook was told of."""

_RUNNING = (
    select(
        cooldowns.c.recognition_id,
        recognitions.c.label,
        func.coalesce(recognitions.c.reason, "stranger").label("reason"),
        faces.c.space,
        faces.c.vector,
        faces.c.quality,
    )
    .select_from(cooldowns)
    .outerjoin(recognitions, recognitions.c.id == cooldowns.c.recognition_id)
    .outerjoin(faces, faces.c.recognition_id == cooldowns.c.recognition_id)
    .order_by(cooldowns.c.until.desc())
    .limit(REMEMBERED)
)


def begin(
    connection: Connection, webhook_id: str, wishes: Wishes, event: Mapping[str, Any], space: FeatureSpace | None
) -> bool:
    """Begins a cool-down with this event, unless one that covers it still runs. Returns whether the event is due.

    Without a `space`, no two nameless visits are taken for one face.
    """
    if not wishes.cooldown:
        return True
    visit_id, label, now = event["recognition_id"], event["label"], event["created_at"]
    is_by_face = wishes.cooldown_per == "face" and event["type"] in OF_VISITS
    subject = f"{event['type']} {'anywhere' if is_by_face else event['camera_id']} {label}"
    if not event["verified"]:  # A guess must not hold back the same name when the gate gives it.
        subject += " unverified"
    # A cool-down that would end any later than this began before the clock went back, or while the webhook had a longer
    # cool-down.
    is_running = (cooldowns.c.until > now) & (cooldowns.c.until <= now + wishes.cooldown + 1)
    rows = connection.execute(
        _RUNNING.where(cooldowns.c.webhook_id == webhook_id, cooldowns.c.subject == subject, is_running)
    )
    standing = [row for row in rows if row.recognition_id is None or _stands(wishes, label, row.label, row.reason)]
    if is_by_face and label is None:
        is_same_visit = any(row.recognition_id == visit_id for row in standing)
        is_covered = is_same_visit or (space is not None and _shows_one_of(connection, visit_id, standing, space))
    else:
        is_covered = bool(standing)
    if not is_covered:
        row = {"webhook_id": webhook_id, "subject": subject, "until": now + wishes.cooldown, "recognition_id": visit_id}
        connection.execute(insert(cooldowns), row)
    return not is_covered


def hand_over(connection: Connection, visit_id: str, heir_id: str) -> None:
    """Passes a visit's cool-downs to the visit that it has turned out to be part of.

    If an alert about the first visit still waits to be sent, that alert is dropped, so its cool-down is not passed on.
    """
    waiting = select(deliveries.c.webhook_id).join(events).where(events.c.recognition_id == visit_id)
    own = (cooldowns.c.recognition_id == visit_id) & cooldowns.c.webhook_id.not_in(waiting)
    connection.execute(update(cooldowns).where(own).values(recognition_id=heir_id))


def cancel(connection: Connection, webhook_id: str, type: str, visit_id: str | None) -> None:
    """Ends the cool-down of an alert that is not sent after all."""
    own = (cooldowns.c.webhook_id == webhook_id) & (cooldowns.c.recognition_id == visit_id)
    connection.execute(delete(cooldowns).where(own, cooldowns.c.subject.startswith(f"{type} ")))


def _stands(wishes: Wishes, told: int | None, label: int | None, reason: str) -> bool:
    """Whether an earlier alert still holds: its visit still is what the webhook was told.

    An alert that was taken back does not hold back later ones.
    """
    return label == told and (label is not None or wishes.concern(Whom(None, reason)))


def _shows_one_of(connection: Connection, visit_id: str, told: Sequence[Any], space: FeatureSpace) -> bool:
    """Whether a visit shows the face of one of these rows of `_RUNNING`."""
    if not (earlier := [Reading(row.vector, row.quality) for row in told if row.space == space.id]):
        return False
    own = (face for face in strangers.faces_of(connection, [visit_id]) if face.space == space.id)
    return any(has_returned(Reading(face.vector, face.quality), earlier, space.calibration) for face in own)
