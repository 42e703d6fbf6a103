"""Which of a user's files can take part in an evaluation."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from facelearn.pipeline.media.clips import read_clip
from facelearn.pipeline.media.photos import NotAPhoto, read_photo
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.rejections import Reason, Rejected

WHOLE = (0.0, 1.0)


class CannotEvaluate(Exception):
    """Raised when a folder cannot be evaluated. The message names the cause, for the user."""


@dataclass(frozen=True)
class Item:
    """A photo, a clip or a part of a clip."""

    person: str
    path: Path
    is_clip: bool
    span: tuple[float, float] = WHOLE
    """The part of a clip, in shares of its length."""


@dataclass(frozen=True)
class Skipped:
    path: Path
    reason: Reason
    detail: str


@dataclass
class Survey:
    items: list[Item] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def survey(files: Iterable[tuple[str, Path]], limits: UploadLimits) -> Survey:
    """Sort each person's files into those that can be used and those that are skipped.

    Unreadable files are skipped. Of identical files only the first is used, or none if they are filed under several
    people.
    """
    found = Survey()
    copies: dict[bytes, list[Item]] = {}
    for person, path in files:
        try:
            digest, is_clip = _look(path, limits)
        except (Rejected, OSError) as error:
            found.skipped.append(skipped(path, error))
        else:
            copies.setdefault(digest, []).append(Item(person, path, is_clip))
    for same in copies.values():
        people = sorted({item.person for item in same})
        if len(people) == 1:
            found.items.append(same.pop(0))
            detail = f"It is a copy of {found.items[-1].path.name}."
        else:
            detail = f"It is filed under several people: {', '.join(people)}."
        found.skipped += [Skipped(item.path, Reason.DUPLICATE, detail) for item in same]
    return found


def skipped(path: Path, error: Rejected | OSError) -> Skipped:
    if isinstance(error, OSError):
        return Skipped(path, Reason.UNREADABLE, f"{error.strerror or error}.")
    if error.reason is Reason.SEVERAL_FACES:  # An upload's remedy is a box, and a folder has no place for one.
        return Skipped(path, error.reason, "It shows several people, so it cannot enroll one. Crop it to the person.")
    return Skipped(path, error.reason, error.detail)


def _look(path: Path, limits: UploadLimits) -> tuple[bytes, bool]:
    """A digest of the file, and whether it is a clip.

    A photo's digest is that of its pixels, so that a copy with other tags is still a copy.
    """
    if not path.is_file():
        raise Rejected(Reason.UNREADABLE, "This is a broken link, or not an ordinary file.")
    with path.open("rb") as file:
        try:
            return hashlib.sha256(read_photo(file, limits, animations=False).tobytes()).digest(), False
        except NotAPhoto:
            next(read_clip(file, limits))
        file.seek(0)
        return hashlib.file_digest(file, "sha256").digest(), True
