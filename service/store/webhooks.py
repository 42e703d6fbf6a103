"""Webhooks, and the outbox of what each has yet to get."""

import time

from sqlalchemy import Connection, delete, func, insert, select, update

from facelearn.service.refusals import Missing
from facelearn.service.store.pages import Record
from facelearn.service.store.schema import deliveries, new_id, webhooks

FIRST_WAIT, LONGEST_WAIT = 1, 3600
CLAIM_SECONDS = 20
"""A delivery that was begun is left alone for this long, and is then due again in case its sender died."""

_COUNTED = select(webhooks, select(func.count()).where(deliveries.c.webhook_id == webhooks.c.id).label("waiting"))


def add(connection: Connection, url: str, secret: str) -> Record:
    id = new_id()
    connection.execute(insert(webhooks).values(id=id, url=url, secret=secret, created_at=time.time()))
    return get(connection, id)


def every(connection: Connection) -> list[Record]:
    return list(connection.execute(_COUNTED.order_by(webhooks.c.created_at)))


def get(connection: Connection, id: str) -> Record:
    if webhook := connection.execute(_COUNTED.where(webhooks.c.id == id)).first():
        return webhook
    raise Missing("webhook", id)


def remove(connection: Connection, id: str) -> None:
    connection.execute(delete(webhooks).where(webhooks.c.id == get(connection, id).id))


def with_work(connection: Connection) -> list[str]:
    return list(
        connection.scalars(select(deliveries.c.webhook_id).where(deliveries.c.due_at <= time.time()).distinct())
    )


def claim(connection: Connection, id: str) -> Record | None:
    """The due delivery that has been tried least, so that a backlog of failures never delays what has just happened."""
    own = deliveries.c.webhook_id == id
    query = select(deliveries, webhooks.c.url, webhooks.c.secret).join(webhooks).where(own)
    due = query.where(deliveries.c.due_at <= time.time()).order_by(deliveries.c.attempts > 0, deliveries.c.serial)
    if delivery := connection.execute(due.limit(1)).first():
        claimed = update(deliveries).where(own, deliveries.c.serial == delivery.serial)
        connection.execute(claimed.values(due_at=time.time() + CLAIM_SECONDS))
    return delivery


def conclude(connection: Connection, delivery: Record, error: str | None) -> None:
    own = deliveries.c.webhook_id == delivery.webhook_id
    this = own & (deliveries.c.serial == delivery.serial)
    if error is None:
        connection.execute(delete(deliveries).where(this))
    else:
        wait = min(FIRST_WAIT * 2 ** min(delivery.attempts, 20), LONGEST_WAIT)
        connection.execute(
            update(deliveries).where(this).values(attempts=delivery.attempts + 1, due_at=time.time() + wait)
        )
    connection.execute(update(webhooks).where(webhooks.c.id == delivery.webhook_id).values(error=error))
