"""One connection to the broker, driven by the thread that uses it.

It is never reopened: the client would first send whatever it had queued, which may by then be stale or name somebody
who has been deleted.
"""

import ssl
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from facelearn.service.errors import Unavailable
from facelearn.service.ids import new_id
from facelearn.service.integrations.mqtt.broker import Broker

KEEPALIVE = 30
CONNECT_SECONDS = 3
ANSWER_SECONDS = 15
WINDOW = 20
"""Messages that may be on their way at once."""


class Message(NamedTuple):
    topic: str
    payload: bytes
    retain: bool = True


class _TlsSocket(ssl.SSLSocket):
    """A TLS socket that closes itself when its handshake fails. The MQTT client would leave it open."""

    def do_handshake(self, block: bool = False) -> None:
        try:
            super().do_handshake(block)
        except OSError:
            self.close()
            raise


class Link:
    def __init__(self, broker: Broker, client_id: str, will: Message | None) -> None:
        self._broker = broker
        self._client = client = Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        inbox: list[MQTTMessage] = []
        answers: list[ReasonCode] = []
        self._inbox, self._answers = inbox, answers
        client.on_message = lambda _client, _data, message: inbox.append(message)
        client.on_connect = lambda _client, _data, _flags, answer, _properties: answers.append(answer)
        client.connect_timeout = CONNECT_SECONDS
        client.username_pw_set(broker.username, broker.password)
        if will:
            client.will_set(will.topic, will.payload, 1, will.retain)
        if broker.has_tls:
            tls = ssl.create_default_context()
            tls.sslsocket_class = _TlsSocket
            client.tls_set_context(tls)
        try:
            client.connect(broker.host, broker.port, KEEPALIVE)
        except OSError as error:
            raise Unavailable(f"Cannot reach {broker}: {error.strerror or error}.") from None
        self._until(client.is_connected)

    def publish(self, messages: Iterable[Message]) -> None:
        """Publishes the messages, and returns once the broker has them all."""
        waiting = list(messages)
        for start in range(0, len(waiting), WINDOW):
            sent = [self._client.publish(m.topic, m.payload, 1, m.retain) for m in waiting[start : start + WINDOW]]
            if any(each.rc for each in sent):
                raise self._lost()
            for each in sent:
                self._until(each.is_published)

    def retained(self, filters: Sequence[str], echo_topic: str) -> dict[str, bytes]:
        """Returns the payloads that the broker retains under these filters, by topic.

        MQTT does not mark the end of the retained messages. So this sends a message of its own to `echo_topic`, and
        reads until that comes back.
        """
        topics, echo = [*filters, echo_topic], new_id().encode()
        self.subscribe(topics)
        self.publish([Message(echo_topic, echo, retain=False)])
        self._until(
            lambda: any(m.payload == echo for m in self._inbox[-WINDOW:]), f"passes nothing back on {echo_topic}"
        )
        self._client.unsubscribe(topics)
        return {message.topic: message.payload for message in self.receive(0) if message.retain}

    def subscribe(self, filters: Sequence[str]) -> None:
        self._client.subscribe([(each, 0) for each in filters])

    def receive(self, seconds: float) -> list[Message]:
        self._turn(seconds)
        messages = [Message(message.topic, bytes(message.payload), bool(message.retain)) for message in self._inbox]
        self._inbox.clear()
        return messages

    def close(self, *, with_will: bool) -> None:
        if not with_will:
            self._client.disconnect()
            with suppress(Unavailable):
                self._turn(0)
        if socket := self._client.socket():
            socket.close()

    def _until(self, is_done: Callable[[], bool], fault: str = "does not answer") -> None:
        deadline = time.monotonic() + ANSWER_SECONDS
        while not is_done():
            if time.monotonic() > deadline:
                raise Unavailable(f"Gave up on {self._broker}, which {fault}.")
            self._turn(0.1)

    def _turn(self, seconds: float) -> None:
        if self._client.loop(seconds) != MQTTErrorCode.MQTT_ERR_SUCCESS:
            raise self._lost()

    def _lost(self) -> Unavailable:
        if self._answers and self._answers[0].is_failure:
            return Unavailable(f"Refused by {self._broker}: {self._answers[0]}.")
        return Unavailable(f"Lost the connection to {self._broker}.")
