"""The stream of events, and webhooks."""

import json
import threading
import time
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import pytest
from standardwebhooks import Webhook

from facelearn.service.store import webhooks
from facelearn.service.workers.webhook_sender import WebhookSender
from tests.support.pictures import empty_room, frames, portrait
from tests.support.replay import Camera
from tests.support.reports import stored_visit
from tests.support.running import name_in, problem
from tests.support.streams import HttpCamera, silent_server
from tests.support.waiting import until


@contextmanager
def listening(api, after=None):
    with api.stream("GET", "/v1/events", headers={} if after is None else {"Last-Event-ID": after}) as reply:
        assert reply.headers["content-type"].startswith("text/event-stream")
        yield (json.loads(line.removeprefix("data: ")) for line in reply.iter_lines() if line.startswith("data: "))


def told(events, count):
    return [(event["type"], name_in(event), event["ended"]) for event in islice(events, count)]


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.calls.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
            self.send_response(server.status)
            if server.retry_after:
                self.send_header("Retry-After", server.retry_after)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.status, server.url = [], 204, f"http://127.0.0.1:{server.server_port}/marker"
        server.retry_after = None
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.slow
def test_a_visit_is_announced_while_it_lasts_when_it_changes_and_when_it_ends(either_store, start):
    api = start(visit_gap=2)
    with listening(api) as events, listening(api), HttpCamera(frames("hopper")) as camera:  # The second never reads.
        api.add_camera(camera.url, "<b>door</b>")
        first = next(events)
        assert (first["type"], first["ended"], first["camera_name"]) == ("unknown", False, "<b>door</b>")
        api.enroll("=1+1 李雷", portrait("hopper"))
        assert told(events, 1) == [("recognized", "=1+1 李雷", False)]
        camera.show(empty_room(1))
        assert told(events, 1) == [("ended", "=1+1 李雷", True)]
    assert [visit["id"] for visit in api.items("/v1/recognitions")] == [first["id"]]
    with listening(start(), after=first["event_id"]) as events:
        assert [kind for kind, *_ in told(events, 2)] == ["recognized", "ended"]


@pytest.mark.slow
def test_a_deleted_persons_events_are_not_replayed(api):
    hopper = api.enroll("Grace Hopper", portrait("hopper"))["person"]["id"]
    Camera(api).play(frames("hopper")[:10])
    api.delete(f"/v1/people/{hopper}")
    Camera(api, "gate").play(frames("collins")[:20])
    with listening(api, after="0") as events:
        assert told(events, 1) == [("unknown", None, False)]
    assert "last-event-id" in problem(api.get("/v1/events", headers={"Last-Event-ID": "x"}), 422)


@pytest.mark.slow
def test_a_webhook_is_signed_and_retried_across_a_restart_and_waits_for_no_other(either_store, start, receiver, caplog):
    caplog.set_level("INFO", "facelearn")
    api, receiver.status = start(), 500
    with silent_server() as silent:
        api.post("/v1/webhooks", json={"url": f"http://127.0.0.1:{silent.getsockname()[1]}/"})
        hook = api.post("/v1/webhooks", json={"url": receiver.url}).json()
        api.enroll("Zoë", portrait("hopper"))
        Camera(api).play(frames("hopper")[:10])
        until(lambda: len(receiver.calls) >= 2)
    assert api.get(f"/v1/webhooks/{hook['id']}").json()["error"] == "It answered 500."
    assert not any(secret in api.get("/v1/webhooks").text + caplog.text for secret in (hook["secret"], "marker"))

    api, receiver.status = start(), 204
    until(lambda: api.get(f"/v1/webhooks/{hook['id']}").json()["waiting"] == 0)
    payloads = [Webhook(hook["secret"]).verify(*call) for call in receiver.calls]
    assert {(each["type"], name_in(each["data"])) for each in payloads} == {("recognition.recognized", "Zoë")}
    assert len({headers["webhook-id"] for _, headers in receiver.calls}) == 1


def announce(api):
    stored_visit(api, time.time())


def test_a_webhook_that_answers_410_gets_nothing_more(either_store, start, receiver):
    api, receiver.status = start(no_workers=True), 410
    id = api.post("/v1/webhooks", json={"url": receiver.url}).json()["id"]
    for _ in range(2):
        announce(api)
        announce(api)
        WebhookSender(api.context)._send_all(id)
    (hook,) = api.items("/v1/webhooks")
    assert (len(receiver.calls), hook["disabled"], hook["waiting"], "410" in hook["error"]) == (1, True, 0, True)


def test_retry_after_holds_back_every_event_for_as_long_as_it_says(start, receiver, monkeypatch):
    api, now, waited = start(no_workers=True), 4e9, 0
    clock = type("Clock", (), {"time": lambda: now + waited})
    for module in ("store.webhooks", "integrations.webhooks"):
        monkeypatch.setattr(f"facelearn.service.{module}.time", clock)
    for status, header, pause in [
        (503, "120", 120),
        (429, formatdate(now + 600, usegmt=True), 600),
        (503, "9" * 400, 86_400),
        (429, "soon", 1),
        (502, None, 1),
    ]:
        receiver.calls, receiver.status, receiver.retry_after, calls = [], status, header, []
        id = api.post("/v1/webhooks", json={"url": receiver.url}).json()["id"]
        for waited in (0, pause - 0.5, pause):  # noqa: B007 (the clock reads it)
            announce(api)
            WebhookSender(api.context)._send_all(id)
            calls.append(len(receiver.calls))
        assert calls == [1, 1, 2], (status, header)


def test_what_was_no_face_is_announced_as_gone(either_store, api, receiver):
    api.enroll("Grace Hopper", portrait("hopper"))
    Camera(api).play(frames("hopper")[:10])
    (seen,) = api.items("/v1/recognitions")
    api.post("/v1/webhooks", json={"url": receiver.url})
    api.post(f"/v1/recognitions/{seen['id']}/correction", json={"verdict": "not_a_face"})
    posted = json.loads(until(lambda: receiver.calls, 10)[0][0])["data"]
    gone = {"type": "corrected", "person": None, "verified": None, "score": 0, "ended": True, "replaces": seen["id"]}
    del seen["corrected"]  # An event says that by its type.
    assert posted.items() >= (seen | gone).items()
    with listening(api, after="0") as stream:
        assert next(stream) == posted


def test_each_failure_doubles_the_wait_up_to_an_hour(start, monkeypatch):
    api = start(no_workers=True)
    id = api.post("/v1/webhooks", json={"url": "http://127.0.0.1:1/"}).json()["id"]
    Camera(api).play(frames("hopper")[:20])
    clock, waits = [4e9], []
    monkeypatch.setattr(webhooks, "time", type("Clock", (), {"time": lambda: clock[0]}))
    with api.context.database.write() as connection:
        while len(waits) < 14:
            webhooks.conclude(connection, webhooks.claim(connection, id), webhooks.Failure("Refused."))
            assert webhooks.claim(connection, id) is None
            due = connection.exec_driver_sql("SELECT due_at FROM deliveries").scalar() / 1e6
            waits, clock[0] = [*waits, due - clock[0]], due
    assert waits == [2**n for n in range(12)] + [3600, 3600]


@pytest.mark.parametrize("body", [{"url": "file:///marker"}, {"url": "http://127.0.0.1:1/", "secret": "marker"}])
def test_a_wrong_webhook_is_refused_without_quoting_it(api, body):
    assert "marker" not in problem(api.post("/v1/webhooks", json=body), 422)
