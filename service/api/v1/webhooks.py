import secrets
from base64 import b64encode
from typing import Self

from fastapi import APIRouter
from pydantic import BaseModel, Field

from facelearn.service.api.http.callers import admins
from facelearn.service.api.http.parameters import TheContext
from facelearn.service.api.http.problems import documented
from facelearn.service.api.http.replies import Page
from facelearn.service.api.v1.webhook_form import (
    NewWebhook,
    WebhookChange,
    WebhookWishes,
    checked_address,
    is_only_shown,
    suited_to,
)
from facelearn.service.context import Context
from facelearn.service.documents import Time
from facelearn.service.errors import Conflict
from facelearn.service.integrations.delivering import send_test, shown_address
from facelearn.service.integrations.notifications.services import service_of
from facelearn.service.names import clean_name
from facelearn.service.store import audit, webhooks
from facelearn.service.store.webhooks import WebhookRow
from facelearn.service.store.wishes import Wishes

router = APIRouter(prefix="/v1/webhooks", tags=["events"])
MISSING = {404: "There is no such webhook."}


class Webhook(WebhookWishes, extra="ignore"):
    id: str
    name: str | None
    url: str = Field(
        description="The scheme and the host of the webhook's address. The rest is not shown, since it may be a secret."
    )
    delivered: int = Field(description="How many events have been delivered. Tests do not count.")
    last_delivered_at: Time | None
    waiting: int = Field(description="How many events wait to be delivered.")
    error: str | None = Field(description="Why the latest delivery failed.")
    disabled: bool = Field(
        description="True if the receiver has answered 410 Gone, so that the webhook gets no more events."
    )
    secret: str | None = Field(
        None,
        description="The secret that signs the events. It is shown only in the reply that makes the secret, and only "
        "if you gave none yourself.",
    )

    @classmethod
    def of(cls, row: WebhookRow, secret: str | None = None) -> Self:
        return cls.model_validate({**vars(row), **row.wishes, "url": shown_address(row.url), "secret": secret})


class WebhookTest(BaseModel):
    delivered: bool
    error: str | None


@router.post("", status_code=201)
@admins
def add_webhook(context: TheContext, webhook: NewWebhook) -> Webhook:
    """Adds a webhook, which from now on gets the events that it asks for. A program gets them as signed JSON, and a
    notification address gets a sentence with a picture.
    """
    url, name, made = checked_address(webhook.url), _name(context, webhook.name), _new_secret()
    with context.database.write() as connection:
        wishes = webhook.checked(connection, suited_to(url, Wishes()))
        row = webhooks.add(connection, url, webhook.secret or made, wishes, name)
        audit.note(connection, "webhook.add", row.id)
    return Webhook.of(row, None if webhook.secret or service_of(url) else made)


@router.get("")
@admins
def list_webhooks(context: TheContext) -> Page[Webhook]:
    """Lists all webhooks, oldest first."""
    with context.database.read() as connection:
        return Page[Webhook](items=[Webhook.of(row) for row in webhooks.every(connection)], next_cursor=None)


@router.get("/{id}", responses=documented(MISSING))
@admins
def get_webhook(context: TheContext, id: str) -> Webhook:
    """Returns one webhook, and how its deliveries are going."""
    with context.database.read() as connection:
        return Webhook.of(webhooks.get(connection, id))


@router.patch("/{id}", responses=documented(MISSING))
@admins
def change_webhook(context: TheContext, id: str, change: WebhookChange) -> Webhook:
    """Changes a webhook. A field that is left out stays as it is, and a null clears a field. If you give a new `url`,
    the waiting events go there, and the webhook is no longer `disabled`.
    """
    with context.database.read() as connection:
        stored = webhooks.get(connection, id).url
    url = checked_address(change.url) if change.url and not is_only_shown(change.url, stored) else None
    with context.database.write() as connection:
        old = webhooks.get(connection, id)
        name = _name(context, change.name) if "name" in change.model_fields_set else old.name
        # Nobody has seen the secret of a notification address.
        made = _new_secret() if url and service_of(old.url) and not (service_of(url) or change.secret) else None
        wishes = change.checked(connection, suited_to(url or old.url, Wishes(**old.wishes)))
        webhooks.change(connection, id, name=name, secret=change.secret or made or old.secret, wishes=wishes)
        if url:
            webhooks.readdress(connection, id, url)
        audit.note(connection, "webhook.change", id)
        return Webhook.of(webhooks.get(connection, id), made)


@router.post("/{id}/test", responses=documented(MISSING))
@admins
def test_webhook(context: TheContext, id: str) -> WebhookTest:
    """Sends a test message to a webhook, and says whether it was delivered. A program gets the message with the type
    `webhook.test`.
    """
    with context.database.write() as connection:
        audit.note(connection, "webhook.test", (webhook := webhooks.get(connection, id)).id)
    failure = send_test(webhook)
    return WebhookTest(delivered=failure is None or failure.has_arrived, error=failure and failure.error)


@router.post("/{id}/retry", responses=documented({**MISSING, 409: "The webhook is disabled."}))
@admins
def retry_webhook(context: TheContext, id: str) -> Webhook:
    """Tries at once to deliver the events that wait for a webhook. The reply comes before the deliveries, so `waiting`
    falls only afterwards.
    """
    with context.database.write() as connection:
        if (webhook := webhooks.get(connection, id)).disabled:
            raise Conflict(f"It is disabled, and nothing waits for it. {webhook.error}")
        webhooks.hasten(connection, id)
        audit.note(connection, "webhook.retry", id)
    return Webhook.of(webhook)


@router.delete("/{id}", status_code=204, responses=documented(MISSING))
@admins
def delete_webhook(context: TheContext, id: str) -> None:
    """Deletes a webhook. The events that still wait for it are not delivered."""
    with context.database.write() as connection:
        audit.note(connection, "webhook.delete", id)
        webhooks.remove(connection, id)


def _name(context: Context, name: str | None) -> str | None:
    return None if name is None else clean_name(name, context.settings.max_name_length)


def _new_secret() -> str:
    return f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"
