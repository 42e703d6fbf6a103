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
FAILING_SECONDS = 10
"""A webhook counts as a problem once it has failed for this many seconds, which takes four tries."""

_COUNTED = select(webhooks, select(func.count()).where(deliveries.c.webhook_id == webhooks.c.id).label("waiting"))


@dataclass(frozen=True)
class Failure:
    error: str
    pause: float = 0
    """Seconds for which the receiver wants no event at all."""
    is_final: bool = False
    """Whether the receiver wants no event ever again."""
    has_arrived: bool = False
    """Whether the receiver has taken the message, though not all of it."""


@dataclass(frozen=True)
class WebhookRow:
    id: str
    name: str | None
    url: str = field(repr=False)
    secret: str = field(repr=False)
    error: str | None
    disabled: bool
    waiting: int
    delivered: int
    last_delivered_at: float | None
    failing_since: float | None
    wishes: dict[str, Any]

    @property
    def is_failing(self) -> bool:
        """Whether the webhook is disabled, or has events waiting and has taken none for a while."""
        has_lasted = self.failing_since is not None and abs(time.time() - self.failing_since) >= FAILING_SECONDS
        return self.disabled or (has_lasted and self.waiting > 0)


@dataclass(frozen=True)
class Delivery:
    webhook_id: str
    serial: int
    attempts: int
    wishes: dict[str, Any]
    url: str = field(repr=False)
    secret: str = field(repr=False)


def add(connection: Connection, url: str, secret: str, wishes: Wishes, name: str | None = None) -> WebhookRow:
    id, state = new_id(), {"name": name, "disabled": False, "paused_until": 0, "wishes": asdict(wishes)}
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


def change(connection: Connection, id: str, *, name: str | None, secret: str, wishes: Wishes) -> None:
    values = {"name": name, "secret": secret, "wishes": asdict(wishes)}
    connection.execute(update(webhooks).where(webhooks.c.id == id).values(values))


def readdress(connection: Connection, id: str, url: str) -> None:
    """Gives a webhook a new address, enables it, and forgets its failures. Waiting events go there at once."""
    values = {"url": url, "disabled": False, "error": None, "failing_since": None}
    connection.execute(update(webhooks).where(webhooks.c.id == id).values(values))
    connection.execute(update(deliveries).where(deliveries.c.webhook_id == id).values(attempts=0))
    hasten(connection, id)


def hasten(connection: Connection, id: str) -> None:
    """Makes all of a webhook's waiting deliveries due now, even if the receiver has asked for a pause."""
    connection.execute(update(webhooks).where(webhooks.c.id == id).values(paused_until=0))
    connection.execute(update(deliveries).where(deliveries.c.webhook_id == id).values(due_at=time.time()))


_ANY_DELIVERY = select(deliveries.c.serial).limit(1)


def with_work(connection: Connection) -> list[str]:
    if connection.scalar(_ANY_DELIVERY) is None:  # It is asked often, and what follows is slow to build.
        return []
    return list(connection.scalars(select(deliveries.c.webhook_id).join(webhooks).where(_is_due()).distinct()))


def claim(connection: Connection, id: str) -> Delivery | None:
    """Takes a webhook's next due delivery, and reserves it for `CLAIM_SECONDS`. Returns None if none is due.

    Deliveries that have not been tried come first, so that a backlog of failures never delays what has just happened.
    """
    own = deliveries.c.webhook_id == id
    query = select(deliveries, webhooks.c.url, webhooks.c.secret, webhooks.c.wishes).join(webhooks).where(own)
    due = query.where(_is_due()).order_by(deliveries.c.attempts > 0, deliveries.c.serial)
    if delivery := first_of(Delivery, connection, due.limit(1)):
        connection.execute(update(deliveries).where(_is(delivery)).values(due_at=time.time() + CLAIM_SECONDS))
    return delivery


def withdraw(connection: Connection, delivery: Delivery) -> None:
    connection.execute(delete(deliveries).where(_is(delivery)))


def conclude(connection: Connection, delivery: Delivery, failure: Failure | None) -> None:
    """Notes how a delivery went. A failure at an address that has been replaced meanwhile does not count."""
    # Another process may have been sending beside this one, and have been told to stop.
    webhook = connection.execute(select(webhooks).where(_is_of(delivery), ~webhooks.c.disabled)).first()
    if webhook is None:
        return
    if failure is None or failure.has_arrived:
        _note_arrival(connection, delivery, failure, was_failing=webhook.failing_since is not None)
    elif webhook.url == delivery.url:
        _note_failure(connection, delivery, failure)


def _note_arrival(connection: Connection, delivery: Delivery, flaw: Failure | None, *, was_failing: bool) -> None:
    tally = {"delivered": webhooks.c.delivered + 1, "last_delivered_at": time.time(), "failing_since": None}
    connection.execute(update(webhooks).where(_is_of(delivery)).values(error=flaw and flaw.error, **tally))
    withdraw(connection, delivery)
    if was_failing:  # It is back, so what failed meanwhile need not wait out its hour.
        failed = (deliveries.c.webhook_id == delivery.webhook_id) & (deliveries.c.attempts > 0)
        is_waiting = deliveries.c.due_at > time.time() + CLAIM_SECONDS
        connection.execute(update(deliveries).where(failed, is_waiting).values(due_at=time.time()))


def _note_failure(connection: Connection, delivery: Delivery, failure: Failure) -> None:
    webhook, now = update(webhooks).where(_is_of(delivery)), time.time()
    since = func.coalesce(webhooks.c.failing_since, literal(now, Time))
    connection.execute(webhook.values(error=failure.error, failing_since=since, disabled=failure.is_final))
    if failure.is_final:
        connection.execute(delete(deliveries).where(deliveries.c.webhook_id == delivery.webhook_id))
        return
    wait = min(FIRST_WAIT * 2 ** min(delivery.attempts, 20), LONGEST_WAIT)
    again = {"attempts": delivery.attempts + 1, "due_at": now + wait}
    connection.execute(update(deliveries).where(_is(delivery)).values(again))
    if failure.pause > 0:
        until = now + min(failure.pause, LONGEST_PAUSE)
        connection.execute(webhook.where(webhooks.c.paused_until < until).values(paused_until=until))


def _is_of(delivery: Delivery) -> ColumnElement[bool]:
    return webhooks.c.id == delivery.webhook_id


def _is(delivery: Delivery) -> ColumnElement[bool]:
    return (deliveries.c.webhook_id == delivery.webhook_id) & (deliveries.c.serial == delivery.serial)


def _is_due() -> ColumnElement[bool]:
    """A condition on deliveries: whether the delivery may be sent now.

    A wait or a pause that would end later than the longest possible one began before the clock went back, so it counts
    as over.
    """
    now = time.time()
    longest = case(
        (deliveries.c.attempts == 0, literal(now + 2 * CLAIM_SECONDS, Time)),
        else_=literal(now + LONGEST_WAIT + 1, Time),
    )
    has_waited = (deliveries.c.due_at <= now) | (deliveries.c.due_at > longest)
    is_paused = (webhooks.c.paused_until > now) & (webhooks.c.paused_until <= now + LONGEST_PAUSE + 1)
    return has_waited & ~is_paused & ~webhooks.c.disabled
