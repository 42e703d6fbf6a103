"""Warnings about an enrollment's files.

A warning is put into words only when it is read, so that a name can be erased with its person.
"""

import re
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from facelearn.pipeline.names import name_key, search_key
from facelearn.service.store.enrollments import EnrollmentRow
from facelearn.service.store.erasure import FileMentions
from facelearn.service.store.passes import Standing, is_active
from facelearn.service.store.people import PersonRow

WORDS = {
    "unlike": "The face in {} is unlike this person's other samples. If it is somebody else's, delete or move what was "
    "stored from it, or both will get this name.",
    "bystanders": "There are other faces in {} too. Only the person who is in view the longest was learned.",
}
ERASED = "(name erased)"
SHORTEST = 4
"""The fewest Latin letters with which a word also counts inside another word, as in `gracehopper.jpg`."""


def warnings_of(row: EnrollmentRow, people: Mapping[int | None, PersonRow]) -> list[str]:
    """Returns all of an enrollment's warnings, in words.

    `people` holds the enrollment's person and the people whom its files resemble, as far as they still exist.
    """
    names: dict[str, list[str]] = {}
    for file, label in resemblances(row):
        if label in people:
            names.setdefault(file, []).append(_told_from(people.get(row.label), people[label]))
    resembling = (
        f"The face in {file} resembles {' and '.join(own)}. A face under two names may get either, or neither."
        for file, own in names.items()
    )
    remarks = (WORDS[kind].format(file) for kind, file in row.remarks)
    return [*resembling, *remarks, *row.warnings, *_why_unnamed(people.get(row.label))]


def _told_from(own: PersonRow | None, other: PersonRow) -> str:
    """The other person's name, with their external id if both have that name."""
    is_namesake = own is not None and name_key(own.name) == name_key(other.name)
    return f"{other.name} ({other.external_id})" if is_namesake and other.external_id else other.name


def _why_unnamed(person: PersonRow | None) -> list[str]:
    """Returns a warning if the person is inactive, and so will not be named.

    Enrolling a visitor who has come back does not admit them again.
    """
    if person is None or is_active(person, time.time()):
        return []
    if Standing.of(person).is_admitted:
        return ["This person's pass has ended, and they are not named until its end is moved or cleared."]
    return ["This person is inactive, and is not named until that changes."]


def resemblances(row: EnrollmentRow) -> list[tuple[str, int]]:
    """Returns each of an enrollment's files that resembles somebody, with that person's label.

    The first release noted one person, and no file.
    """
    return row.lookalikes or ([("these files", row.resembles)] if row.resembles else [])


def words_in(names: Iterable[str]) -> set[str]:
    """Returns the words in these names: runs of letters and runs of digits, without case or accents.

    A single Latin letter is no word.
    """
    runs = (run for name in names for run in re.findall(r"[^\W\d]+|\d+", search_key(name)))
    return {run for run in runs if len(run) > 1 or run.isdigit() or not run.isascii()}


def without_people(mentions: FileMentions, labels: Collection[int], words: set[str]) -> FileMentions:
    """Erases the name of each file that resembles one of these people, or is named with one of these words."""
    theirs = {file for file, label in mentions.lookalikes if label in labels}

    def kept(file: str) -> str:
        return ERASED if file in theirs or _has_one_of(file, words) else file

    return replace(
        mentions,
        rejected=[each | {"file": kept(each["file"])} for each in mentions.rejected],
        remarks=[(kind, kept(file)) for kind, file in mentions.remarks],
        lookalikes=[(kept(file), label) for file, label in mentions.lookalikes if label not in labels],
    )


def _has_one_of(file: str, words: set[str]) -> bool:
    humps = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", file)
    if file == ERASED or not words.isdisjoint(words_in([file, humps])):
        return True
    key = search_key(file)
    return any(word in key for word in words if len(word) >= SHORTEST or not word.isascii())
