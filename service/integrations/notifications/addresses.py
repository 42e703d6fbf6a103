"""Checks a notification address, and makes Apprise's plug-in for it.

No message quotes the address, since it holds tokens.
"""

import pkgutil
import re
import warnings
from typing import Any

from facelearn.service.errors import Refusal
from facelearn.service.integrations.notifications.causes import overheard
from facelearn.service.integrations.notifications.services import COMMON_OPTIONS, NotificationService

TIMEOUT = 15.0
"""The seconds to wait for a notification service, which is longer than for a program.

A phone cannot tell that an alert is a repeat. So if the service was only slow, the phone would get the alert twice.
"""
ASSET = {
    "app_id": "facelearn",
    "allow_templates": False,
    "http_redirects": False,
    # Or phones would be told to fetch Apprise's icons.
    "image_url_mask": "",
    "image_url_logo": "",
    # Or all webhooks would share its few threads, and a slow one would hold up the others.
    "async_mode": False,
    "service_timeout": 0,
}
AUTHORITY = re.compile(
    r"\w+://(?:[^:@/?#]*(?::[^:@/?#]*)?@)?(?P<host>\[[\da-f:]+\]|[\w.-]*)(?::(?P<port>\d{1,5}))?(?=[/?]|$)", re.I | re.A
)
"""Matches the start of an address whose login, host and port are unambiguous.

Apprise cuts a login at a second `@` or `:`, and would take the rest of the password for the host.
"""
DISCORD = r"https://(?:ptb\.|canary\.)?discord(?:app)?\.com/api(?:/v\d+)?/webhooks/(\d+/[\w-]+)/?"
NATIVE = {
    DISCORD: r"discord://\1",
    rf"{DISCORD}\?thread_id=(\d+)": r"discord://\1?thread=\2",
    r"https://hooks\.slack\.com/services/(\w+/\w+/\w+)/?": r"slack://\1",
}
"""The addresses that Discord and Slack hand out, each with the notification address that it stands for.

These services refuse any JSON but their own, so they cannot be treated as programs.
"""


def as_notification(url: str) -> str:
    """Turns an address that Discord or Slack has given into a notification address. Any other stays as it is."""
    return next((found.expand(form) for given, form in NATIVE.items() if (found := re.fullmatch(given, url))), url)


def shown(service: NotificationService, url: str) -> str:
    """Returns the part of a notification address that may be shown: its scheme, and its host if that is no secret."""
    scheme, found = url.partition("://")[0].lower(), AUTHORITY.match(url)
    if not (service.has_a_host and found):
        return f"{scheme}://"
    return f"{scheme}://{found['host']}" + (f":{found['port']}" if found["port"] else "")


def plugin_for(service: NotificationService, url: str) -> Any:
    """Makes the Apprise plug-in that sends to this address.

    Raises Refusal for an address that is incomplete, or that asks for more than to be sent a message.
    """
    from apprise import AppriseAsset
    from apprise.utils.parse import parse_list

    _check_spelling(service, url)
    warnings.filterwarnings("ignore", "'imghdr' is deprecated")  # The plug-in for e-mail imports it.
    kind = pkgutil.resolve_name(service.plugin)
    asset = AppriseAsset(**ASSET)
    with overheard():
        try:
            parts = kind.parse_url(url.replace("/#", "/%23"))
            _check_options(service, parts["qsd"])
            parts.pop("format", None)  # Discord's `thread` would make it Markdown.
            plugin = kind(**parts, asset=asset, cto=TIMEOUT, rto=TIMEOUT)
        except Refusal:
            raise
        except Exception:  # It raises errors of many kinds, and most of them quote the token.
            raise _malformed(service) from None
    recipients = service.recipients(plugin, parse_list(parts.get("targets", [])))
    if not recipients or getattr(plugin, "invalid_targets", None):
        raise _malformed(service)
    if len(recipients) > 1:  # If one of them failed, each further try would reach the others again.
        raise Refusal(
            "url: it names several recipients, since a space, a comma or a slash parts them. Make a webhook for each."
        )
    plugin.throttle = lambda *_, **__: None  # It would sleep for as long as a server asks. The outbox does the waiting.
    return plugin


def _check_spelling(service: NotificationService, url: str) -> None:
    if not url.isprintable() or url.partition("?")[0].count("://") > 1:
        raise Refusal("url: give one address, on one line. Each further one takes a webhook of its own.")
    if service.has_a_host and not ((found := AUTHORITY.match(url)) and 0 < int(found["port"] or 1) < 2**16):
        raise Refusal(
            "url: its host or port cannot be read. In a user name or a password, write @ as %40, : as %3A, / as %2F, "
            "? as %3F and # as %23."
        )


def _check_options(service: NotificationService, query: dict[str, str]) -> None:
    allowed = (*service.options, *COMMON_OPTIONS)
    # One that is not known may be the rest of a password, so it is not named.
    if any(key not in ("", *allowed) and (key, value) != ("format", "text") for key, value in query.items()):
        raise Refusal(f"url: after the ?, an address for {service.title} may have only {', '.join(sorted(allowed))}.")


def _malformed(service: NotificationService) -> Refusal:
    return Refusal(f"url: a part is missing or wrong. An address for {service.title} looks like {service.form}.")
