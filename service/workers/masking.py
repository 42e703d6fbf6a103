"""Takes the secrets out of a text that a library wrote, such as an error's message."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import quote, unquote

from facelearn.pipeline.cameras.addresses import MASK, SECRET_PARAMETER
from facelearn.service.context import Context
from facelearn.service.integrations.notifications.services import service_of
from facelearn.service.store import cameras, webhooks
from facelearn.service.store.cameras import CameraSetup
from facelearn.service.store.scopes import EVERY_CAMERA

URL = re.compile(r"""(?<=\w://)(?:\S*@)?(?P<host>[^\s/?#'"]*)(?P<rest>[/?#]\S*)?""")
LOGIN = re.compile(r"://[^:/]*:(.*)@")
SHORT = 8
"""A secret with fewer characters than this is masked only as a whole word, since it may be part of any other word."""


def masked(text: str, secrets: Iterable[str]) -> str:
    """Returns the text with these secrets masked.

    Every URL in it, whoever's it is, is cut down to its host, because the path is often the secret.
    """
    forms = {
        form
        for secret in secrets
        for form in (secret, unquote(secret), quote(secret, safe="", errors="replace"), repr(secret)[1:-1])
    }
    for form in sorted(forms - {""}, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(form)}(?!\w)" if len(form) < SHORT else re.escape(form), MASK, text)
    return URL.sub(lambda url: url["host"] + (f"/{MASK}" if url["rest"] else ""), text)


def secrets_of(context: Context) -> Iterator[str]:
    """Yields the secrets in the settings, and those in the store if the store can be read."""
    settings = context.settings
    for url in filter(None, (settings.database_url, settings.redis_url, settings.mqtt_url, settings.frigate_url)):
        yield from _in_url(url.get_secret_value())
    if settings.api_key:
        yield settings.api_key.get_secret_value()
    # The error that is being reported may be the store's own, of whatever kind.
    with suppress(Exception), context.database.read() as connection:
        for camera in cameras.every(connection, EVERY_CAMERA):
            yield from secrets_in(cameras.setup(camera))
        for webhook in webhooks.every(connection):
            yield from (webhook.secret.removeprefix("whsec_"), *_in_url(webhook.url))
            yield webhook.url.split("/", 3)[-1]
            if service_of(webhook.url):  # Any part of it may be a token.
                yield from re.findall(r"[^/?&=@:#]{6,}", webhook.url.partition("://")[2])


def secrets_in(camera: CameraSetup) -> list[str]:
    return [camera.address.password or "", *_in_url(camera.address.location), *_in_url(camera.watch_location or "")]


def _in_url(url: str) -> list[str]:
    return [*LOGIN.findall(url), *(value for _, value in SECRET_PARAMETER.findall(url))]
