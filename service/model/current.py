"""The enrolled people as matching sees them: a copy in memory, which follows the log of changes."""

import threading
import time
from dataclasses import dataclass, field, replace

import numpy as np
from sqlalchemy import Connection

from facelearn.models.openset.index import GalleryIndex, SampleTable
from facelearn.models.protocols import ServingLearner
from facelearn.pipeline.frontends.protocols import FeatureSpace, FrontEnd
from facelearn.pipeline.recognition.naming import Naming
from facelearn.pipeline.recognition.recognizer import Recognizer, Remembered
from facelearn.pipeline.recognition.self_update import LEARNED_QUALITY
from facelearn.service.errors import Unavailable
from facelearn.service.model.foreign import foreign_samples
from facelearn.service.model.impostors import Impostors
from facelearn.service.model.snapshot import ModelSnapshot
from facelearn.service.store import changes, checkpoints, enrollments, passes, people, readings, samples, snapshots
from facelearn.service.store.rows import batches

MOST_STRAGGLERS = 50
"""A gallery counts as rebuilt when at most this many samples lack a vector in the new space.

The number is not 0, because the outgoing front end may go on enrolling.
"""


@dataclass(frozen=True)
class Edition:
    version: int
    """The version of the snapshot that the ensemble is from."""
    ensemble: ServingLearner
    recognizer: Recognizer
    remembered: dict[str, Remembered] = field(default_factory=dict)
    """By camera, what this recognizer has made of its latest tracks."""


class CurrentModel:
    """The gallery and the ensemble in memory, kept up to date with the store.

    Once it has served, it goes on serving, even while another front end takes the samples and the snapshot over.
    """

    def __init__(self, space: FeatureSpace, strictness: float) -> None:
        self._space = space
        self._strictness = strictness
        self.front_end: FrontEnd | None = None
        """The front end that reads the crops whose stored vectors are of another space."""
        self._loading = threading.RLock()
        self.clear()

    def clear(self) -> None:
        """Drops the whole gallery from memory. The next use loads it anew."""
        with self._loading:
            self._index = GalleryIndex(self._space.dimensions)
            self._impostors = Impostors(self._space.id)
            naming = Naming(self._space, self._index)
            self._recognizer = Recognizer(self._space, naming, self._index, self._strictness, self._impostors.by_label)
            self._revision = -1
            self._overdue = set[int]()
            self._is_whole = False
            self._edition: Edition | None = None

    def is_built(self, connection: Connection) -> bool:
        """Whether there is a gallery to name people with. Asking loads nothing."""
        if self._edition is not None:
            return True
        left = len(self._stragglers(connection))
        if snapshots.header(connection, "serving", self._space.id):
            return left <= MOST_STRAGGLERS
        return not (left or enrollments.any_learned(connection))

    def catch_up(self, connection: Connection) -> bool:
        """Applies the latest changes, and returns whether it can name people."""
        try:
            return self.is_built(connection) and bool(self.current(connection))
        except Unavailable:
            return False

    def current(self, connection: Connection) -> Edition:
        """Returns the edition that names people now. Raises Unavailable while the gallery is being rebuilt.

        The edition is at least as new as the caller's transaction, so it may know somebody whom that transaction does
        not. The transaction must not have changed the gallery.
        """
        header = snapshots.header(connection, "serving", self._space.id)
        with self._loading:
            if not self.is_built(connection):
                raise self._rebuilding(connection)
            self.without_ensemble(connection)
            if not self._is_whole:
                raise self._rebuilding(connection)
            if header is None or self._edition is None or header.version > self._edition.version:
                self._edition = self._edition_of(connection, header)
            return self._edition

    def without_ensemble(self, connection: Connection) -> Recognizer:
        """Brings the gallery in memory up to date, and returns a recognizer that uses no ensemble.

        That recognizer needs no snapshot, and knows whatever samples have a vector by now.
        """
        revision = snapshots.revision(connection)
        with self._loading:
            if revision > self._revision:
                if self._revision < 0:
                    self._load(connection)
                else:
                    self._follow(connection, changes.since(connection, self._revision))
                if not self._is_whole:
                    self._complete(connection)
                self._revision = revision
                self._drop(self._overdue)  # Their samples may have been read again.
            if revision == self._revision:
                self._follow_passes(connection)
            return self._recognizer

    def _follow_passes(self, connection: Connection) -> None:
        """Leaves out those whose pass has ended, without waiting for that to be stored."""
        overdue = set(passes.overdue(connection, time.time()))
        self._drop(overdue - self._overdue)
        self._follow(connection, sorted(self._overdue - overdue))
        self._overdue = overdue

    def _drop(self, labels: set[int]) -> None:
        if labels:
            self._index.replace(labels, self._index.samples_of([]))

    def _edition_of(self, connection: Connection, header: snapshots.Header | None) -> Edition:
        version = snapshots.version(connection, "serving")
        if serving := ModelSnapshot.load(connection, self._space):
            naming = Naming(self._space, self._index, serving.ensemble, serving.listing.serials)
            return Edition(version, serving.ensemble, replace(self._recognizer, learner=naming))
        if header and self._edition is None:  # The snapshot is damaged.
            raise self._rebuilding(connection)
        # The ensemble that it had may know somebody who has been deleted since.
        return Edition(version, ModelSnapshot.empty(connection).ensemble, self._recognizer)

    def _stragglers(self, connection: Connection) -> list[int]:
        return samples.undescribed(connection, self._space.id, most=MOST_STRAGGLERS + 1)

    def _rebuilding(self, connection: Connection) -> Unavailable:
        left = len(samples.undescribed(connection, self._space.id))
        return Unavailable(f"The learn worker has yet to rebuild the gallery; {left} samples are left.")

    def _load(self, connection: Connection) -> None:
        labels = people.labels(connection)
        self._impostors.follow(connection, labels)
        left = set(labels)
        for number, own in checkpoints.every(connection, self._space.id):
            self._put([], own)
            left.difference_update(checkpoints.labels_in(number))
        self._follow(connection, sorted(left))

    def _complete(self, connection: Connection) -> None:
        """Once the gallery is rebuilt but for a last few samples, reads those itself and marks the model as whole."""
        stragglers = self._stragglers(connection)
        if not stragglers or self.is_built(connection):
            self._is_whole = True
            unread = readings.unread_among(connection, self._space.id, stragglers)
            self._follow(connection, sorted({sample.label for sample in unread}))

    def _follow(self, connection: Connection, labels: list[int]) -> None:
        reader = self.front_end if self._is_whole else None
        for batch in batches(labels):
            tables = [samples.table(connection, self._space, batch)]
            if reader:
                tables += foreign_samples(connection, reader, self._index, batch)
            self._impostors.follow(connection, batch, reader)  # First: the index's version stands for both.
            self._put(batch, SampleTable._make(map(np.concatenate, zip(*tables, strict=True))))

    def _put(self, labels: list[int], own: SampleTable) -> None:
        qualities = np.where(own.is_approved, own.qualities, np.minimum(own.qualities, LEARNED_QUALITY))
        self._index.replace(labels, own._replace(qualities=qualities))
