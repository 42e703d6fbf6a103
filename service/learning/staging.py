"""A new front end's readings of the gallery, which wait in memory while the old one serves."""

from sqlalchemy import Connection

from facelearn.pipeline.faces import Reading
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.service.store import changes, readings, samples, snapshots
from facelearn.service.store.database import Database

READ_AT_ONCE = 10
"""How many samples are read between two looks at the store.

A deletion, or the cancelling of the switch, takes effect after at most this many.
"""
STORED_AT_ONCE = 200
"""How many samples are stored in one transaction. The cameras' visits have to wait for it."""


class Staging:
    def __init__(self, database: Database, front_end: FrontEnd) -> None:
        self._database = database
        self._front_end = front_end
        self._readings: dict[int, dict[int, Reading | None]] = {}
        """The readings that wait to be stored, by label and then by serial."""
        self._due: list[int] = []
        self._revision = 0
        self.total = 0
        """How many samples the gallery had at the latest count."""

    @property
    def done(self) -> int:
        return self.total - len(self._due)

    def look_for_more(self) -> bool:
        """Lists the samples that are still to be read, and returns whether there are any."""
        staged = {serial for own in self._readings.values() for serial in own}
        with self._database.read() as connection:
            self._due = sorted(set(samples.undescribed(connection, self._front_end.space.id)) - staged)
            self.total = samples.count(connection)
        return bool(self._due)

    def read_some(self) -> bool:
        """Reads the next of the listed samples, and returns whether any are left, or have come meanwhile."""
        with self._database.read() as connection:
            self._drop_deleted(connection)
            unread = readings.unread_among(connection, self._front_end.space.id, self._due[-READ_AT_ONCE:])
            crops = samples.crops(connection, [sample.serial for sample in unread])
        for sample in unread:
            self._readings.setdefault(sample.label, {})[sample.serial] = crops[sample.serial].read(self._front_end)
        del self._due[-READ_AT_ONCE:]
        return bool(self._due) or self.look_for_more()

    def store_some(self, connection: Connection) -> bool:
        """Stores some people's readings, and returns whether any are left."""
        self._drop_deleted(connection)
        batch: dict[int, Reading | None] = {}
        while self._readings and len(batch) < STORED_AT_ONCE:
            batch |= self._readings.popitem()[1]
        readings.put(connection, self._front_end.space.id, batch)
        return bool(self._readings)

    def _drop_deleted(self, connection: Connection) -> None:
        changed = self._readings.keys() & changes.since(connection, self._revision)
        existing = readings.serials_of(connection, changed)
        for label in changed:
            self._readings[label] = {serial: own for serial, own in self._readings[label].items() if serial in existing}
        self._revision = snapshots.revision(connection)
