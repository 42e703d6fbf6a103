"""The parts that the API and the workers of one process share."""

import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from facelearn.pipeline.frontends import FrontEnd, load_front_end
from facelearn.service.bus import Bus, LocalBus
from facelearn.service.data_folder import DataFolder
from facelearn.service.gallery import Gallery
from facelearn.service.refusals import Refusal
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
        return cls(settings, database, LocalBus(), front_end, Gallery(front_end.space))


def _choose_front_end(database: Database, settings: Settings) -> FrontEnd:
    """An option changes the stored choice, once it is known to load. No option keeps it."""
    with database.write() as connection, tempfile.TemporaryDirectory() as scratch:
        name, stored = snapshots.front_end(connection)
        projection = settings.projection
        if settings.front_end or projection:
            name = settings.front_end or name
        elif stored is not None:
            projection = Path(scratch, "projection.npz")
            projection.write_bytes(stored)
        try:
            front_end = load_front_end(name, projection)
        except ValueError as error:
            raise Refusal(f"The front end cannot be used: {error}.") from None
        snapshots.set_front_end(connection, name, projection.read_bytes() if projection else None)
    return front_end
