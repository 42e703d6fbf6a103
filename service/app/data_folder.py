"""The files beside the database, through which the command line finds a running service."""

import secrets
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path

from facelearn.service.errors import Refusal


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = path / "facelearn.db"
        self.key_file = path / "api-key"
        self.models = path / "models"
        self.lock_file = path / "lock"
        self.url_file = path / "url"

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    def claim(self) -> AbstractContextManager[object]:
        """Locks the data folder for this process, or refuses if another process holds the lock.

        A service without Redis takes the lock, because it cannot share its work. The system releases the lock however
        the process ends.
        """
        from filelock import FileLock, Timeout

        self.create()
        try:
            return FileLock(self.lock_file, mode=0o600).acquire(blocking=False)
        except Timeout:
            raise Refusal(
                f"Another facelearn is serving from {self.path}. Stop it, or use another --data-dir."
            ) from None

    def stored_key(self) -> str | None:
        return _read(self.key_file)

    def stored_url(self) -> str | None:
        return _read(self.url_file)

    def make_key(self) -> str:
        key = secrets.token_hex(24)
        _write(self.key_file, key)
        return key

    def store_url(self, url: str) -> None:
        _write(self.url_file, url)


def _read(file: Path) -> str | None:
    return (file.read_text(encoding="utf-8-sig").strip() or None) if file.exists() else None


def _write(file: Path, text: str) -> None:
    """Writes a line of text to a file that only its owner can read. The file is replaced whole or not at all."""
    try:
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            draft = Path(scratch, file.name)
            draft.touch(mode=0o600)
            draft.write_text(f"{text}\n", encoding="utf-8")
            draft.replace(file)
    except OSError as error:
        raise Refusal(f"Cannot write {file}: {error.strerror}.") from None
