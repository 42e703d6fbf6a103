"""Cameras on loopback: a real RTSP server, an MJPEG server, and one that only listens."""

import base64
import hashlib
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle

import pytest

from tests.pictures import RATE, saved
from tests.waiting import until

USER, PASSWORD = "viewer", "p@ss/w#rd%41?"
MEDIAMTX = """
logLevel: info
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: no
hls: no
webrtc: no
srt: no
authInternalUsers:
  - user: any
    permissions: [{{action: publish}}, {{action: read, path: "~^open/"}}]
  - user: {user}
    pass: "sha256:{password}"
    permissions: [{{action: read}}]
paths:
  all_others:
"""


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class RtspServer:
    """Paths under open/ need no login; the others need USER and PASSWORD."""

    def __init__(self, folder):
        self._programs = program("mediamtx"), program("ffmpeg")
        self._port, self._config, self._log = free_port(), folder / "mediamtx.yml", folder / "mediamtx.log"
        password = base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
        self._config.write_text(MEDIAMTX.format(port=self._port, user=USER, password=password))
        self._processes = []

    def url(self, path):
        return f"rtsp://127.0.0.1:{self._port}/{path}"

    def start(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen([self._programs[0], self._config], stdout=log, cwd=self._config.parent)
        self._processes.append(self.process)
        until(lambda: "listener opened" in self._log.read_text())

    def publish(self, path, file, *, loop=True, encode=("-c", "copy")):
        source = ["-re", "-stream_loop", "-1" if loop else "0", "-i", file, "-an"]
        target = ["-f", "rtsp", "-rtsp_transport", "tcp", self.url(path)]
        announced = f"is publishing to path '{path}'"
        before = self._log.read_text().count(announced)
        publisher = subprocess.Popen([self._programs[1], "-nostdin", "-v", "fatal", *source, *encode, *target])
        self._processes.append(publisher)
        until(lambda: self._log.read_text().count(announced) > before)
        return publisher

    def stop(self):
        while self._processes:
            process = self._processes.pop()
            process.kill()
            process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class HttpCamera:
    """Loops what it is told to show as MJPEG, or answers with one fixed document."""

    def __init__(self, images=(), *, login=None, document=None, says_length=True):
        self.show(images)
        self.requests = []
        self._closed = threading.Event()
        camera = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                camera.requests.append(self.path)
                if login and self.headers["Authorization"] != f"Basic {base64.b64encode(login.encode()).decode()}":
                    self._head(401, {"WWW-Authenticate": 'Basic realm="camera"', "Content-Length": "0"})
                elif document is not None:
                    self._head(200, {"Content-Length": str(len(document))} if says_length else {})
                    self.wfile.write(document)
                else:
                    self._head(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
                    camera._stream(self.wfile)

            def _head(self, status, headers):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/video"

    def show(self, images):
        """With none, it stalls."""
        self._jpegs = cycle([saved(image) for image in images])

    def _stream(self, out):
        while not self._closed.wait(1 / RATE):
            if jpeg := next(self._jpegs, None):
                try:
                    out.write(
                        b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
                    )
                except OSError:
                    return

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()


def silent_server():
    """Accepts connections, through its backlog, and never says a word."""
    return socket.create_server(("127.0.0.1", 0))
