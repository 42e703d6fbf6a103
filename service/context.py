"""The parts that the API and the workers of one process share."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from facelearn.pipeline.bodies.protocols import BodyDetector
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.service.bus.channels import Bus
from facelearn.service.model.current import CurrentModel
from facelearn.service.model.inspection import Inspection
from facelearn.service.settings import Settings
from facelearn.service.store.choices import Choice
from facelearn.service.store.database import Database


@dataclass(frozen=True)
class Context:
    """The settings, store, bus and models of one process, for one choice of front end and learner."""

    settings: Settings
    database: Database
    bus: Bus
    choice: Choice
    front_end: FrontEnd
    model: CurrentModel
    body_detector: Callable[[], BodyDetector]
    """Returns the body detector. The first call loads it, and downloads it if need be. Raises Refusal if that fails."""
    kernels_ready: threading.Event = field(default_factory=threading.Event)
    opened_at: float = field(default_factory=time.time)
    inspection: Inspection = field(init=False)

    def __post_init__(self) -> None:
        self.model.front_end = self.front_end
        object.__setattr__(self, "inspection", Inspection(self.database, self.model, self.front_end))

    def close(self) -> None:
        self.bus.close()
        self.database.close()
