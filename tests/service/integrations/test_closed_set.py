"""A guess, as Home Assistant and Frigate get it."""

import json

import pytest

from tests.support.broker import Mosquitto, Subscriber
from tests.support.datasets import collins, hopper
from tests.support.frigate import FrigateStandIn
from tests.support.pictures import other_photo
from tests.support.waiting import until

BOX = [0, 0, 512, 600]


@pytest.mark.slow
def test_frigate_gets_a_guess_only_at_the_end_and_mqtt_marks_it(start):
    with Mosquitto() as broker, Subscriber(broker) as publisher, FrigateStandIn() as frigate:
        api = start(mqtt_url=broker.url, frigate_url=frigate.url_with("p%40ss"))

        def tell(message, until_then):
            until(lambda: publisher.publish("frigate/events", message) or until_then())

        def retained(topic):
            return json.loads(broker.retained().get(f"facelearn/{topic}", "{}"))

        grace = api.enroll("Grace", other_photo("hopper"))["person"]["id"]
        tell(frigate.see("1.0-first", 0 * hopper(), BOX), lambda: frigate.asked_for("1.0-first"))
        camera = api.items("/v1/cameras")[0]["id"]
        api.patch(f"/v1/cameras/{camera}", json={"closed_set": True})
        tell(frigate.see("2.0-guessed", collins(), BOX), api.seen)
        until(lambda: retained(f"camera/{camera}/person").get("verified") is False)
        until(lambda: retained(f"person/{grace}/seen").get("verified") is False)
        tell(frigate.see("3.0-named", hopper(), BOX), lambda: frigate.labels)
        assert list(frigate.labels) == ["3.0-named"]
        tell(frigate.end("2.0-guessed"), lambda: frigate.labels.get("2.0-guessed") == "Grace")
        start.stop()
