"""Works off the webhooks' outbox."""

from concurrent.futures import Future, ThreadPoolExecutor

from facelearn.service.context import Context
from facelearn.service.integrations.delivering import is_needless, send
from facelearn.service.store import cooldowns, events, webhooks
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.workers.worker import Worker

POLL_SECONDS = 0.25


class WebhookSender(Worker):
    """Sends the events that wait for the webhooks. Each webhook has its own sender, so a slow one holds up no other."""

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
                event = delivery and events.get(connection, EVERY_CAMERA, delivery.serial)
                if not (delivery and event):
                    return
                if is_needless(connection, delivery, event):
                    webhooks.withdraw(connection, delivery)
                    cooldowns.cancel(connection, id, event.type, event.recognition_id)
                    continue
            failure = send(self.context, delivery, event)
            with self.context.database.write(id) as connection:
                webhooks.conclude(connection, delivery, failure)
