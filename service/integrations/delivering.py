"""Sends an event or a test to a webhook, in the form that its address takes."""

from contextlib import suppress

import cv2
import numpy as np
from pydantic import HttpUrl
from sqlalchemy import Connection

from facelearn.service.context import Context
from facelearn.service.errors import Gone, Missing
from facelearn.service.integrations import webhooks
from facelearn.service.integrations.notifications.addresses import shown
from facelearn.service.integrations.notifications.sending import notify
from facelearn.service.integrations.notifications.sentences import Wording, wording_of
from facelearn.service.integrations.notifications.services import service_of
from facelearn.service.store import recognitions, scenes
from facelearn.service.store.events import EventRow
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.store.webhooks import Delivery, Failure, WebhookRow
from facelearn.service.store.wishes import Wishes

RECENT_SECONDS = 3600
"""The seconds after a visit within which a notification address is told of its correction.

There is a limit because one undo may correct a month of visits.
"""
TEST = Wording("A test from facelearn", "This is a test from facelearn. Its alerts will arrive here.")


def send(context: Context, delivery: Delivery, event: EventRow) -> Failure | None:
    """Sends an event to a webhook. Returns None, or what went wrong.

    The failure's words never quote the address, because its path is often the secret.
    """
    wishes = Wishes(**delivery.wishes)
    jpeg = _picture(context, event.recognition_id, wishes) if event.recognition_id and wishes.include_image else None
    if service := service_of(delivery.url):
        return notify(service, delivery.url, wording_of(event, wishes.tz, service.as_text), jpeg)
    return webhooks.post_event(delivery, event, jpeg)


def send_test(webhook: WebhookRow) -> Failure | None:
    if webhook.disabled:
        return Failure(f"It is disabled, so nothing was sent. {webhook.error}")
    if service := service_of(webhook.url):
        return notify(service, webhook.url, TEST, _test_card() if Wishes(**webhook.wishes).include_image else None)
    return webhooks.post_test(webhook)


def shown_address(url: str) -> str:
    """Returns the part of an address that is no secret."""
    if service := service_of(url):
        return shown(service, url)
    parts = HttpUrl(url)
    return f"{parts.scheme}://{parts.host}:{parts.port}"


def is_needless(connection: Connection, delivery: Delivery, event: EventRow) -> bool:
    """Whether this delivery would trouble a person with a false alarm, or with an old visit.

    No delivery to a program is needless: a program gets every event.
    """
    if not service_of(delivery.url):
        return False
    if event.type in ("unknown", "no_face"):
        return any(
            visit.label is not None
            for visit in recognitions.several(connection, EVERY_CAMERA, [event.recognition_id or ""])
        )
    return event.type == "corrected" and event.created_at - event.last_seen > RECENT_SECONDS


def _picture(context: Context, visit_id: str, wishes: Wishes) -> bytes | None:
    """The visit's scene if that is wished for and there is one, and otherwise its best crop."""
    with suppress(Gone, Missing), context.database.read() as connection:
        if wishes.image == "scene" and (scene := scenes.of_visit(connection, EVERY_CAMERA, visit_id)):
            return scene.marked()
        return recognitions.best_crops(connection, EVERY_CAMERA, visit_id)[0][0].jpeg
    return None


def _test_card() -> bytes:
    """A picture of nobody, which shows whether pictures arrive."""
    card = np.full((180, 320, 3), (120, 90, 30), np.uint8)
    cv2.putText(card, "facelearn", (50, 105), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (255, 255, 255), 2, cv2.LINE_AA)
    return cv2.imencode(".jpg", card)[1].tobytes()
