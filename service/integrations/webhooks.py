"""Posts an event to a program, signed as the Standard Webhooks specification says."""

import hmac
import json
import time
from base64 import b64decode, b64encode
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime

from facelearn.service.documents import time_text
from facelearn.service.history.documents import document_of
from facelearn.service.ids import new_id
from facelearn.service.integrations.failures import in_words
from facelearn.service.store.events import EventRow
from facelearn.service.store.webhooks import Delivery, Failure, WebhookRow
from facelearn.service.store.wishes import OF_VISITS

TIMEOUT = 5.0
OVERLOADED, THROTTLE_SECONDS = (429, 502, 504), 1.0


def post_event(delivery: Delivery, event: EventRow, jpeg: bytes | None) -> Failure | None:
    data = document_of(event).model_dump(mode="json")
    if delivery.wishes.get("include_image") and event.type in OF_VISITS:
        data["image"] = jpeg and b64encode(jpeg).decode()
    type = f"recognition.{event.type}" if event.type in OF_VISITS else event.type.replace("_", ".")
    document = {"type": type, "timestamp": time_text(event.created_at), "data": data}
    return _post(delivery, f"{delivery.webhook_id}_{event.serial}", document)


def post_test(webhook: WebhookRow) -> Failure | None:
    document = {"type": "webhook.test", "timestamp": time_text(time.time()), "data": {"webhook_id": webhook.id}}
    return _post(webhook, f"{webhook.id}_test_{new_id()}", document)


def _post(to: Delivery | WebhookRow, id: str, document: Mapping[str, object]) -> Failure | None:
    import httpx

    body, now = json.dumps(document), str(int(time.time()))
    secret = b64decode(to.secret.removeprefix("whsec_"))
    signature = b64encode(hmac.digest(secret, f"{id}.{now}.{body}".encode(), "sha256")).decode()
    headers = {"webhook-id": id, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"}
    try:
        with httpx.stream(
            "POST", to.url, content=body, headers=headers | {"content-type": "application/json"}, timeout=TIMEOUT
        ) as reply:
            return None if reply.is_success else _refusal(reply.status_code, reply.headers.get("retry-after", ""))
    except (httpx.HTTPError, UnicodeError) as error:
        return Failure(in_words(error))


def _refusal(status: int, retry_after: str) -> Failure:
    if status == 410:
        return Failure("It answered 410 Gone, and gets no more events until it is given an address.", is_final=True)
    return Failure(f"It answered {status}.", max(_seconds(retry_after), THROTTLE_SECONDS * (status in OVERLOADED)))


def _seconds(retry_after: str) -> float:
    """Returns the seconds that a `Retry-After` header asks us to wait.

    The header holds whole seconds or a date (RFC 9110, 10.2.3). Anything else counts as 0.
    """
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        date = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return 0
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()
