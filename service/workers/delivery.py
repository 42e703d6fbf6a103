"""Sends the outbox to the webhooks, signed as the Standard Webhooks specification says."""

import hmac
import json
import time
from base64 import b64decode, b64encode
from concurrent.futures import Future, ThreadPoolExecutor

from facelearn.service.context import Context
from facelearn.service.documents import Event, time_text
from facelearn.service.store import events, webhooks
from facelearn.service.store.pages import Record
from facelearn.service.workers.worker import Worker

POLL_SECONDS = 0.25
TIMEOUT = 5.0


class Courier(Worker):
    """Each webhook has a sender of its own, so a slow one holds up no other."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "webhooks")
        self._pool = ThreadPoolExecutor(64, "webhook")
        self._senders: dict[str, Future[None]] = {}

    def step(self) -> None:
        for id in [id for id, sender in self._senders.items() if sender.done()]:
            self._senders.pop(id).result()
        with self.context.database.read() as connection:
            for id in set(webhooks.with_work(connection)) - self._senders.keys():
                self._senders[id] = self._pool.submit(self._send_all, id)
        self.stopping.wait(POLL_SECONDS)

    def finish(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _send_all(self, id: str) -> None:
        while not self.stopping.is_set():
            with self.context.database.write(id) as connection:
                delivery = webhooks.claim(connection, id)
                event = delivery and events.get(connection, delivery.serial)
            if not (delivery and event):
                return
            error = _send(delivery, event)
            with self.context.database.write(id) as connection:
                webhooks.conclude(connection, delivery, error)


def _send(delivery: Record, event: Record) -> str | None:
    """Returns what went wrong, in words that never quote the URL: its path is often the secret."""
    import httpx

    data = Event.of(event).model_dump(mode="json")
    body = json.dumps({"type": f"recognition.{event.type}", "timestamp": time_text(event.created_at), "data": data})
    id, now = f"{delivery.webhook_id}_{event.serial}", str(int(time.time()))
    secret = b64decode(delivery.secret.removeprefix("whsec_"))
    signature = b64encode(hmac.digest(secret, f"{id}.{now}.{body}".encode(), "sha256")).decode()
    headers = {"webhook-id": id, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"}
    try:
        with httpx.stream(
            "POST", delivery.url, content=body, headers=headers | {"content-type": "application/json"}, timeout=TIMEOUT
        ) as reply:
            return None if reply.is_success else f"It answered {reply.status_code}."
    except httpx.TimeoutException:
        return f"It did not answer within {TIMEOUT:g} seconds."
    except httpx.ConnectError as error:
        return f"It could not be reached: {error}"
    except (httpx.HTTPError, UnicodeError) as error:
        return f"It could not be reached: {type(error).__name__}."
