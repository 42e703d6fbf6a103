"""What a request may say of a webhook, and what is refused."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, Field, HttpUrl, ValidationError
from sqlalchemy import Connection

from facelearn.pipeline.names import name_key
from facelearn.pipeline.recognition.decisions import WhyNameless
from facelearn.service.api.http.parameters import parse_zone
from facelearn.service.errors import Refusal, summarize
from facelearn.service.integrations.delivering import shown_address
from facelearn.service.integrations.notifications.addresses import as_notification, plugin_for
from facelearn.service.integrations.notifications.services import BY_SCHEME, service_of
from facelearn.service.store import cameras
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.store.wishes import CameraEventType, VisitEventType, Weekday, Wishes

SECRET = r"^whsec_([A-Za-z0-9+/]{4}){8,21}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"
HOURS = r"^([01][0-9]|2[0-3]):[0-5][0-9]-(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$"
Names = Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=1000)]
Secret = Annotated[str, Field(pattern=SECRET)]
Address = Annotated[
    str,
    Field(
        min_length=1,
        max_length=2083,
        description="Where to send the events: an http or https address for a program, or a notification address such "
        "as `ntfys://HOST/TOPIC`.",
        examples=["https://automation.example/hooks/door"],
        json_schema_extra={"format": "uri"},
    ),
]


class WebhookWishes(BaseModel, extra="forbid"):
    """A webhook's choices of which events it gets. An event must meet all of the choices."""

    types: list[VisitEventType | CameraEventType] | None = Field(
        None,
        description="The types of event to send. By default they are `recognized`, `unknown` and `corrected`, and for "
        "a program also `ended`.",
    )
    camera_ids: Names | None = None
    groups: Names | None = Field(None, description="Only people who are in one of these groups.")
    known: bool | None = Field(
        None, description="With true, only visits that have a name. With false, only visits that have none."
    )
    reasons: list[WhyNameless] | None = Field(
        None, description="Only visits that have no name for one of these reasons."
    )
    hours: str | None = Field(
        None, pattern=HOURS, description="Only events between these times of day, such as `22:00-06:00`."
    )
    days: list[Weekday] | None = Field(
        None, description="Only events on these days. Each day lasts from midnight to midnight."
    )
    tz: str | None = Field(None, description="The time zone of `hours` and `days`. By default, it is UTC.")
    cooldown: float = Field(
        0, ge=0, le=31 * 86_400, description="The seconds that must pass before the same kind of event is sent again."
    )
    cooldown_per: Literal["camera", "face"] = Field(
        "camera",
        description="Which events count as the same for `cooldown`. With `camera`, all visitors without a name at one "
        "camera count as one person. With `face`, they are told apart by their faces.",
    )
    include_image: bool = Field(
        False,
        description="Whether to send a picture with each event. Giving `image` or a notification address turns this "
        "on.",
    )
    image: Literal["face", "scene"] = Field(
        "face", description="Which picture to send. If a visit has no scene, its face is sent."
    )

    def checked(self, connection: Connection, before: Wishes) -> Wishes:
        """Returns the wishes `before` with this request's changes, or refuses the changes.

        A field that the request leaves out stays as it was.
        """
        if not (given := self.model_dump(include=set(WebhookWishes.model_fields), exclude_unset=True)):
            return before
        parse_zone(self.tz or "UTC")
        known = {*(before.camera_ids or ()), *cameras.names(connection, EVERY_CAMERA)}
        if strange := set(self.camera_ids or ()) - known:
            raise Refusal(f"camera_ids: there is no camera with the id {min(strange)[:64]!r}.")
        if "image" in given:
            given.setdefault("include_image", True)
        return _possible(replace(before, **given))


class WebhookChange(WebhookWishes, title="WebhookWishes"):
    name: str | None = None
    url: Address | None = None
    secret: Secret | None = None


class NewWebhook(WebhookWishes):
    name: str | None = Field(None, examples=["Phone"])
    url: Address
    secret: Secret | None = Field(
        None, description="The secret with which a program's events are signed. If you give none, one is made."
    )


def suited_to(url: str, wishes: Wishes) -> Wishes:
    """Adapts a webhook's wishes to its address, before a request's own changes are applied.

    A webhook whose address becomes a notification address sends the picture.
    """
    is_for_a_person = service_of(url) is not None
    has_picture = wishes.include_image or (is_for_a_person and not wishes.is_for_a_person)
    return replace(wishes, is_for_a_person=is_for_a_person, include_image=has_picture)


def is_only_shown(given: str, stored: str) -> bool:
    """Whether a client has sent back the bare host that it read, in place of an address that has more."""
    return given == shown_address(stored) and (service_of(stored) is not None or str(HttpUrl(given)) != stored)


def checked_address(url: str) -> str:
    """Checks a webhook's address, and returns it in the form in which it is stored."""
    url = as_notification(url.strip())
    if service := service_of(url):
        plugin_for(service, url)
        return url
    if not url.lower().startswith(("http:", "https:")):
        raise Refusal(f"url: it must begin with http:// or https://, or with one of {', '.join(BY_SCHEME)} and ://.")
    try:
        return str(HttpUrl(url))
    except ValidationError as error:
        raise Refusal(f"url: {summarize(error.errors())}") from None


def _possible(wishes: Wishes) -> Wishes:
    """Returns the wishes unchanged, or refuses them if no event can meet them."""
    if wishes.groups and not any(map(name_key, wishes.groups)):
        raise Refusal("groups: no group has an empty name, so this webhook would get nothing.")
    if wishes.reasons and (wishes.groups or wishes.known):
        raise Refusal("A named visit has no reason, so this webhook would get nothing. Make one for each.")
    if wishes.groups and (wishes.known is False or not wishes.can_be_met):
        raise Refusal("Strangers are in no group, so this webhook would get nothing. Make one for each.")
    if not wishes.can_be_met:
        raise Refusal(
            "No event of these types is about such a visit, so this webhook would get nothing. The event that somebody "
            "is named (`recognized`) always has a name, and the event that somebody is unknown never has one. For "
            "visits that show no face, the type and the reason `no_face` go together."
        )
    return wishes
