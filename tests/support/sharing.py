"""Work that the tests of one run would repeat, and whose result depends on its input alone.

Hundreds of tests show the same few pictures, and each opens a store of its own. Only the libraries' answers are shared,
so all of facelearn's code still runs in every test. Processes that a test starts share nothing.
"""

import hashlib
import pickle
import sqlite3
import threading
from functools import partial
from pathlib import Path

import cv2
import sqlalchemy
from sqlalchemy.util import LRUCache

from facelearn.service.store.dialects import postgres, sqlite
from tests.support.datasets import MODEL_FILES, MODELS

EMBEDDER = MODELS / MODEL_FILES[1]
"""The other networks are quick, and their answers are large."""
UNSHARED = ("threads", "unwritable")
"""Words in the ids of tests that need OpenCV at work in several threads at once, or that let no file be written."""


class Answers:
    """Kept in a file, for the threads of all workers."""

    def __init__(self, file):
        self._lock = threading.Lock()
        self._file = sqlite3.connect(file, timeout=60, isolation_level=None, check_same_thread=False)
        self._file.execute("PRAGMA synchronous = OFF")
        self._file.execute("PRAGMA journal_mode = MEMORY")
        self._file.execute("CREATE TABLE IF NOT EXISTS answers (question BLOB PRIMARY KEY, answer BLOB)")
        self.is_used = True

    def to(self, pixels, details, work_out):
        if not self.is_used:
            return work_out()
        digest = hashlib.sha256(repr((pixels.shape, pixels.dtype.str, details)).encode())
        digest.update(pixels.tobytes())
        if known := self._ask("SELECT answer FROM answers WHERE question = ?", digest.digest()):
            return pickle.loads(known[0][0])
        answer = work_out()
        self._ask("INSERT OR IGNORE INTO answers VALUES (?, ?)", digest.digest(), pickle.dumps(answer))
        return answer

    def close(self):
        self.is_used = False
        with self._lock:
            self._file.close()

    def _ask(self, query, *values):
        with self._lock:
            return self._file.execute(query, values).fetchall()


def share_opencv(patch, answers):
    """Viola-Jones and SFace then see any pixels only once."""
    new_cascade, read_network = cv2.CascadeClassifier, cv2.dnn.readNetFromONNX

    class Cascade:
        def __init__(self, file):
            self._file, self._real = file, new_cascade(file)

        def detectMultiScale(self, image, *arguments, **options):
            detect = partial(self._real.detectMultiScale, image, *arguments, **options)
            return answers.to(image, (self._file, arguments, options), detect)

    class Embedder:
        def __init__(self, file):
            self._real = read_network(file)
            self.getUnconnectedOutLayersNames = self._real.getUnconnectedOutLayersNames

        def setInput(self, pixels):
            self._real.setInput(pixels)
            self._pixels = pixels

        def forward(self, names):
            return answers.to(self._pixels, names, partial(self._real.forward, names))

    patch.setattr(cv2, "CascadeClassifier", Cascade)
    patch.setattr(cv2.dnn, "readNetFromONNX", lambda file: (Embedder if Path(file) == EMBEDDER else read_network)(file))


class _Statements(LRUCache):
    """SQLAlchemy's keys begin with the engine's own dialect object, which is left out here."""

    def get(self, key, default=None):
        return super().get(key[1:], default)

    def __setitem__(self, key, compiled):
        super().__setitem__(key[1:], compiled)


def share_compiled_sql(patch):
    """All stores of one dialect then compile a statement only once, as one long-lived store would."""
    for dialect in (sqlite, postgres):
        options = {"compiled_cache": _Statements(2000)}
        patch.setattr(dialect, "create_engine", partial(sqlalchemy.create_engine, execution_options=options))
