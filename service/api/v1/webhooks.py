import secrets
from base64 import b64encode
from dataclasses import replace
from typing import Annotated, Self

from fastapi import APIRouter
from pydantic import BaseModel, Field, HttpUrl
from sqlalchemy import Connection

from facelearn.pipeline.recognition.decisions import WhyNameless
from facelearn.service.api.http.callers import admins
from facelearn.service.api.http.parameters import TheContext, parse_zone
from facelearn.service.api.http.problems import documented
from facelearn.service.api.http.replies import Page
from facelearn.service.errors import Refusal
from facelearn.service.integrations.webhooks import send_test
from facelearn.service.store import audit, cameras, webhooks
from facelearn.service.store.webhooks import WebhookRow
from facelearn.service.store.wishes import CameraEventType, VisitEventType, Wishes

router = APIRouter(prefix="/v1/webhooks", tags=["events"])
MISSING = {404: "There is no such webhook."}
SECRET = r"^whsec_([A-Za-z0-9+/]{4}){8,21}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"


HOURS = r"^([01][0-9]|2[0-3]):[0-5][0-9]-(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$"
Names = Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=1000)]


class WebhookWishes(BaseModel, extra="forbid"):
    """An event must meet all of them."""

    types: list[VisitEventType | CameraEventType] | None = Field(
        None, description="Without it, `recognized`, `unknown`, `corrected` and `ended`."
    )
    camera_ids: Names | None = None
    groups: Names | None = Field(None, description="Only people in one of these.")
    known: bool | None = Field(None, description="True for named people alone, false for those without a name.")
    reasons: list[WhyNameless] | None = Field(None, description="Only visits that have no name for one of these.")
    hours: str | None = Field(None, pattern=HOURS, description="Such as `22:00-06:00`.")
    tz: str | None = Field(None, description="The time zone of `hours`; UTC without it.")
    cooldown: float = Field(
        0, ge=0, le=31 * 86_400, description="Seconds until the same type, camera and person come again."
    )
    include_image: bool = Field(False, description="Adds `image` to the data: the face, as a JPEG in base64.")

    def checked(self, connection: Connection, before: Wishes) -> Wishes:
        """What is left out stays as it was."""
        parse_zone(self.tz or "UTC")
        if strange := set(self.camera_ids or ()) - set(before.camera_ids or ()) - cameras.names(connection).keys():
            raise Refusal(f"camera_ids: there is no camera with the id {min(strange)[:64]!r}.")
        wishes = replace(before, **self.model_dump(include=set(WebhookWishes.model_fields), exclude_unset=True))
        if wishes.groups and wishes.known is False:
            raise Refusal("Strangers are in no group, so this webhook would get nothing. Make one for each.")
        if wishes.reasons and (wishes.groups or wishes.known):
            raise Refusal("A named visit has no reason, so this webhook would get nothing. Make one for each.")
        return wishes


class NewWebhook(WebhookWishes):
    url: HttpUrl = Field(examples=["https://automation.example/hooks/door"])
    secret: Annotated[str, Field(pattern=SECRET)] | None = Field(None, description="Without it, one is made.")


class Webhook(WebhookWishes, extra="ignore"):
    id: str
    url: str = Field(description="Only the scheme and the host, since the rest may be a secret.")
    waiting: int = Field(description="Events that it has yet to get.")
    error: str | None = Field(description="Why the latest delivery failed.")
    disabled: bool = Field(description="It has answered 410 Gone, and gets no more events.")
    secret: str | None = Field(None, description="Only in the reply that makes it, and only if you gave none.")

    @classmethod
    def of(cls, row: WebhookRow, secret: str | None = None) -> Self:
        url = HttpUrl(row.url)
        shown = f"{url.scheme}://{url.host}:{url.port}"
        return cls(
            id=row.id,
            url=shown,
            waiting=row.waiting,
            error=row.error,
            disabled=row.disabled,
            secret=secret,
            **row.wishes,
        )


class WebhookTest(BaseModel):
    delivered: bool
    error: str | None


@router.post("", status_code=201)
@admins
def add_webhook(context: TheContext, webhook: NewWebhook) -> Webhook:
    """From now on it gets the events that it asks for, signed as the Standard Webhooks specification says."""
    made = f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"
    with context.database.write() as connection:
        row = webhooks.add(connection, str(webhook.url), webhook.secret or made, webhook.checked(connection, Wishes()))
        audit.note(connection, "webhook.add", row.id)
    return Webhook.of(row, None if webhook.secret else made)


@router.get("")
@admins
def list_webhooks(context: TheContext) -> Page[Webhook]:
    """All of them, oldest first."""
    with context.database.read() as connection:
        return Page[Webhook](items=[Webhook.of(row) for row in webhooks.every(connection)], next_cursor=None)


@router.get("/{id}", responses=documented(MISSING))
@admins
def get_webhook(context: TheContext, id: str) -> Webhook:
    """One webhook, and how its deliveries go."""
    with context.database.read() as connection:
        return Webhook.of(webhooks.get(connection, id))


@router.patch("/{id}", responses=documented(MISSING))
@admins
def change_webhook(context: TheContext, id: str, change: WebhookWishes) -> Webhook:
    """What is left out stays as it is, and a null clears it."""
    with context.database.write() as connection:
        webhooks.change(connection, id, change.checked(connection, Wishes(**webhooks.get(connection, id).wishes)))
        audit.note(connection, "webhook.change", id)
    return get_webhook(context, id)


@router.post("/{id}/test", responses=documented(MISSING))
@admins
def test_webhook(context: TheContext, id: str) -> WebhookTest:
    """Sends it one signed message of the type `webhook.test`, and says how that went."""
    with context.database.write() as connection:
        audit.note(connection, "webhook.test", (webhook := webhooks.get(connection, id)).id)
    failure = send_test(webhook)
    return WebhookTest(delivered=failure is None, error=failure and failure.error)


@router.delete("/{id}", status_code=204, responses=documented(MISSING))
@admins
def delete_webhook(context: TheContext, id: str) -> None:
    """With what it has yet to get."""
    with context.database.write() as connection:
        webhooks.remove(connection, id)
        audit.note(connection, "webhook.delete", id)
