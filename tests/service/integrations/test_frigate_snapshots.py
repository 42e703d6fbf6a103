"""Which picture goes with a message's box, in each version of Frigate."""

import json
from contextlib import ExitStack, closing

import cv2
import numpy as np
import pytest

from facelearn.pipeline.faces import Box
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.rejections import Rejected
from facelearn.service.integrations.frigate import snapshots
from facelearn.service.integrations.frigate.client import Frigate
from facelearn.service.integrations.frigate.messages import person_in
from facelearn.service.integrations.frigate.snapshots import EventSnapshots
from tests.support.frigate import BLUE, NOT_FOUND, VERSIONS, FrigateStandIn

pytestmark = pytest.mark.slow
ID = "1700000000.123456-abc123"
HERE, THERE = [40, 30, 120, 200], [180, 30, 260, 200]
SERVERS = [(version, True) for version in VERSIONS] + [("0.18", False)]
UNTIMED = [("0.16", True), ("0.17", True), ("0.18", False)]
each_server = pytest.mark.parametrize(("version", "passes_headers"), SERVERS)
each_untimed_server = pytest.mark.parametrize(("version", "passes_headers"), UNTIMED)


def scene(seed):
    spots = np.random.default_rng(seed).integers(40, 220, (6, 8, 1), np.uint8)
    return cv2.resize(spots.repeat(3, axis=2), (320, 240), interpolation=cv2.INTER_CUBIC)


FIRST, SECOND = scene(1), scene(2)


def is_plainly(frame, picture):
    """Whether a picture is that frame, at its size and with nothing drawn on it."""
    return picture is not None and picture.shape == frame.shape and cv2.absdiff(picture, frame).max() < 30


class Server(FrigateStandIn):
    """It may stand behind a proxy that drops headers, and a test may step in before it answers."""

    passes_headers = True

    def before(self, path):
        """Returns a reply to send in place of Frigate's, if any."""

    def answer(self, path, headers, body):
        status, content, sent = self.before(path) or super().answer(path, headers, body)
        return status, content, sent if self.passes_headers or path == "/api/login" else {}


@pytest.fixture
def serve():
    """Starts a stand-in, and returns it with a function from a message to its frame."""
    with ExitStack() as running:

        def serve(version, passes_headers=True, **settings):
            server = running.enter_context(Server(version, **settings))
            server.passes_headers = passes_headers
            frigate = running.enter_context(closing(Frigate(server.url_with(), verify_tls=False)))
            event = EventSnapshots(frigate, UploadLimits())
            return server, lambda message, is_latest=True: event.frame_of(person_in(message), is_latest=is_latest)

        yield serve


@pytest.fixture
def wait(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(snapshots, "monotonic", lambda: now[-1])
    return lambda seconds: now.append(now[-1] + seconds)


@each_server
def test_the_frame_comes_plain_whatever_the_cameras_settings_and_also_after_the_end(serve, version, passes_headers):
    server, frame_of = serve(version, passes_headers, height=120, crop=1, timestamp=1)
    assert is_plainly(FIRST, frame_of(server.see(ID, FIRST, HERE)))
    server.see(ID, SECOND, THERE)
    assert is_plainly(SECOND, frame_of(server.end(ID, is_stored=False)))
    assert is_plainly(SECOND, frame_of(server.end(ID)))


@each_server
def test_a_newer_frame_is_not_taken_for_that_of_the_message(serve, wait, version, passes_headers):
    server, frame_of = serve(version, passes_headers)
    outdated, latest = server.see(ID, FIRST, HERE), server.see(ID, SECOND, THERE)
    assert frame_of(outdated) is None
    wait(60)
    assert frame_of(outdated) is None
    assert is_plainly(SECOND, frame_of(latest))


@each_server
def test_an_event_that_has_ended_unannounced_waits_for_its_last_message(serve, wait, version, passes_headers):
    server, frame_of = serve(version, passes_headers)
    outdated = server.see(ID, FIRST, HERE)
    server.see(ID, SECOND, THERE)
    last = server.end(ID)
    assert frame_of(outdated) is None
    wait(60)
    assert frame_of(outdated) is None
    assert is_plainly(SECOND, frame_of(last))


@each_untimed_server
def test_a_frame_that_changes_between_two_requests_is_not_taken(serve, version, passes_headers):
    server, frame_of = serve(version, passes_headers)
    outdated = server.see(ID, FIRST, HERE)
    server.see(ID, FIRST, THERE)

    def step_back(path):
        if "bbox=1" in path:
            server.see(ID, SECOND, HERE)

    server.before = step_back
    assert frame_of(outdated) is None
    assert is_plainly(SECOND, frame_of(server.message(ID)))


# The label above a box hides a small step of its top.
@pytest.mark.parametrize(("side", "by"), [(0, -6), (0, 6), (1, -6), (1, 30), (2, -6), (2, 6), (3, -6), (3, 6)])
def test_each_side_of_the_drawn_box_must_be_where_the_message_says(serve, side, by):
    server, frame_of = serve("0.17")
    moved = [edge + by if index == side else edge for index, edge in enumerate(HERE)]
    outdated, latest = server.see(ID, FIRST, HERE), server.see(ID, SECOND, moved)
    assert frame_of(outdated) is None
    assert is_plainly(SECOND, frame_of(latest))


def test_a_box_is_found_at_the_frames_edges_and_partly_on_its_own_colour(serve):
    server, frame_of = serve("0.16")
    assert is_plainly(FIRST, frame_of(server.see(ID, FIRST, [0, 0, 319, 239])))
    sky = FIRST.copy()
    sky[:96, :64] = BLUE
    assert frame_of(server.see(ID, sky, HERE)) is not None
    outside = server.see(ID, FIRST, [400, 0, 500, 100])
    server.see(ID, SECOND, HERE)
    assert frame_of(outside) is None


@pytest.mark.parametrize("version", ["0.16", "0.17"])
@pytest.mark.parametrize("passes_headers", [True, False])
def test_the_stored_picture_is_no_substitute_for_a_clean_copy(serve, version, passes_headers):
    server, frame_of = serve(version, passes_headers, clean_copy=False)
    assert is_plainly(FIRST, frame_of(server.see(ID, FIRST, HERE)))
    with pytest.raises(Rejected, match="clean_copy"):
        frame_of(server.end(ID))


def test_a_clean_copy_that_is_stored_between_two_requests_is_found(serve):
    server, frame_of = serve("0.17")
    server.see(ID, FIRST, HERE)

    def store(path):
        server.events[ID].is_stored |= "snapshot.jpg" in path

    server.before = store
    assert is_plainly(FIRST, frame_of(server.end(ID, is_stored=False)))


@pytest.mark.parametrize("missing", range(3))
def test_a_picture_that_is_missing_for_a_moment_is_asked_for_again(serve, missing):
    server, frame_of = serve("0.17")
    message = server.see(ID, FIRST, HERE)
    server.before = lambda _: NOT_FOUND if server.asked_for("snapshot") == missing + 1 else None
    assert frame_of(message) is None
    assert is_plainly(FIRST, frame_of(message))


@pytest.mark.parametrize("frame_time", ["0", "None"])
def test_a_header_that_names_no_frame_counts_as_missing(serve, frame_time):
    server, frame_of = serve("0.17")
    answer = server.answer
    server.answer = lambda *request: (*(reply := answer(*request))[:2], reply[2] | {"X-Frame-Time": frame_time})
    outdated, latest = server.see(ID, FIRST, HERE), server.see(ID, SECOND, THERE)
    assert frame_of(outdated) is None
    assert is_plainly(SECOND, frame_of(latest))


@pytest.mark.parametrize("marked", ["the same", "unreadable"])
def test_where_no_box_is_drawn_a_picture_must_last_until_it_has_been_announced(serve, wait, marked):
    server, frame_of = serve("0.17")
    if marked == "unreadable":
        server.before = lambda path: (200, b"drawn on", {}) if "bbox=1" in path else None
    else:
        answer = server.answer
        server.answer = lambda path, *rest: answer(path.replace("bbox=1", "bbox=0"), *rest)
    outdated = server.see(ID, FIRST, HERE)
    assert frame_of(outdated) is None
    wait(6)
    latest = server.see(ID, SECOND, THERE)
    for _ in range(3):
        assert frame_of(outdated) is None
        wait(3)
    assert frame_of(outdated, is_latest=False) is None
    assert is_plainly(SECOND, frame_of(latest))


def test_where_no_box_is_drawn_the_last_message_needs_no_waiting(serve):
    server, frame_of = serve("0.18", passes_headers=False)
    server.before = lambda path: (200, b"drawn on", {}) if "bbox=1" in path or "clean" in path else None
    assert frame_of(server.see(ID, FIRST, HERE)) is None
    assert is_plainly(FIRST, frame_of(server.end(ID)))


def test_a_snapshot_that_is_no_picture_is_rejected(serve):
    server, frame_of = serve("0.18")
    server.see(ID, FIRST, HERE)
    named = {"X-Frame-Time": str(server.events[ID].frame_time)}
    server.before = lambda _: (200, b"<html>", named)
    with pytest.raises(Rejected, match="not a JPEG"):
        frame_of(server.end(ID))


def test_only_a_live_person_with_a_box_in_a_snapshot_is_followed():
    def person(**changes):
        after = {"id": ID, "camera": "porch", "label": "person", "box": THERE}
        after["snapshot"] = {"frame_time": 1.5, "box": HERE}
        return person_in(json.dumps({"after": after | changes}).encode())

    assert person().snapshot.place == Box(40, 30, 80, 170)
    assert person(camera="instant_replay_room")
    assert not person(camera="_replay_porch")
    assert not person(label="dog")
    assert not person(false_positive=True)
    assert not person(snapshot=None)
    assert not person(id="../config")
