"""The files that a user means by a list of paths."""

from collections.abc import Iterable, Iterator
from pathlib import Path

LITTER = ("thumbs.db", "desktop.ini", "__macosx", "@eadir")


def entries(folder: Path) -> list[Path]:
    """Without what operating systems and archivers leave behind."""
    return sorted(
        path for path in folder.iterdir() if not path.name.startswith(".") and path.name.lower() not in LITTER
    )


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from files_in(entries(path))
        else:
            yield path
