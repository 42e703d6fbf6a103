"""The files that a user means by a list of paths."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import normalize

from facelearn.pipeline.media.litter import is_litter
from facelearn.pipeline.names import name_key
from facelearn.service.cli.output import complain

if TYPE_CHECKING:
    from facelearn.pipeline.evaluation.survey import Skipped

LISTED = 10


def entries(folder: Path) -> list[Path]:
    """List a folder, without the hidden files and folders that operating systems leave behind.

    A skipped folder is reported, since the user might have meant to include it.
    """
    kept = []
    for path in sorted(folder.iterdir()):
        if not is_litter(path):
            kept.append(path)
        elif path.is_dir():
            _say_skipped(path.name)
    return kept


@cache
def _say_skipped(name: str) -> None:
    complain(f"Skipped every folder called {name}: it is hidden, or a system makes it.")


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from files_in(entries(path))
        else:
            yield path


def people_in(folder: Path) -> dict[Path, str]:
    """Map each subfolder to its person's name.

    Names that the service treats as the same name get one spelling here, which is the first.
    """
    names: dict[str, str] = {}
    subfolders = (path for path in entries(folder) if path.is_dir())
    return {path: names.setdefault(name_key(path.name), normalize("NFC", path.name)) for path in subfolders}


def people_files(folder: Path, skipped: list["Skipped"]) -> list[tuple[str, Path]]:
    people = people_in(folder).items()
    return [(person, path) for subfolder, person in people for path in _files(subfolder, [folder.resolve()], skipped)]


def list_skipped(skipped: list["Skipped"]) -> None:
    for file in skipped[:LISTED]:
        complain(f"Skipped {file.path}: {file.detail}")
    if len(skipped) > LISTED:
        reasons = ", ".join(f"{n} {reason}" for reason, n in Counter(file.reason for file in skipped).most_common())
        complain(f"Skipped {len(skipped)} files in all: {reasons}.")


def _files(folder: Path, above: list[Path], skipped: list["Skipped"]) -> Iterator[Path]:
    from facelearn.pipeline.evaluation import survey

    try:
        # Such a link would never end, and could give this person everybody else's files.
        if folder.is_symlink() and any(path.is_relative_to(folder.resolve()) for path in above):
            raise OSError("It is a link to a folder above it")
        for path in entries(folder):
            yield from _files(path, [*above, folder.resolve()], skipped) if path.is_dir() else [path]
    except OSError as error:
        skipped.append(survey.skipped(folder, error))
