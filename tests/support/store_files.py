"""Looking into SQLite's files without harming a store that this process has open.

When a process closes a file, it loses every lock that it holds on that file, SQLite's included. The next process to
open the store then believes that it is alone. It truncates the `-shm` file that this process has mapped, which can end
in a bus error, and it deletes the log that this process still writes to.
"""

import subprocess
from pathlib import Path

MAPPED = Path("/proc/self/maps")


def stored_bytes(data_dir):
    """The contents of all files in a data folder, read by another process."""
    files = [file for file in data_dir.glob("*") if file.is_file()]
    return subprocess.run(["cat", *files], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True).stdout


def protect_open_stores(event, arguments):
    """An audit hook that turns the rare crash into a certain failure, on systems that list what is mapped."""
    if event == "open" and "facelearn.db" in str(arguments[0]) and MAPPED.exists():
        file = Path(arguments[0]).resolve()
        if f"{file.with_name('facelearn.db-shm')}\n" in MAPPED.read_text():
            raise AssertionError(f"Opening {file} would drop SQLite's locks on it. Use stored_bytes().")
