"""What a posted frame is answered with, also when more come than can be judged."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from facelearn.service.api.v1 import frames
from tests.support.doorbell import Doorbell
from tests.support.pictures import other_photo, portrait
from tests.support.running import name_in, problem
from tests.support.waiting import until


@pytest.mark.slow
def test_a_face_that_the_gate_refuses_is_not_answered_with_its_visit_s_name(api):
    api.enroll("Grace", other_photo("hopper"))
    bell = Doorbell(api)
    (named,) = bell.ring(portrait("hopper"))
    api.enroll("Grace", portrait("collins"), replace=True)
    (refused,) = bell.ring(portrait("hopper"))
    assert refused["recognition"]["id"] == named["recognition"]["id"]
    assert [(name_in(face), name_in(face["recognition"])) for face in (named, refused)] == [
        ("Grace", "Grace"),
        (None, "Grace"),
    ]
    assert refused["score"] < 0.5 <= named["score"]


@pytest.fixture
def stall(monkeypatch):
    """Holds up every frame that is being judged, until it is set."""
    may_go, read_photo = threading.Event(), frames.read_photo
    may_go.held = []

    def once_it_may(*arguments):
        may_go.held.append(time.time())
        may_go.wait(60)
        return read_photo(*arguments)

    monkeypatch.setattr(frames, "read_photo", once_it_may)
    monkeypatch.setattr(frames, "PATIENCE", 0.3)
    yield may_go
    may_go.set()


def test_frames_that_would_wait_too_long_are_refused_and_the_others_keep_their_time(api, stall):
    bell, photo, count = Doorbell(api), portrait("hopper"), 40
    with ThreadPoolExecutor(count) as pool:
        posts = [pool.submit(api.post, f"/v1/cameras/{bell.id}/frames", content=photo) for _ in range(count)]
        until(lambda: sum(post.done() for post in posts) + len(stall.held) == count)
        stall.set()
    refused = [post.result() for post in posts if not post.result().is_success]
    assert 0 < len(refused) == count - len(stall.held) < count
    assert all("dropped" in problem(reply, 503) and reply.headers["Retry-After"] == "1" for reply in refused)
    assert api.get(f"/v1/cameras/{bell.id}").json()["dropped"] == len(refused)
    last_seen = max(visit["last_seen"] for visit in api.items("/v1/recognitions"))
    assert datetime.fromisoformat(last_seen).timestamp() <= max(stall.held)
    assert len(bell.ring(photo)) == 1
