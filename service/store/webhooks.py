"""Webhooks, and the outbox of what each has yet to get."""

import time
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, delete, func, insert, literal, select, update

from facelearn.service.errors import Missing
from facelearn.service.ids import new_id
from facelearn.service.store.rows import all_of, first_of
from facelearn.service.store.schema import Time, deliveries, webhooks
from facelearn.service.store.wishes import Wishes

FIRST_WAIT, LONGEST_WAIT = 1, 3600
CLAIM_SECONDS = 20
"""A delivery that was begun is left alone for this long, and is then due again in case its sender died."""
LONGEST_PAUSE = 86_400

_COUNTED = select(webhooks, select(func.count()).where(deliveries.c.webhook_id == webhooks.c.id).label("waiting"))


@dataclass(frozen=True)
class Failure:
    error: str
    pause: float = 0
    """Seconds for which the receiver wants no event at all."""
    is_final: bool = False
    """It wants none ever again."""


@dataclass(frozen=True)
class WebhookRow:
    id: str
    url: str = field(repr=False)
    secret: str = field(repr=False)
    error: str | None
    disabled: bool
    waiting: int
    wishes: dict[str, Any]


@dataclass(frozen=True)
class Delivery:
    webhook_id: str
    serial: int
    attempts: int
    wishes: dict[str, Any]
    url: str = field(repr=False)
    secret: str = field(repr=False)


def add(connection: Connection, url: str, secret: str, wishes: Wishes) -> WebhookRow:
    id, state = new_id(), {"disabled": False, "paused_until": 0, "wishes": asdict(wishes)}
    connection.execute(insert(webhooks).values(id=id, url=url, secret=secret, created_at=time.time(), **state))
    return get(connection, id)


def every(connection: Connection) -> list[WebhookRow]:
    return all_of(WebhookRow, connection, _COUNTED.order_by(webhooks.c.created_at))


def get(connection: Connection, id: str) -> WebhookRow:
    if webhook := first_of(WebhookRow, connection, _COUNTED.where(webhooks.c.id == id)):
        return webhook
    raise Missing("webhook", id)


def remove(connection: Connection, id: str) -> None:
    connection.execute(delete(webhooks).where(webhooks.c.id == get(connection, id).id))


def change(connection: Connection, id: str, wishes: Wishes) -> None:
    connection.execute(update(webhooks).where(webhooks.c.id == id).values(wishes=asdict(wishes)))


def with_work(connection: Connection) -> list[str]:
    return list(connection.scalars(select(deliveries.c.webhook_id).join(webhooks).where(_is_due()).distinct()))


def claim(connection: Connection, id: str) -> Delivery | None:
    """The due delivery that has been tried least, so that a backlog of failures never delays what has just happened."""
    own = deliveries.c.webhook_id == id
    query = select(deliveries, webhooks.c.url, webhooks.c.secret, webhooks.c.wishes).join(webhooks).where(own)
    due = query.where(_is_due()).order_by(deliveries.c.attempts > 0, deliveries.c.serial)
    if delivery := first_of(Delivery, connection, due.limit(1)):
        claimed = update(deliveries).where(own, deliveries.c.serial == delivery.serial)
        connection.execute(claimed.values(due_at=time.time() + CLAIM_SECONDS))
    return delivery


def conclude(connection: Connection, delivery: Delivery, failure: Failure | None) -> None:
    own = deliveries.c.webhook_id == delivery.webhook_id
    this = own & (deliveries.c.serial == delivery.serial)
    # Another process may have been sending beside this one, and have been told to stop or to wait.
    webhook = update(webhooks).where(webhooks.c.id == delivery.webhook_id, ~webhooks.c.disabled)
    connection.execute(webhook.values(error=failure and failure.error))
    if failure is None:
        connection.execute(delete(deliveries).where(this))
    elif failure.is_final:
        connection.execute(delete(deliveries).where(own))
        connection.execute(webhook.values(disabled=True))
    else:
        wait = min(FIRST_WAIT * 2 ** min(delivery.attempts, 20), LONGEST_WAIT)
        connection.execute(
            update(deliveries).where(this).values(attempts=delivery.attempts + 1, due_at=time.time() + wait)
        )
        if failure.pause > 0:
            until = time.time() + min(failure.pause, LONGEST_PAUSE)
            connection.execute(webhook.where(webhooks.c.paused_until < until).values(paused_until=until))


def _is_due() -> ColumnElement[bool]:
    """A wait that would end later than any can began before the clock went back, and is over."""
    now = time.time()
    longest = case(
        (deliveries.c.attempts == 0, literal(now + 2 * CLAIM_SECONDS, Time)),
        else_=literal(now + LONGEST_WAIT + 1, Time),
    )
    has_waited = (deliveries.c.due_at <= now) | (deliveries.c.due_at > longest)
    is_paused = (webhooks.c.paused_until > now) & (webhooks.c.paused_until <= now + LONGEST_PAUSE + 1)
    return has_waited & ~is_paused & ~webhooks.c.disabled
