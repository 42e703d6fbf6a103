"""Which webhooks get a new event: those that want it, and those that were told what it takes back."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.service.store import cooldowns
from facelearn.service.store.people import by_label
from facelearn.service.store.rows import batches
from facelearn.service.store.schema import deliveries, told, webhooks
from facelearn.service.store.wishes import Whom, Wishes

NewEvent = dict[str, Any]
Corrected = Mapping[str, tuple[int | None, str | None]]
"""By visit, the label and the reason that it had before a user's correction."""


def queue_deliveries(
    connection: Connection, news: Sequence[NewEvent], corrected: Corrected, space: FeatureSpace | None
) -> None:
    if not (hooks := connection.execute(select(webhooks.c.id, webhooks.c.wishes).where(~webhooks.c.disabled)).all()):
        return
    labels = [*(event["label"] for event in news), *(label for label, _ in corrected.values())]
    groups = {label: person.groups for label, person in by_label(connection, labels).items()}

    def whom(label: int | None, reason: str | None) -> Whom:
        return Whom(groups.get(label), reason)

    due = []
    for id, wishes in ((hook.id, Wishes(**hook.wishes)) for hook in hooks):
        said = _told(connection, id, news) if wishes.may_miss_retractions else {}
        for event in news:
            type, camera_id, now = event["type"], event["camera_id"], event["created_at"]
            visit_id, label = event["recognition_id"] or event["replaces"], event["label"]
            who = whom(label, event["reason"])
            is_wanted = wishes.allow(type, camera_id, who, now) and _is_news(event, wishes, was_told=visit_id in said)
            is_retraction = visit_id in said and wishes.take_back(type, who, is_renamed=said[visit_id] != (label or 0))
            was_wanted = visit_id in corrected and wishes.allow(type, camera_id, whom(*corrected[visit_id]), now)
            if is_retraction or ((is_wanted or was_wanted) and cooldowns.begin(connection, id, wishes, event, space)):
                due.append({"webhook_id": id, "serial": event["serial"], "attempts": 0, "due_at": now})
                if wishes.may_miss_retractions and event["recognition_id"]:
                    _note_told(connection, id, visit_id, label or 0, goes_on=wishes.concern(who))
                    said[visit_id] = label or 0
    if due:
        connection.execute(insert(deliveries), due)


def _is_news(event: NewEvent, wishes: Wishes, *, was_told: bool) -> bool:
    """Whether a webhook would learn anything from an event.

    A mere change of reason is news only to a webhook that chooses its events and has not been told of the visit.
    """
    if event["former_reason"] == "no_face":
        return "no_face" in wishes.wanted_types
    return event["former_reason"] is None or (wishes.may_miss_retractions and not was_told)


def _told(connection: Connection, id: str, news: Sequence[NewEvent]) -> dict[str, int]:
    """Returns, by visit, the label that a webhook was last told for these events' visits. 0 stands for unknown.

    Two visits that became one may have been told with two labels. A label that differs from the event's then counts.
    """
    labels = {event["recognition_id"] or event["replaces"]: event["label"] or 0 for event in news}
    query = select(told).where(told.c.webhook_id == id)
    rows = [
        row for batch in batches(labels) for row in connection.execute(query.where(told.c.recognition_id.in_(batch)))
    ]
    rows.sort(key=lambda row: row.announced != labels[row.recognition_id])
    return {row.recognition_id: row.announced for row in rows}


def _note_told(connection: Connection, id: str, visit_id: str, announced: int, *, goes_on: bool) -> None:
    connection.execute(delete(told).where(told.c.webhook_id == id, told.c.recognition_id == visit_id))
    if goes_on:
        connection.execute(insert(told).values(webhook_id=id, recognition_id=visit_id, announced=announced))
