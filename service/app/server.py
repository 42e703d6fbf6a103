"""The API, with the three workers in the same process unless they run elsewhere."""

import socket
import threading
from contextlib import ExitStack
from typing import Self

import uvicorn

from facelearn.service.api.app import create_app
from facelearn.service.api.http.origins import Origins
from facelearn.service.api.http.unknown_parameters import UnknownParameters
from facelearn.service.app.supervisor import Supervisor
from facelearn.service.context import Context
from facelearn.service.errors import Refusal
from facelearn.service.settings import Settings

STOP_SECONDS = 3


class Server:
    """The HTTP server and its process's workers. It serves from entering its `with` block to leaving it."""

    def __init__(self, settings: Settings, key: str) -> None:
        with ExitStack() as held:
            # First, so that starting a second service by mistake changes nothing under the one that runs.
            self._socket = held.enter_context(_listen(settings.host, settings.port))
            self.supervisor = Supervisor(
                settings, ["api"] if settings.no_workers else ["api", "capture", "match", "learn"]
            )
            self._held = held.pop_all()
        host, port = self._socket.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        self.app = create_app(self.supervisor, key)
        config = uvicorn.Config(
            Origins(UnknownParameters(self.app), settings.allow_origin),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=STOP_SECONDS,
        )
        self._api = uvicorn.Server(config)
        self._api_thread = threading.Thread(target=self._api.run, args=([self._socket],), name="api", daemon=True)

    @property
    def context(self) -> Context:
        return self.supervisor.context

    def __enter__(self) -> Self:
        self._held.enter_context(self.supervisor)
        self._api_thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._api.should_exit = True
        self.supervisor.stopping.set()
        self._api_thread.join(STOP_SECONDS + 1)
        self.app.state.workshop.close()
        self.context.bus.hurry()
        self._held.close()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Refusal(f"Cannot listen on {host}, port {port}: {error.strerror}. See --host and --port.") from None
    # Connections inherit it. Without it each reply waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
