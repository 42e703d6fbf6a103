"""Keys, roles, the cookie and the slowing of guesses."""

import json
import re

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from facelearn.service.api.http import throttle
from facelearn.service.api.http.callers import viewers
from facelearn.service.api.http.throttle import Throttle
from tests.support.pictures import portrait
from tests.support.running import KEY, Api, cli, problem
from tests.support.store_files import stored_bytes

OPEN = {"/", "/docs", "/openapi.json", "/healthz", "/readyz"}


@pytest.fixture
def outsider(api):
    with httpx.Client(base_url=api.base_url, trust_env=False) as client:
        yield client


def routes(api):
    """From the application itself, so that a route which the docs leave out is found too."""

    def walk(routes, prefix=""):
        for route in routes:
            if inner := getattr(route, "original_router", None):
                yield from walk(inner.routes, prefix + route.include_context.prefix)
            else:
                yield from ((method, prefix + route.path) for method in getattr(route, "methods", None) or ())

    found = {(method, re.sub(r"{.*?}", "x", path)) for method, path in walk(api.app.routes)}
    documented = api.get("/openapi.json").json()["paths"]
    assert found >= {
        (method.upper(), re.sub(r"{.*?}", "x", path)) for path in documented for method in documented[path]
    }
    return sorted(found)


def make_key(name, role):
    return json.loads(cli("keys", "add", name, "--role", role, "--json").stdout)["key"]


@pytest.mark.slow
def test_only_the_health_checks_the_docs_and_the_pages_files_answer_without_a_key(api, outsider, monkeypatch):
    monkeypatch.setattr(throttle, "SPACING", 0)
    for method, path in [*routes(api), ("GET", "/elsewhere")]:
        for key in (None, b"Bearer wrong", f"Basic {KEY}".encode(), "Bearer é".encode()):
            reply = outsider.request(method, path, headers={"Authorization": key} if key else {})
            if path in OPEN:
                assert reply.status_code == 200
            elif path.startswith("/api/v1/"):
                assert (reply.status_code, reply.json()["code"]) == (400, 20)
            else:
                assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer"), path
    assert outsider.get("/docs/swagger-ui-bundle.js").is_success
    assert outsider.get("/static/%2e%2e/settings.py").status_code == 404
    assert "default-src 'none'; script-src 'self';" in outsider.get("/").headers["content-security-policy"]


@pytest.mark.slow
@pytest.mark.one_process
def test_a_viewer_reads_and_recognizes_and_changes_nothing_until_revoked(api, outsider, tmp_path):
    api.enroll("Grace Hopper", portrait("hopper"))
    viewing, ruling = make_key("Hall tablet", "viewer"), make_key("Zoë", "admin")
    assert "already" in cli("keys", "add", "ZOË").stderr
    listing = cli("keys").stdout
    assert re.findall("viewer|admin", listing) == ["viewer", "admin"]
    assert [text.encode() in stored_bytes(tmp_path / "data") for text in ("Hall tablet", viewing)] == [True, False]

    with Api(api.base_url, viewing) as viewer, Api(api.base_url, ruling) as admin:
        assert viewer.names(portrait("hopper")) == [person["name"] for person in viewer.items("/v1/people")]
        allowed = {
            path
            for method, path in routes(api)
            if method not in ("GET", "HEAD")
            and viewer.request(method, path, headers={"x-api-key": viewing}).status_code != 403
        }
        assert {path.strip("/").rpartition("/")[2] for path in allowed} <= {"recognize", "session", "verify", "detect"}
        assert "admin" in problem(viewer.get("/v1/webhooks"), 403)
        admin.enroll("Eileen Collins", portrait("collins"))

        assert outsider.post("/v1/session", headers=viewer.headers).json() == {"role": "viewer", "name": "Hall tablet"}
        assert outsider.post("/v1/cameras", headers={"X-Requested-With": "x"}).status_code == 403
        assert cli("keys", "revoke", "hall tablet").returncode == 0
        assert (viewer.get("/v1/people").status_code, outsider.get("/v1/people").status_code) == (401, 401)
        assert "no key called" in cli("keys", "revoke", "hall tablet").stderr


def test_the_cookie_is_hidden_from_scripts_and_other_sites_and_ends_with_signing_out(api, outsider):
    cookie = outsider.post("/v1/session", headers=api.headers).headers["set-cookie"]
    assert ("HttpOnly" in cookie, "SameSite=strict" in cookie, KEY in cookie) == (True, True, False)
    assert outsider.get("/v1/people").is_success
    form = {"data": {"name": "Forged"}, "files": {"files": portrait("hopper")}}
    assert "X-Requested-With" in problem(outsider.post("/v1/enrollments", **form), 403)
    preflight = outsider.options("/v1/enrollments", headers={"Origin": "http://127.0.0.1:1"})
    assert "access-control-allow-origin" not in preflight.headers
    assert outsider.post("/v1/enrollments", **form, headers={"X-Requested-With": "page"}).is_success

    outsider.delete("/v1/session", headers={"X-Requested-With": "page"})
    assert "ended" in problem(outsider.get("/v1/people", headers={"Cookie": cookie.partition(";")[0]}), 401)


def test_guesses_wait_their_turn_and_hold_up_neither_a_key_in_use_nor_another_address():
    slowing = Throttle()
    slowing.turn("proxy", "in use", 0)
    slowing.judged("proxy", "in use", is_right=True)
    waits = [slowing.turn("proxy", f"guess {n}", 0) for n in range(18)]
    assert waits == [0] * 5 + list(range(1, 12)) + [None] * 2
    assert [slowing.turn(*asking, 5) for asking in (("proxy", "in use"), ("proxy", "right"), ("else", "x"))] == [
        0,
        7,
        0,
    ]
    assert slowing.turn("proxy", "later", 1000) == 0


def test_a_flood_of_wrong_keys_is_refused(api, outsider, monkeypatch):
    api.get("/v1/people")
    monkeypatch.setattr(throttle, "LONGEST_WAIT", -1e12)
    replies = [outsider.get("/v1/people", headers={"Authorization": "Bearer wrong"}) for _ in range(6)]
    assert [reply.status_code for reply in replies] == [401] * 5 + [429]
    assert api.get("/v1/people").is_success


def test_every_route_says_who_may_call_it_and_one_that_does_not_is_closed(api, outsider):
    unmarked = [r.path for r in iter_route_contexts(api.app.routes) if not hasattr(r.endpoint or r.app, "callers")]
    assert unmarked == []
    api.app.get("/v1/forgotten")(lambda: "secret")
    api.app.get("/v1/meant")(viewers(lambda: "shown"))
    assert "does not say who may call it" in problem(api.get("/v1/forgotten"), 403)
    assert (outsider.get("/v1/forgotten").status_code, api.get("/v1/meant").json()) == (401, "shown")
