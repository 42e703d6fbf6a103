"""A temporary folder for a file that is still being written.

If a command is killed and leaves its folder behind, the next command removes that folder.
"""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

PREFIX = "facelearn-draft-"
NO_LOCK = (OSError, NotImplementedError)
"""What taking a lock raises if another process holds the lock, or if the file system has no locks."""


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Make a new folder in `parent` that only its owner can read, and remove it when the block ends."""
    for other in parent.glob(PREFIX + "[0-9a-f]" * 16):
        with suppress(*NO_LOCK), _holding(other):
            shutil.rmtree(other)
    folder = parent / f"{PREFIX}{secrets.token_hex(8)}"
    with ExitStack() as held:
        with suppress(*NO_LOCK):  # Before the folder exists, so that nobody takes it for a dead command's.
            held.enter_context(_holding(folder))
        folder.mkdir(mode=0o700)
        held.callback(shutil.rmtree, folder)
        yield folder


@contextmanager
def _holding(folder: Path) -> Iterator[None]:
    """Hold the lock beside a folder. The system releases it however the process ends."""
    from filelock import FileLock

    file = folder.with_suffix(".lock")
    lock = FileLock(file, mode=0o600).acquire(blocking=False)
    try:
        with lock:
            yield
    finally:
        file.unlink(missing_ok=True)
