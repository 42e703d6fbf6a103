"""How often Frigate is asked for a login, on a clock that the tests move."""

from contextlib import ExitStack, closing

import httpx
import numpy as np
import pytest

from facelearn.service.errors import Unavailable
from facelearn.service.integrations.frigate import client
from facelearn.service.integrations.frigate.client import Frigate
from tests.support.frigate import TOKEN_SECONDS, FrigateStandIn


class Server(FrigateStandIn):
    def __init__(self):
        super().__init__(clock=lambda: self.now)
        self.now = 0.0
        self.overrides = {}
        """Replies by the end of their path, as a proxy might send them."""
        self.see("1.0-a", np.zeros((16, 16, 3), np.uint8), [0, 0, 9, 9])

    def answer(self, path, headers, body):
        return self.overrides.get(path.rpartition("/")[2]) or super().answer(path, headers, body)

    def attempts(self):
        return len(self.documents("/api/login"))


@pytest.fixture
def server(monkeypatch):
    with Server() as server:
        monkeypatch.setattr(client, "monotonic", lambda: server.now)
        yield server


@pytest.fixture
def connect():
    with ExitStack() as clients:
        yield lambda url: clients.enter_context(closing(Frigate(url, verify_tls=False)))


@pytest.fixture
def frigate(server, connect):
    return connect(server.url_with())


def label(frigate):
    return frigate.label("1.0-a", "Grace Hopper", 0.9)


def failure(frigate):
    with pytest.raises(Unavailable) as raised:
        label(frigate)
    return raised.value.detail


def test_a_refused_login_is_tried_ever_more_rarely_and_works_once_it_is_right(server, frigate):
    server.password = "another"
    for minute in range(61):
        server.now = 60 * minute
        assert failure(frigate) == "Frigate refuses the login in --frigate-url."
    assert server.logins == [(60 * minute, 401) for minute in (0, 1, 3, 7, 15, 30, 45, 60)]
    server.password = "p@ss"
    server.now += 900
    assert label(frigate)
    assert server.labels == {"1.0-a": "Grace Hopper"}


def test_an_expired_token_is_renewed_at_once_and_earlier_refusals_are_forgotten(server, frigate):
    for _ in range(2):
        server.password = "another"
        failure(frigate)
        server.password = "p@ss"
        server.now += 60
        assert label(frigate)
        assert label(frigate)
        server.now += TOKEN_SECONDS
        assert label(frigate)
        server.now += TOKEN_SECONDS
    assert [status for _, status in server.logins] == [401, 200, 200] * 2


def test_a_viewer_gets_pictures_without_logging_in_for_each_label_and_may_be_made_an_admin(server, frigate):
    server.role = "viewer"
    for second in range(0, 180, 20):
        server.now = second
        assert "one of its admins" in failure(frigate)
        assert frigate.picture("1.0-a", "snapshot.jpg")
    assert server.logins == [(0, 200), (60, 200)]
    server.role = "admin"
    server.now = 180
    assert label(frigate)


@pytest.mark.parametrize(
    ("reply", "cause", "pause"),
    [
        ((429, b"", {}), "too many attempts", 60),
        ((429, b"", {"Retry-After": "3600"}), "too many attempts", 3600),
        ((429, b"", {"Retry-After": "9" * 400}), "too many attempts", 86400),
        ((429, b"", {"Retry-After": "soon"}), "too many attempts", 60),
        ((502, b"", {}), "answered the login with 502", 60),
        ((200, b"no cookie", {}), "one of its admins", 60),
    ],
)
def test_a_login_that_fails_otherwise_is_paused_too(server, frigate, reply, cause, pause):
    server.overrides["login"] = reply
    assert cause in failure(frigate)
    server.overrides.clear()
    server.now = pause - 1
    assert cause in failure(frigate)
    assert server.attempts() == 1
    server.now = pause
    assert label(frigate)


@pytest.mark.parametrize(("message", "cause"), [("", "ReadTimeout"), ("timed out", "timed out")])
def test_a_login_that_times_out_is_paused_too(server, frigate, monkeypatch, message, cause):
    request = httpx.Client.request

    def lose_the_login(http, method, path, **options):
        reply = request(http, method, path, **options)
        if path == "api/login":
            raise httpx.ReadTimeout(message)
        return reply

    monkeypatch.setattr(httpx.Client, "request", lose_the_login)
    assert [failure(frigate), failure(frigate)] == [f"Frigate cannot be reached: {cause}."] * 2
    assert server.attempts() == 1


@pytest.mark.parametrize(("headers", "pause"), [({}, 60), ({"Retry-After": "300"}, 300)])
def test_a_429_on_another_route_pauses_all_requests(server, frigate, headers, pause):
    for _ in range(2):
        server.overrides["sub_label"] = 429, b"", headers
        assert "429" in failure(frigate)
        server.overrides.clear()
        asked = len(server.requests)
        server.now += pause - 1
        assert "429" in failure(frigate)
        assert len(server.requests) == asked
        server.now += 1
        assert label(frigate)


def test_other_answers_make_no_pause(server, frigate, connect):
    assert "one of its admins" in failure(connect(server.url))
    assert server.attempts() == 0
    assert not frigate.label("2.0-unknown", "Grace Hopper", 0.9)
    server.overrides["sub_label"] = 500, b"", {}
    assert failure(frigate) == "Frigate answered 500."
    server.overrides.clear()
    assert frigate.label("1.0-a", "x" * 101, 0.9)
    assert server.labels == {"1.0-a": "x" * 100}
