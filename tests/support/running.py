"""A real service on loopback, and a client for it."""

import ssl
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from facelearn.service.app.server import Server
from facelearn.service.settings import Settings
from tests.support.waiting import until

KEY = "key-for-tests"
FACELEARN = Path(sys.executable).with_name("facelearn")
NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
"""It trusts nobody. Each client would otherwise load every authority's certificate, and use none."""


class Api(httpx.Client):
    def __init__(self, url, key=KEY):
        headers = {"Authorization": f"Bearer {key}"}
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False, verify=NO_TLS)

    def wait_until_ready(self):
        until(lambda: self.get("/readyz").is_success)

    def offer(self, name, *files, **fields):
        """A file is its bytes, or a name and its bytes."""
        parts = [("files", file if isinstance(file, tuple) else (f"{n}.jpg", file)) for n, file in enumerate(files)]
        return self.post("/v1/enrollments", data={"name": name, **fields}, files=parts)

    def enroll(self, name, *files, **fields):
        reply = self.offer(name, *files, **fields)
        assert reply.status_code == 202, reply.text
        return self.reached(reply.json(), "learned", "optimized")

    def reached(self, enrollment, *statuses):
        path = f"/v1/enrollments/{enrollment['id']}"
        return until(lambda: (now := self.get(path).json())["status"] in statuses and now)

    def faces(self, photo):
        reply = self.post("/v1/recognize", files={"file": ("photo.jpg", photo)})
        assert reply.status_code == 200, reply.text
        return reply.json()["faces"]

    def names(self, photo):
        return [name_in(face) for face in self.faces(photo)]

    def items(self, path, **query):
        reply = self.get(path, params=query)
        assert reply.status_code == 200, reply.text
        return reply.json()["items"]

    def add_camera(self, url, name="door", **fields):
        reply = self.post("/v1/cameras", json={"name": name, "url": url, **fields})
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    def camera_when(self, id, status):
        return until(lambda: (camera := self.get(f"/v1/cameras/{id}").json())["status"] == status and camera)

    def correct(self, visit, verdict="person", **who):
        reply = self.post(f"/v1/recognitions/{visit}/correction", json={"verdict": verdict, **who})
        assert reply.is_success, reply.text

    def ids_by_name(self):
        return {person["name"]: person["id"] for person in self.items("/v1/people")}

    def merge(self, person, into):
        reply = self.post(f"/v1/people/{person}/merge", json={"into": into})
        assert reply.status_code == 200, reply.text
        return reply.json()

    def split(self, person, **how):
        reply = self.post(f"/v1/people/{person}/split", json=how)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def seen(self, **query):
        """The names in the history, oldest first."""
        return [name_in(visit) for visit in reversed(self.items("/v1/recognitions", **query))]


def name_in(face_or_visit):
    return face_or_visit["person"] and face_or_visit["person"]["name"]


def problem(reply, status):
    """The detail of a well-formed problem document."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    return reply.json()["detail"]


@contextmanager
def in_process(data_dir, **settings):
    with Server(Settings(data_dir=data_dir, port=0, **settings), KEY) as server, Api(server.url) as api:
        api.context, api.app = server.context, server.app
        until(server.context.kernels_ready.is_set)
        if not settings.get("no_workers"):
            api.wait_until_ready()
        yield api


class Process:
    def __init__(self, data_dir, *arguments, key=KEY):
        self._output = tempfile.NamedTemporaryFile("w")  # noqa: SIM115 (closed on exit)
        command = [FACELEARN, "serve", "--port", "0", "--data-dir", data_dir, *(["--api-key", key] if key else [])]
        self.process = subprocess.Popen([*command, *arguments], stdout=self._output, stderr=subprocess.STDOUT)
        until(lambda: "listening" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.api = Api((data_dir / "url").read_text().strip(), key or (data_dir / "api-key").read_text().strip())

    @property
    def log(self):
        return Path(self._output.name).read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.api.wait_until_ready()
        return self

    def __exit__(self, *_):
        self.kill()
        self.api.close()
        self._output.close()


def cli(*arguments, input=None):
    return subprocess.run([FACELEARN, *map(str, arguments)], capture_output=True, text=True, input=input, timeout=200)
