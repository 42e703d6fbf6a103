"""Which of a person's files enroll them and which test them, and who is a stranger when."""

import os
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from facelearn.pipeline.evaluation.survey import Item

ROUNDS = 5
EARLY, LATE = (0.0, 0.45), (0.55, 1.0)
"""The parts of a person's only clip that enroll and that test them, as shares of its length.

There is a gap between them, since the frames on both sides of a plain cut would be all but the same.
"""


class By(StrEnum):
    """The ways to split a person's files, from the most trustworthy to the least."""

    SUBFOLDER = "subfolder"
    CLIP = "clip"
    PHOTO = "photo"
    TIME = "time"
    NOTHING = "nothing"


@dataclass(frozen=True)
class Split:
    person: str
    by: By
    enrollment: list[Item]
    test: list[Item]


def split(items: Iterable[Item], seed: int) -> list[Split]:
    people: dict[str, list[Item]] = {}
    for item in sorted(items, key=lambda item: (item.person, item.path)):
        people.setdefault(item.person, []).append(item)
    # Each person has a generator of their own, so that adding somebody leaves the others' splits as they were.
    return [_split(person, own, random.Random(os.fsencode(f"{seed} {person}"))) for person, own in people.items()]


def rounds(people: Sequence[str], seed: int) -> list[list[str]]:
    """Who is enrolled in each round. Everybody is left out of exactly one, unless there is nobody else to enroll."""
    if len(people) == 1:
        return [list(people)]
    order, count = random.Random(seed).sample(people, len(people)), min(ROUNDS, len(people))
    return [sorted(set(people) - set(order[start::count])) for start in range(count)]


def _split(person: str, items: list[Item], generator: random.Random) -> Split:
    if len(items) == 1:
        if items[0].is_clip:
            return Split(person, By.TIME, [replace(items[0], span=EARLY)], [replace(items[0], span=LATE)])
        return Split(person, By.NOTHING, [], items)
    by, groups = By.SUBFOLDER, _subfolders(items)
    if len(groups) == 1:
        clips, photos = [[item] for item in items if item.is_clip], [item for item in items if not item.is_clip]
        if clips:
            by, groups = By.CLIP, [*clips, photos] if photos else clips
        else:
            by, groups = By.PHOTO, [[photo] for photo in photos]
        generator.shuffle(groups)
    half = len(groups) // 2
    enrollment, test = ([item for group in side for item in group] for side in (groups[:half], groups[half:]))
    return Split(person, by, enrollment, test)


def _subfolders(items: list[Item]) -> list[list[Item]]:
    """The items of each subfolder, at the first level where the files' paths differ, in order of name.

    Files that lie loose at that level come first, as if they were one more subfolder.
    """
    shared = os.path.commonpath([item.path.parent for item in items])
    groups: dict[tuple[str, ...], list[Item]] = {}
    for item in items:
        groups.setdefault(item.path.parent.relative_to(shared).parts[:1], []).append(item)
    return [groups[name] for name in sorted(groups)]
