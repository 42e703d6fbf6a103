"""What holds for every route: the key, the limits, and errors as problem documents."""

import http.client
import re
from collections import Counter

import av
import httpx
import pytest

from tests.support.pictures import clip, frames, portrait
from tests.support.running import KEY, problem

JSON = {"Content-Type": "application/json"}


def operations(api):
    paths = api.get("/openapi.json").json()["paths"]
    return {(method.upper(), path): operation for path in paths for method, operation in paths[path].items()}


def test_every_operation_is_documented_and_every_reference_resolves(api):
    assert all(operation["description"] for operation in operations(api).values())
    assert operations(api)["POST", "/v1/enrollments"]["security"] == [{"HTTPBearer": []}]
    document = api.get("/openapi.json")
    references = set(re.findall(r'"\$ref":"([^"]+)"', document.text))
    assert references <= {f"#/components/schemas/{name}" for name in document.json()["components"]["schemas"]}


def test_an_unknown_id_or_path_is_a_404(api):
    bodies = {"/v1/samples/{id}": {"person_id": "x"}, "/v1/people/{id}/merge": {"into": "x"}}
    bodies["/v1/recognitions/{id}/correction"] = {"verdict": "stranger"}
    bodies |= {"/v1/people/{id}/split": {"merged_id": "x"}, "/v1/webhooks/{id}": {}}
    for method, path in operations(api):
        if "{id}" in path and path.startswith("/v1"):
            body = bodies.get(path, {"name": "x"}) if method in ("PATCH", "POST") else None
            reply = api.request(method, path.format(id="no-such"), json=body)
            assert "There is no" in problem(reply, 404)
    assert "/docs" in problem(api.get("/v1/nothing"), 404)
    assert "no PUT" in problem(api.put("/v1/people"), 405)


@pytest.mark.slow
@pytest.mark.parametrize("path", ["/v1/cameras", "/v1/enrollments", "/v1/recognize"])
@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"", {}),
        (b"", JSON),
        (b"{", JSON),
        (b"[]", JSON),
        (b"\xff\xfe\x00", JSON),
        (b"[" * 100_000, JSON),
        (b'{"name": "\\ud800", "url": "rtsp://127.0.0.1:1/"}', JSON),
        (b'{"name": "x", "url": "rtsp://127.0.0.1:1/\\ud800", "\\ud800": 1}', JSON),
        (b'{"name": "x", "url": "rtsp://127.0.0.1:1/", "password": "\\ud800"}', JSON),
        (b'{"name": "x", "url": "rtsp://127.0.0.1:1/", "zones": [{"points": [[NaN, 0], [1, 0], [1, 1]]}]}', JSON),
        (b'{"name": "x", "files": ["/tmp/photo.jpg"]}', JSON),
        (b'{"name": "x"}', {"Content-Type": "application/x-www-form-urlencoded"}),
        (b"nonsense", {"Content-Type": "multipart/form-data"}),
        (b"nonsense", {"Content-Type": "multipart/form-data; boundary=x"}),
    ],
    ids=range(14),
)
def test_a_malformed_body_is_the_clients_error(api, path, body, headers):
    reply = api.post(path, content=body, headers=headers)
    assert reply.status_code in (400, 415, 422)
    assert problem(reply, reply.status_code)


@pytest.mark.parametrize(
    ("path", "kind", "length", "limit"),
    [
        ("/v1/enrollments", "multipart/form-data; boundary=x", 1_000_000_001, "1000 MB"),
        ("/v1/recognize", "multipart/form-data; boundary=x", 51_000_000, "50 MB"),
        ("/v1/cameras", "application/json", 1_000_001, "1 MB"),
        ("/v1/cameras", "multipart/form-data; boundary=x", 1_000_001, "1 MB"),
    ],
)
def test_too_large_a_request_is_refused_before_its_body_is_sent(api, path, kind, length, limit):
    connection = http.client.HTTPConnection(api.base_url.host, api.base_url.port, timeout=30)
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": kind, "Content-Length": str(length)}
    connection.request("POST", path, headers=headers)
    reply = connection.getresponse()
    assert (reply.status, limit in reply.read().decode()) == (413, True)
    connection.close()


def test_a_body_of_unstated_length_is_counted(start):
    api = start(max_request_mb=1)
    assert "1 MB" in problem(api.post("/v1/cameras", content=iter([b" " * 100_000] * 11), headers=JSON), 413)
    part = b'--x\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\n'
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    assert "1 MB" in problem(api.post("/v1/enrollments", content=iter([part, bytes(1_100_000)]), headers=form), 413)


@pytest.mark.slow
def test_a_request_takes_500_files_and_no_more(api):
    assert "500 files" in problem(api.offer("Grace Hopper", *[b"x"] * 501), 413)
    assert len(api.enroll("Grace Hopper", portrait("hopper"), *[b"x"] * 499)["rejected"]) == 499


def test_recognize_names_the_cause_of_a_bad_file(start):
    api = start(max_photo_megapixels=0.1)
    for content, status, cause in (
        (b"", 422, "not a JPEG"),
        (clip(frames("hopper")), 422, "photo"),
        (portrait("hopper"), 413, "0.1 megapixels"),
    ):
        assert cause in problem(api.post("/v1/recognize", files={"file": content}), status)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_no_request_generated_from_the_docs_gives_a_500(either_store, start, monkeypatch):
    """Without workers nothing connects to the generated addresses, and any attempt would fail the test."""
    import hypothesis  # The quick tests install neither.
    import schemathesis
    from hypothesis import HealthCheck, strategies

    attempts, statuses = [], Counter()
    monkeypatch.setattr(
        "av.open",
        lambda file, *_, open=av.open, **__: attempts.append(file) if isinstance(file, str) else open(file, *_, **__),
    )
    monkeypatch.setattr("httpx.stream", lambda *arguments, **_: attempts.append(arguments))

    async def refuse(*_):
        raise httpx.ConnectError("ONVIF asks at once, and no generated host may be reached.")

    monkeypatch.setattr("httpx.AsyncHTTPTransport.handle_async_request", refuse)
    api = start(no_workers=True)
    person = api.offer("Grace Hopper", portrait("hopper")).json()["person"]["id"]
    real = {"people": person, "cameras": api.add_camera("rtsp://127.0.0.1:1/")}
    real["samples"] = api.items(f"/v1/people/{person}/samples")[0]["id"]
    schema = schemathesis.openapi.from_dict(api.get("/openapi.json").json())

    for operation in sorted(
        (each.ok() for each in schema.get_all_operations()), key=lambda each: each.method == "delete"
    ):
        modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @hypothesis.seed(0)
        @hypothesis.settings(max_examples=12, database=None, deadline=None, suppress_health_check=list(HealthCheck))
        @hypothesis.given(strategies.one_of(modes), strategies.booleans())
        def send(case, exists):
            if (
                exists
                and (id := real.get(case.path.split("/")[2 % len(case.path.split("/"))]))
                and case.path_parameters
            ):
                case.path_parameters["id"] = id
            headers = {"Authorization": f"Bearer {KEY}", "x-api-key": KEY}
            reply = case.call(base_url=str(api.base_url), headers=headers, proxies={"http": ""})
            statuses[reply.status_code] += 1
            assert reply.status_code != 500

        if operation.path != "/v1/events":
            send()
    assert (attempts, statuses[200] > 20, statuses[422] > 20) == ([], True, True), statuses
