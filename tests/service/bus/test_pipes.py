"""The bus between a service and its capture processes, over real pipes."""

import io
import os
import pickle
import random
import threading

import numpy as np
import pytest

from facelearn.pipeline.faces import Box
from facelearn.pipeline.rejections import Reason, Rejected
from facelearn.pipeline.shots.shots import Crop
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.service.bus.channels import Channel
from facelearn.service.bus.messages import CameraReport
from facelearn.service.bus.pipes import ChildBus, Hub, Spoke, letters
from facelearn.service.errors import Unavailable
from tests.support.waiting import until

REQUESTS = Channel("camera:door", capacity=1000)


def pipe():
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb", buffering=0)


class Child:
    def __init__(self, hub, *, listens=True):
        (self.incoming, to_child), (from_child, self.outgoing) = pipe(), pipe()
        self.spoke, self.bus = Spoke(hub, from_child, to_child), ChildBus(self.incoming, self.outgoing)
        self.listener = threading.Thread(target=self.bus.listen if listens else None)
        self.listener.start()

    def is_heard(self):
        """Waits until the parent has read all that this child has sent so far."""
        before = self.spoke.pulses
        self.bus.pulse()
        return until(lambda: self.spoke.pulses > before)

    def close(self):
        self.outgoing.close()
        self.listener.join()
        self.incoming.close()


@pytest.fixture
def hub():
    return Hub()


@pytest.fixture
def child(hub):
    made = []
    yield lambda **options: made.append(Child(hub, **options)) or made[-1]
    for each in made:
        each.close()


def test_a_report_and_a_refusal_reach_the_parent_as_they_were_sent(hub, child):
    box, channel, bus = Box(1, 2, 3, 4), Channel("any", 9), child().bus
    vectors, crop = np.random.default_rng(0).random((3, 8), np.float32), Crop(bytes(range(256)) * 900, box)
    report = CameraReport("Zoë", 7, "space", [TrackReport("t", 1.25, 2.5, True, box, vectors, [0.5] * 3, [crop])])
    bus.put(channel, report)
    bus.put(channel, Rejected(Reason.SEVERAL_FACES, "Two.", [box]))
    assert repr(hub.take(channel, 30)) == repr(report)
    assert vars(hub.take(channel, 30)) == {"reason": Reason.SEVERAL_FACES, "detail": "Two.", "boxes": [box]}


def test_a_child_gets_what_waited_before_it_asked_and_what_comes_later(hub, child):
    bus = child().bus
    hub.put(REQUESTS, "early")
    assert bus.take(REQUESTS, 30) == "early"
    assert hub.put(REQUESTS, "late") == 0
    assert (bus.take(REQUESTS, 30), bus.take(REQUESTS, 0), hub.waiting(REQUESTS)) == ("late", None, 0)


def test_asking_again_costs_the_parent_nothing():
    sent = io.BytesIO()
    bus = ChildBus(io.BytesIO(), sent)
    assert [bus.take(REQUESTS, 0) for _ in range(5)] == [None] * 5
    assert len(list(letters(io.BytesIO(sent.getvalue())))) == 1


def test_a_child_learns_how_many_messages_it_has_displaced(hub, child):
    sender, full = child(), Channel("faces", capacity=2)
    displaced = sum(sender.bus.put(full, number) for number in range(5))
    assert sender.is_heard()
    hub.put(REQUESTS, "behind the counts")
    assert sender.bus.take(REQUESTS, 30)
    assert [hub.take(full, 0) for _ in range(3)] == [3, 4, None]
    assert displaced + sender.bus.put(full, 5) == 3
    assert sender.bus.put(full, 6) == 0


@pytest.mark.parametrize("seed", range(3))
def test_each_message_is_taken_once_while_a_camera_goes_from_child_to_child(hub, child, seed):
    chance, buses, taken = random.Random(seed), [child().bus for _ in range(3)], []
    for number in range(1, 301):
        hub.put(REQUESTS, number)
        if chance.random() < 0.4:
            taken.append(chance.choice(buses).take(REQUESTS, chance.choice([0, 0.001])))

    def the_last_holder_has_the_rest():
        taken.extend(iter(lambda: buses[0].take(REQUESTS, 0.01), None))
        return len(set(taken) - {None}) == 300

    until(the_last_holder_has_the_rest, 10)
    assert sorted(filter(None, taken)) == list(range(1, 301))


def test_messages_wait_for_the_successor_of_a_dead_child_and_others_keep_their_claims(hub, child):
    dead, living, own = child(), child(), Channel("camera:yard")
    assert (dead.bus.take(REQUESTS, 0), living.bus.take(own, 0)) == (None, None)
    assert living.is_heard()
    dead.close()
    hub.put(REQUESTS, "preview")
    hub.put(own, "recording")
    assert (child().bus.take(REQUESTS, 30), living.bus.take(own, 30)) == ("preview", "recording")


def test_a_child_that_reads_nothing_holds_up_nobody(hub, child):
    frozen = child(listens=False)
    frozen.bus.take(REQUESTS, 0)
    assert frozen.is_heard()
    for _ in range(100):
        hub.put(REQUESTS, bytes(100_000))
    other = child()
    other.bus.put(Channel("faces"), "report")
    assert hub.take(Channel("faces"), 30) == "report"


def test_after_the_parent_has_hung_up_the_last_reports_still_arrive(hub, child):
    stopping = child()
    stopping.spoke.hang_up()
    stopping.listener.join(30)
    assert not stopping.listener.is_alive()
    stopping.bus.put(Channel("faces"), "last")
    assert hub.take(Channel("faces"), 30) == "last"


def test_without_its_parent_a_child_can_put_nothing_and_takes_nothing():
    reading, writing = pipe()
    reading.close()
    with writing:
        bus = ChildBus(io.BytesIO(), writing)
        assert bus.take(REQUESTS, 0) is None
        with pytest.raises(Unavailable, match="has ended"):
            bus.put(REQUESTS, "report")


def test_a_letter_that_was_cut_off_ends_the_reading():
    whole = pickle.dumps(("report", bytes(200)))
    for cut in range(len(whole)):
        assert list(letters(io.BytesIO(whole + whole[:cut]))) == [("report", bytes(200))]
