"""The workers of one process. It renews their leases, and hands them the context of a new stored choice."""

import logging
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from typing import Self

import cv2

from facelearn.pipeline.cameras.addresses import Address
from facelearn.service.app.capture_processes import CaptureProcesses
from facelearn.service.app.data_folder import DataFolder
from facelearn.service.app.opening import context_for, open_context
from facelearn.service.app.sizing import capture_processes
from facelearn.service.app.succession import Succession
from facelearn.service.bus.channels import Bus
from facelearn.service.bus.pipes import Hub
from facelearn.service.context import Context
from facelearn.service.errors import Refusal
from facelearn.service.ids import new_id
from facelearn.service.integrations.mqtt.broker import Broker
from facelearn.service.learning.switching import Switchboard
from facelearn.service.settings import Settings
from facelearn.service.store import cameras, leases
from facelearn.service.store.database import OUTAGES, cause_of
from facelearn.service.store.leases import Kind, Progress
from facelearn.service.workers.capture import CaptureWorker
from facelearn.service.workers.checker import Checker
from facelearn.service.workers.faults import Faults
from facelearn.service.workers.grouper import Grouper
from facelearn.service.workers.housekeeping import Housekeeper
from facelearn.service.workers.learn import LearnWorker
from facelearn.service.workers.masking import secrets_of
from facelearn.service.workers.match import MatchWorker
from facelearn.service.workers.warm_up import WarmUp
from facelearn.service.workers.webhook_sender import WebhookSender
from facelearn.service.workers.worker import Worker

log = logging.getLogger(__name__)

STOP_SECONDS = 4
MOST_PROBLEMS = 10
"""The most problems that are listed for one worker. A hundred cameras may all have the same problem."""


class Supervisor:
    """Runs the workers of one process, from entering its `with` block to leaving it."""

    def __init__(self, settings: Settings, kinds: Sequence[Kind], *, adopted: tuple[str, Bus] | None = None) -> None:
        """Opens the context for workers of these `kinds`, without starting them.

        A capture process is `adopted`: its parent gives it its id and its bus.
        """
        id, bus = adopted or (None, None)
        self._is_adopted, self._hub = bool(adopted), None
        if not adopted and capture_processes(settings):
            bus = self._hub = Hub()
            kinds = [kind for kind in kinds if kind != "capture"]
        try:
            addresses = [Address.of_argument(camera) for camera in settings.camera]
        except ValueError as error:
            raise Refusal(str(error)) from None
        self._broker = Broker.at(settings.mqtt_url.get_secret_value()) if settings.mqtt_url else None
        is_alone = settings.redis_url is None and not adopted
        with ExitStack() as held:
            if is_alone:
                held.enter_context(DataFolder(settings.data_dir).claim())
            self.context = open_context(settings, bus, may_upgrade=not adopted)
            held.callback(self.context.close)
            with self.context.database.write() as connection:
                # A service of one process need not wait for the leases of its own last run.
                leases.dismiss(connection, everybody=is_alone)
                cameras.adopt(connection, addresses, only=is_alone)
            self._held = held.pop_all()
        self._ids = {kind: id or new_id() for kind in kinds}
        if self._broker:
            self._ids["mqtt"] = new_id()
        self._workers: dict[Kind, list[Worker]] = {}
        """The workers by kind. The first of each kind holds the lease, and the others work beside it."""
        self._warm_up: WarmUp | None = None
        self._faults = Faults("supervisor", lambda: secrets_of(self.context))
        self._thread = threading.Thread(target=self._keep_up, name="supervisor", daemon=True)
        self._needs_model = bool(self._ids.keys() - {"capture", "mqtt"})
        self._succession = Succession(self.context, self, needs_model=self._needs_model)
        database, bus = self.context.database, self.context.bus
        self.switchboard = Switchboard(database, lambda choice: context_for(choice, settings, database, bus).front_end)
        self.stopping = threading.Event()
        self.failure: Refusal | None = None
        """Why the supervisor has stopped by itself, if it has."""
        self.outage: str | None = None
        """Why the latest renewal of the leases could not be stored, if it could not."""

    def __enter__(self) -> Self:
        cv2.setNumThreads(1)  # Cameras and requests already run side by side.
        self._renew()
        self._start()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self._thread.join(STOP_SECONDS)
        self.switchboard.close()
        _stop([self._succession])  # First, since it starts workers.
        if self._warm_up:
            self._warm_up.stopping.set()  # Nobody waits for a compiler.
        _stop(self._every())
        if not self.outage:  # So that the others take over at once.
            with suppress(*OUTAGES), self.context.database.write() as connection:
                for id in self._ids.values():
                    leases.release(connection, id)
        self._held.close()

    def prepare(self, coming: Context) -> None:
        """Starts the workers that get a context ready to serve."""
        if self._warm_up:
            self._warm_up.stopping.set()
        if self._is_adopted:  # It has nothing to load, and its parent says when the service is ready.
            coming.kernels_ready.set()
            return
        self._warm_up = WarmUp(coming, needs_kernels=self._needs_model)
        self._warm_up.thread.start()
        if "learn" in self._ids:
            _stop(self._workers.get("learn", []))
            self._workers["learn"] = [LearnWorker(coming, self._ids["learn"])]
            self._workers["learn"][0].thread.start()

    def take_over(self, context: Context) -> None:
        """Hands the context to the API and the workers. They run on, so that no connection is dropped."""
        self.context = context
        for worker in self._every():
            worker.context = context
        for number, worker in enumerate(self._workers.get("match", [])):
            if isinstance(worker, Grouper):  # It remembers vectors of the old feature space.
                _stop([worker])
                self._workers["match"][number] = Grouper(context, self._ids["match"])
                self._workers["match"][number].thread.start()

    def give_up(self, refusal: Refusal) -> None:
        self.failure = refusal
        self.stopping.set()

    def _start(self) -> None:
        context, workers = self.context, dict[Kind, list[Worker]]()
        if "api" in self._ids:
            workers["api"] = [Checker(context)]
        if self._hub:
            workers["api"].append(children := CaptureProcesses(context, self._hub))
            children.grow()
        if "capture" in self._ids:
            workers["capture"] = [CaptureWorker(context, self._ids["capture"])]
        if "match" in self._ids:
            workers["match"] = [
                MatchWorker(context, self._ids["match"], gathers=bool(self._hub)),
                Housekeeper(context),
                WebhookSender(context),
                Grouper(context, self._ids["match"]),
            ]
        if self._broker:
            from facelearn.service.workers.mqtt_publisher import Publisher  # It needs an extra.

            workers["mqtt"] = [Publisher(context, self._ids["mqtt"], self._broker)]
            if context.settings.frigate_url:
                from facelearn.service.workers.frigate_follower import FrigateFollower

                workers["mqtt"].append(FrigateFollower(context, self._ids["mqtt"], self._broker))
        self._workers = workers
        for worker in self._every():
            worker.thread.start()
        self.prepare(context)
        self._succession.thread.start()

    def _every(self) -> list[Worker]:
        return list(chain(*self._workers.values()))

    def _keep_up(self) -> None:
        while not self.stopping.wait(leases.RENEW_EVERY):
            try:
                self._renew()
            except OUTAGES as error:
                if self.outage != cause_of(error):
                    log.error("Storage failed: %s.", cause_of(error))
                self.outage = cause_of(error)
            except Exception as error:
                self.outage = self._faults.note(error)
            else:
                self.outage = None

    def _renew(self) -> None:
        with self.context.database.write(min(self._ids.values())) as connection:
            for kind, id in self._ids.items():
                progress = self._workers[kind][0].progress() if kind in self._workers else Progress()
                leases.renew(connection, id, kind, progress, self._problems(kind))

    def _problems(self, kind: Kind) -> list[str]:
        """Returns the problems of the workers of this kind, together with those of the whole process."""
        workers = filter(None, [self._warm_up, self._succession, *self._workers.get(kind, [])])
        problems = list(dict.fromkeys(chain(self._faults.current(), *(worker.problems() for worker in workers))))
        if (more := len(problems) - MOST_PROBLEMS) > 0:
            problems[MOST_PROBLEMS:] = [f"The {kind} worker has {more} more, which are in its log."]
        return problems


def _stop(workers: Sequence[Worker]) -> None:
    for worker in workers:
        worker.stopping.set()
    for worker in workers:
        worker.thread.join(STOP_SECONDS)
