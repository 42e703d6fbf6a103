"""The whole service in one process: the API and the three workers."""

import logging
import socket
import threading
from contextlib import ExitStack
from types import TracebackType
from typing import Self

import cv2
import uvicorn

from facelearn.models import kernels, svm_kernels
from facelearn.pipeline.addresses import Address
from facelearn.service.api.app import create_app
from facelearn.service.context import Context
from facelearn.service.data_folder import DataFolder
from facelearn.service.refusals import Refusal
from facelearn.service.settings import Settings
from facelearn.service.store import cameras, snapshots
from facelearn.service.workers.capture import CaptureWorker
from facelearn.service.workers.learn import LearnWorker
from facelearn.service.workers.match import MatchWorker
from facelearn.service.workers.worker import Worker

log = logging.getLogger(__name__)

STOP_SECONDS = 3


class Server:
    """Serves from entering its `with` block to leaving it."""

    def __init__(self, settings: Settings, key: str) -> None:
        try:
            addresses = [Address.of_argument(camera) for camera in settings.camera]
        except ValueError as error:
            raise Refusal(str(error)) from None
        with ExitStack() as held:
            # First, so that starting a second service by mistake changes nothing under the one that runs.
            self._socket = held.enter_context(_listen(settings.host, settings.port))
            held.enter_context(DataFolder(settings.data_dir).claim())
            self.context = Context.open(settings)
            held.callback(self.context.database.close)
            self._held = held.pop_all()
        with self.context.database.write() as connection:
            cameras.adopt(connection, addresses)
        host, port = self._socket.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        self.app = create_app(self.context, key)
        config = uvicorn.Config(
            self.app,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=STOP_SECONDS,
        )
        self._api = uvicorn.Server(config)
        self._api_thread = threading.Thread(target=self._api.run, args=([self._socket],), name="api", daemon=True)
        self._workers: list[Worker] = []
        if not settings.no_workers:
            self._workers = [CaptureWorker(self.context), MatchWorker(self.context), LearnWorker(self.context)]

    def __enter__(self) -> Self:
        cv2.setNumThreads(1)  # Cameras and requests already run side by side.
        self._api_thread.start()
        threading.Thread(target=self._load_kernels, name="kernels", daemon=True).start()
        for worker in self._workers:
            worker.thread.start()
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._api.should_exit = True
        for worker in self._workers:
            worker.stopping.set()
        for thread in (self._api_thread, *(worker.thread for worker in self._workers)):
            thread.join(STOP_SECONDS + 1)
        self._held.close()

    def _load_kernels(self) -> None:
        with self.context.database.read() as connection:
            learner = snapshots.learner(connection)
        (kernels if learner == "amcs" else svm_kernels).warm_up()
        self.context.kernels_ready.set()
        log.info("Ready.")


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Refusal(f"Cannot listen on {host}, port {port}: {error.strerror}. See --host and --port.") from None
    # Connections inherit it. Without it each reply waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
