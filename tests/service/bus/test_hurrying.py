"""A service that stops does not sit out its workers' waits for a message."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from facelearn.service.bus.channels import Channel, LocalBus

CHANNEL = Channel[str]("news")
FOR_EVER = 400
"""Longer than any test may take."""


def test_a_hurried_bus_ends_every_wait_and_still_hands_over_what_has_come():
    bus = LocalBus()
    with ThreadPoolExecutor() as pool:
        taken = pool.submit(bus.take, CHANNEL, FOR_EVER)
        with pytest.raises(TimeoutError):
            taken.result(0.05)
        bus.hurry()
        assert taken.result() is None
    assert bus.take(CHANNEL, FOR_EVER) is None
    bus.put(CHANNEL, "late")
    assert bus.take(CHANNEL, FOR_EVER) == "late"


@pytest.mark.one_process
def test_a_service_that_stops_hurries_its_bus(start):
    bus = start().context.bus
    start.stop()
    assert bus.take(CHANNEL, FOR_EVER) is None
