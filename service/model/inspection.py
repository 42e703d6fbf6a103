"""The gallery's check of itself, as it follows the log of changes. It is in memory only, and begins anew at a start."""

import threading
import time

from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.frontends.table import FRONT_ENDS
from facelearn.pipeline.recognition.checking import STEP, GalleryCheck
from facelearn.pipeline.recognition.findings import Finding
from facelearn.service.errors import Unavailable
from facelearn.service.model.current import CurrentModel
from facelearn.service.store import changes, people, snapshots
from facelearn.service.store.database import Database

PATIENCE = 0.5
"""A request begins no further step of the check after this many seconds."""
FEW = 4 * STEP
"""A request itself checks the people who are left, if they are no more than this many.

So a finding that a user has cured disappears at once. More people are left to the background.
"""


class Inspection:
    """Checks the gallery for findings, a step at a time. Threads may share it."""

    def __init__(self, database: Database, model: CurrentModel, front_end: FrontEnd) -> None:
        self._database = database
        self._model = model
        self._front_end = front_end
        self._lock = threading.Lock()
        self._check: GalleryCheck | None = None
        self._revision = -1

    def clear(self) -> None:
        """Drops the check, and all that it knows of anybody. The next use begins anew."""
        with self._lock:
            self._check = None

    def step(self) -> bool:
        """Does a little of what is left to do, and returns whether there was anything."""
        with self._lock:
            if (check := self._followed()) is None or not check.left:
                return False
            check.step()
            return True

    def findings(self) -> tuple[list[Finding], bool]:
        """Returns the findings that are known now, and whether everybody has been checked since their last change."""
        deadline = time.monotonic() + PATIENCE
        with self._lock:
            if (check := self._followed()) is None:
                return [], False
            while 0 < check.left <= FEW and time.monotonic() < deadline:
                check.step()
            return check.findings(), not check.left

    def _followed(self) -> GalleryCheck | None:
        """Tells the check of every change so far, and returns it. Returns None while the gallery is being rebuilt."""
        with self._database.read() as connection:
            revision = snapshots.revision(connection)
            if self._check and revision == self._revision:
                return self._check
            try:
                index = self._model.current(connection).recognizer.index
            except Unavailable:
                return None
            labels = changes.since(connection, self._revision) if self._check else people.labels(connection)
        if self._check is None:
            finds_strays = FRONT_ENDS[self._front_end.name].knows_people_anywhere
            self._check = GalleryCheck(self._front_end.space, index, finds_strays=finds_strays)
        self._check.note(labels)
        self._revision = revision
        return self._check
