"""Sends one message to a notification address."""

from typing import Any

from facelearn.service.errors import Refusal
from facelearn.service.integrations.notifications.addresses import plugin_for
from facelearn.service.integrations.notifications.causes import Overheard, overheard
from facelearn.service.integrations.notifications.sentences import Wording
from facelearn.service.integrations.notifications.services import NotificationService
from facelearn.service.store.webhooks import Failure

PICTURE_REFUSED = (400, 413)
"""The statuses that may mean that only the picture was refused.

ntfy answers with them if it is not set up for attachments, or if the attachments have used up their quota.
"""
THROTTLE_SECONDS = 10.0
"""The pause after a 429. Apprise does not pass `Retry-After` on."""
HINTS = {
    401: "It refuses the token or the login in the address.",
    403: "The token or the login in the address may not send there.",
    404: "The address names something that it does not know.",
}

_signed_in: dict[str, Any] = {}
"""The plug-ins that hold a session, by address. A Matrix server allows only a few logins in an hour."""


def notify(service: NotificationService, url: str, wording: Wording, jpeg: bytes | None) -> Failure | None:
    """Sends a message to a notification address. Returns None, or what went wrong.

    The failure's words never quote the address. If the picture is refused, the text is sent again without it.
    """
    try:
        plugin = _signed_in.pop(url, None) or plugin_for(service, url)
    except Refusal as refusal:
        return Failure(refusal.detail)
    headline = wording.headline if service.has_headline else ""
    fault, flaw = _send(plugin, headline, wording.sentence, jpeg), None
    if fault and jpeg and fault.status in PICTURE_REFUSED:
        flaw = Failure(f"It refused the picture with {fault.status}, and got the text alone.", has_arrived=True)
        fault = _send(plugin, headline, wording.sentence, None)
    if fault:
        return _failure(service, fault)
    if service.keeps_a_session:
        _signed_in[url] = plugin
    return flaw


def _send(plugin: Any, headline: str, sentence: str, jpeg: bytes | None) -> Overheard | None:
    """Sends a message through a plug-in. Returns None if it has arrived, and otherwise what Apprise logged of it."""
    from apprise import Apprise, NotifyFormat
    from apprise.attachment.memory import AttachMemory

    picture = AttachMemory(content=jpeg, name="picture.jpg", mimetype="image/jpeg") if jpeg else None
    sender = Apprise(plugin, asset=plugin.asset)
    with overheard() as heard:
        has_arrived = sender.notify(sentence, headline, attach=picture, body_format=NotifyFormat.TEXT)
    return None if has_arrived else heard


def _failure(service: NotificationService, fault: Overheard) -> Failure:
    if fault.status in (None, 200):  # Slack refuses with 200.
        return Failure(fault.cause or f"It did not take the message. Check the address: {service.form}.")
    words = f"It answered {fault.status}. {HINTS.get(fault.status or 0, '')}".rstrip()
    return Failure(words, pause=THROTTLE_SECONDS if fault.status == 429 else 0)
