"""The services that a notification address may name, and what each needs.

Apprise knows many more, which are not allowed. Some of those act on this machine itself.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

UNSEEN = "\u200b"
"""A space of no width. It parts two characters that would mean something together."""


def _without_mentions(text: str) -> str:
    return text.replace("@", f"@{UNSEEN}")


def _without_markdown(text: str) -> str:
    return _without_mentions(re.sub(r"[\\*_~`|<>#\[\]():-]", r"\\\g<0>", text))


def _without_line_breaks(text: str) -> str:
    """Parts each backslash from an n after it. Beside a picture, ntfy would read the two as a line break."""
    return text.replace("\\n", f"\\{UNSEEN}n")


def _without_encoded_words(text: str) -> str:
    """Parts each `=` from a `?` after it. A mail program would decode `=?utf-8?…?=` in the subject."""
    return text.replace("=?", f"={UNSEEN}?")


@dataclass(frozen=True, kw_only=True)
class NotificationService:
    title: str
    schemes: tuple[str, ...]
    plugin: str
    """The import path of Apprise's class. Asking Apprise for the class by its scheme would load all of its plug-ins."""
    form: str
    """What its address looks like."""
    options: tuple[str, ...]
    """The keys that an address's query may have. None of them reads a file, or makes markup of the text."""
    recipients: Callable[[Any, list[str]], Sequence[object]] = lambda *_: [None]
    """Returns the recipients that an address names, given its plug-in and its targets.

    An address must name one, or Apprise would guess whom to tell.
    """
    has_a_host: bool = False
    """Whether the address names a host. If it does not, a token stands in the host's place."""
    has_headline: bool = False
    keeps_a_session: bool = False
    as_text: Callable[[str], str] = str
    """Escapes a name, so that the service does not take it for a mention or for markup."""


SERVICES = (
    NotificationService(
        title="ntfy",
        schemes=("ntfy", "ntfys"),
        plugin="apprise.plugins.ntfy:NotifyNtfy",
        form="ntfys://HOST/TOPIC, such as ntfys://ntfy.sh/TOPIC",
        options=("token", "auth", "mode", "priority", "tags", "xtags", "click", "actions", "avatar_url"),
        # Apprise takes a host with no topic for a topic on the public server.
        recipients=lambda plugin, given: given if plugin.mode == "private" and plugin.topics else [],
        has_a_host=True,
        has_headline=True,
        as_text=_without_line_breaks,
    ),
    NotificationService(
        title="Telegram",
        schemes=("tgram", "telegram"),
        plugin="apprise.plugins.telegram:NotifyTelegram",
        form="tgram://BOT_TOKEN/CHAT_ID",
        options=("topic", "thread", "silent", "preview"),
        recipients=lambda plugin, given: plugin.targets and given,
        as_text=_without_mentions,
    ),
    NotificationService(
        title="Slack",
        schemes=("slack",),
        plugin="apprise.plugins.slack:NotifySlack",
        form="slack://BOT_TOKEN/#CHANNEL",
        options=("token", "footer"),
        recipients=lambda plugin, given: given if plugin.mode == "bot" else plugin.channels,
        as_text=_without_mentions,
    ),
    NotificationService(
        title="Discord",
        schemes=("discord",),
        plugin="apprise.plugins.discord:NotifyDiscord",
        form="discord://WEBHOOK_ID/WEBHOOK_TOKEN",
        options=("botname", "avatar", "avatar_url", "ping", "thread"),
        as_text=_without_markdown,
    ),
    NotificationService(
        title="Pushover",
        schemes=("pover",),
        plugin="apprise.plugins.pushover:NotifyPushover",
        form="pover://USER_KEY@APP_TOKEN",
        options=("priority", "sound", "interval", "expire", "url", "url_title"),
        recipients=lambda plugin, _: [*plugin.devices[:1], *plugin.groups],  # One request reaches all devices.
        has_headline=True,
    ),
    NotificationService(
        title="Gotify",
        schemes=("gotify", "gotifys"),
        plugin="apprise.plugins.gotify:NotifyGotify",
        form="gotifys://HOST/APP_TOKEN",
        options=("priority",),
        has_a_host=True,
        has_headline=True,
    ),
    NotificationService(
        title="Matrix",
        schemes=("matrix", "matrixs"),
        plugin="facelearn.service.integrations.notifications.matrix:MatrixPlugin",
        form="matrixs://ACCESS_TOKEN@HOST/#ROOM",
        options=("token", "msgtype", "discovery", "v"),
        recipients=lambda plugin, given: given if plugin.password else [],
        has_a_host=True,
        keeps_a_session=True,
        as_text=_without_mentions,
    ),
    NotificationService(
        title="Signal",
        schemes=("signal", "signals"),
        plugin="apprise.plugins.signal_api:NotifySignalAPI",
        form="signal://HOST:PORT/FROM_NUMBER/TO_NUMBER",
        options=("from",),
        recipients=lambda plugin, _: plugin.targets,
        has_a_host=True,
    ),
    NotificationService(
        title="e-mail",
        schemes=("mailto", "mailtos"),
        plugin="apprise.plugins.email:NotifyEmail",
        form="mailtos://USER:PASSWORD@DOMAIN?smtp=SERVER&to=ADDRESS",
        options=("smtp", "mode", "from", "name", "reply"),
        recipients=lambda plugin, _: plugin.targets if plugin.smtp_host else [],
        has_a_host=True,
        has_headline=True,
        as_text=_without_encoded_words,
    ),
)
COMMON_OPTIONS = ("to", "user", "pass", "password", "verify", "image")
BY_SCHEME = {scheme: service for service in SERVICES for scheme in service.schemes}


def service_of(url: str) -> NotificationService | None:
    """Returns the service that an address names, or None for the address of a program, which gets JSON."""
    return BY_SCHEME.get(url.partition("://")[0].lower())
