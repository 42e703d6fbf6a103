"""The enrolled people as matching sees them: always the newest serving snapshot."""

import threading
from dataclasses import dataclass

from sqlalchemy import Connection

from facelearn.pipeline.frontends import FeatureSpace
from facelearn.pipeline.recognizer import Recognizer
from facelearn.service.refusals import Unavailable
from facelearn.service.serving import Serving
from facelearn.service.store import enrollments, samples, snapshots
from facelearn.service.store.enrollments import Status


@dataclass(frozen=True)
class Edition:
    version: int
    serving: Serving
    recognizer: Recognizer


class Gallery:
    def __init__(self, space: FeatureSpace, strictness: float) -> None:
        self._space, self._strictness = space, strictness
        self._edition: Edition | None = None
        self._loading = threading.Lock()

    def current(self, connection: Connection) -> Edition:
        """As of the caller's transaction, so it knows nobody whom that transaction does not."""
        header = snapshots.header(connection, "serving", self._space.id)
        if header is None and not any(
            enrollments.with_status(connection, s) for s in (Status.LEARNED, Status.OPTIMIZED)
        ):
            return self._open(0, Serving.empty(connection))
        with self._loading:
            if header is None or self._edition is None or header.version != self._edition.version:
                if header is None or (serving := Serving.load(connection, self._space)) is None:
                    left = len(samples.undescribed(connection, self._space.id))
                    raise Unavailable(f"The learn worker has yet to rebuild the gallery; {left} samples are left.")
                self._edition = self._open(header.version, serving)
            return self._edition

    def _open(self, version: int, serving: Serving) -> Edition:
        recognizer = Recognizer(
            self._space, serving.ensemble, serving.vectors, serving.listing.labels, strictness=self._strictness
        )
        return Edition(version, serving, recognizer)
