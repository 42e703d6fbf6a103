"""The faces for the first paper's experiment: features from two tables, or from people's own images."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facelearn.pipeline.evaluation.splitting import Split
from facelearn.pipeline.evaluation.survey import Item, Skipped, skipped
from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.media.clips import read_clip
from facelearn.pipeline.media.photos import read_photo
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.rejections import Reason, Rejected
from facelearn.pipeline.reproduction.tables import CannotReproduce, Table, read_table

SMALLEST_FACE = 24
AUTHORS_FILE = "learn.db"


class FaceTables(NamedTuple):
    """The training table and the test table. Labels count from 0, and each person's rows are in frame order."""

    train: Table
    test: Table

    def validation(self, third: int) -> "FaceTables":
        """Tables for validation, whose test is one contiguous third of each person's training rows.

        The real test thus stays unseen.
        """
        held = np.zeros(len(self.train.labels), bool)
        for person in np.unique(self.train.labels):
            held[np.array_split(np.flatnonzero(self.train.labels == person), 3)[2 - third]] = True
        if held.all() or not held.any():
            raise CannotReproduce("Validation takes three training faces a person.")
        return FaceTables(self.train.take(~held), self.train.take(held))


def holds_tables(folder: Path) -> bool:
    return any(path.is_file() for path in (_table(folder, "train"), _table(folder, "test"), folder / AUTHORS_FILE))


def from_tables(folder: Path) -> FaceTables:
    if (folder / AUTHORS_FILE).exists() and not _table(folder, "train").exists():
        raise CannotReproduce(
            f"{folder / AUTHORS_FILE} is in its author's own binary format, which facelearn does not read. Save it as"
            " train.csv, and test.db as test.csv: a row for each face, with its features and then the person."
        )
    train = read_table(_table(folder, "train"), low=0, high=1)
    return _numbered(train, read_table(_table(folder, "test"), features=train.rows.shape[1], low=0, high=1))


def from_images(splits: Iterable[Split], limits: UploadLimits, left_out: list[Skipped]) -> FaceTables:
    """Build the tables from photos and clips, with the `paper` front end.

    Like the paper, it counts only the faces that were found.
    """
    front_end = load_front_end("paper")
    sides: tuple[list[tuple[Vectors, str]], list[tuple[Vectors, str]]] = [], []
    for split in splits:
        train, test = (list(_faces(items, front_end, limits, left_out)) for items in (split.enrollment, split.test))
        for side, faces in zip(sides, (train, test), strict=True):
            side += [(face, split.person) for face in faces if train]
    if not all(sides):
        raise CannotReproduce("Nobody has a face to learn and another to test on.")
    vectors = (front_end.space.learner_input(np.array([face for face, _ in side])) for side in sides)
    names = (np.array([name for _, name in side]) for side in sides)
    return _numbered(*(Table(rows.astype(np.float64), labels) for rows, labels in zip(vectors, names, strict=True)))


def _table(folder: Path, name: str) -> Path:
    usual, tabbed = folder / f"{name}.csv", folder / f"{name}.tsv"
    return tabbed if tabbed.exists() and not usual.exists() else usual


def _faces(items: list[Item], front_end: FrontEnd, limits: UploadLimits, left_out: list[Skipped]) -> Iterator[Vectors]:
    for item in items:
        try:
            with item.path.open("rb") as file:
                images = read_clip(file, limits) if item.is_clip else [read_photo(file, limits)]
                look = front_end.detect if item.is_clip else front_end.find
                frames = [[front_end.read(i, f).vector for f in look(i, min_size=SMALLEST_FACE)[:1]] for i in images]
            if not any(frames):
                raise Rejected(Reason.NO_FACE, "No face was found.")
        except (Rejected, OSError) as error:
            left_out.append(skipped(item.path, error))
        else:
            start, stop = (round(share * len(frames)) for share in item.span)
            yield from (face for frame in frames[start:stop] for face in frame)


def _numbered(train: Table, test: Table) -> FaceTables:
    people = list(dict.fromkeys(train.labels.tolist()))
    if len(people) < 2:
        raise CannotReproduce("It takes two people to learn.")
    if strangers := sorted(set(test.labels.tolist()) - set(people)):
        raise CannotReproduce(f"The test has a person who is not among those to learn: {strangers[0]!r}.")
    numbers = {person: number for number, person in enumerate(people)}
    return FaceTables(*(Table(t.rows, np.array([numbers[label] for label in t.labels])) for t in (train, test)))
