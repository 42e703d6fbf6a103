"""What holds for every route: the key, the limits, and errors as problem documents."""

import http.client
import re

import httpx
import pytest

from tests.pictures import clip, frames, portrait
from tests.running import KEY, problem

JSON = {"Content-Type": "application/json"}


def operations(api):
    paths = api.get("/openapi.json").json()["paths"]
    return {(method.upper(), path): operation for path in paths for method, operation in paths[path].items()}


def test_only_the_health_checks_and_the_docs_answer_without_the_key(api):
    routes = [route for route in operations(api) if route[1].startswith("/v1")]
    assert len(routes) == 16
    with httpx.Client(base_url=api.base_url, trust_env=False) as outsider:
        for method, path in [*routes, ("GET", "/elsewhere")]:
            for key in (None, b"Bearer wrong", f"Basic {KEY}".encode(), "Bearer é".encode()):
                reply = outsider.request(method, path, headers={"Authorization": key} if key else {})
                assert "key" in problem(reply, 401)
                assert reply.headers["www-authenticate"] == "Bearer"
        assert {outsider.get(path).status_code for path in ("/healthz", "/readyz", "/docs", "/openapi.json")} == {200}


def test_every_operation_is_documented_and_every_reference_resolves(api):
    assert all(operation["description"] for operation in operations(api).values())
    assert operations(api)["POST", "/v1/enrollments"]["security"] == [{"HTTPBearer": []}]
    document = api.get("/openapi.json")
    references = set(re.findall(r'"\$ref":"([^"]+)"', document.text))
    assert references <= {f"#/components/schemas/{name}" for name in document.json()["components"]["schemas"]}


def test_an_unknown_id_or_path_is_a_404(api):
    for method, path in operations(api):
        if "{id}" in path:
            reply = api.request(method, path.format(id="no%00such"), json={"name": "x"} if method == "PATCH" else None)
            assert "There is no" in problem(reply, 404)
    assert "/docs" in problem(api.get("/v1/nothing"), 404)
    assert "no PUT" in problem(api.put("/v1/people"), 405)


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
