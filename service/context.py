"""The parts that the API and the workers of one process share."""

import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from facelearn.pipeline.frontends import FrontEnd
from facelearn.service.bus import Bus, LocalBus
from facelearn.service.data_folder import DataFolder
from facelearn.service.gallery import Gallery
from facelearn.service.model_files import open_front_end
from facelearn.service.settings import Settings
from facelearn.service.store import snapshots
from facelearn.service.store.database import Database


@dataclass(frozen=True)
class Context:
    settings: Settings
    database: Database
    bus: Bus
    front_end: FrontEnd
    gallery: Gallery
    kernels_ready: threading.Event = field(default_factory=threading.Event)

    @classmethod
    def open(cls, settings: Settings) -> Self:
        folder = DataFolder(settings.data_dir)
        folder.create()
        database = Database(folder.database)
        try:
            database.upgrade()
            front_end = _choose_front_end(database, settings)
        except BaseException:
            database.close()
            raise
        return cls(settings, database, LocalBus(), front_end, Gallery(front_end.space, settings.strictness))


def _choose_front_end(database: Database, settings: Settings) -> FrontEnd:
    """An option changes the stored choice, once it is known to load. No option keeps it."""
    with database.read() as connection:
        name, stored = snapshots.front_end(connection)
    with tempfile.TemporaryDirectory() as scratch:
        projection = settings.projection
        if settings.front_end or projection:
            name = settings.front_end or name
        elif stored is not None:
            projection = Path(scratch, "projection.npz")
            projection.write_bytes(stored)
        front_end = open_front_end(name, projection, settings)
        with database.write() as connection:
            snapshots.set_front_end(connection, name, projection.read_bytes() if projection else None)
            if settings.learner:
                snapshots.set_learner(connection, settings.learner)
    return front_end
