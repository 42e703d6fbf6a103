"""Runs a front end over the public data sets, and arranges the faces into enrollments and tests."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

import av
import cv2
import numpy as np

from facelearn.pipeline.faces import Image, Vectors
from facelearn.pipeline.frontends import FrontEnd
from facelearn.pipeline.quality import quality

MIN_SIZE = 48
ANGLES = (-30, -15, 0, 15, 30)


@dataclass(frozen=True)
class Seen:
    """The faces found in a photo or a clip, in order. It is empty if the detector missed."""

    vectors: Vectors
    qualities: Vectors

    def __len__(self) -> int:
        return len(self.vectors)

    def spread(self, count: int) -> "Seen":
        rows = np.linspace(0, len(self) - 1, min(count, len(self))).astype(int)
        return Seen(self.vectors[rows], self.qualities[rows])


@dataclass(frozen=True)
class Split:
    samples: dict[str, Seen]
    """What each person would enroll with. Those not drawn are strangers."""
    tests: list[tuple[str, Seen]]


def joined(parts: list[Seen]) -> Seen:
    return Seen(np.concatenate([part.vectors for part in parts]), np.concatenate([part.qualities for part in parts]))


def see(front_end: FrontEnd, image: Image, *, video: bool = False) -> Seen:
    faces = (front_end.detect if video else front_end.find)(image, min_size=MIN_SIZE)[:1]
    vectors = np.array([front_end.describe(image, face) for face in faces], np.float32)
    qualities = np.array([quality(image, face) for face in faces], np.float32)
    return Seen(vectors.reshape(-1, front_end.space.dimensions), qualities)


def frames(path: Path, step: int) -> Iterator[Image]:
    with av.open(path) as container:
        for frame in islice(container.decode(video=0), 0, None, step):
            yield frame.to_ndarray(format="bgr24")


def clip(front_end: FrontEnd, path: Path) -> Seen:
    return joined([see(front_end, frame, video=True) for frame in frames(path, 3)])


def folders(front_end: FrontEnd, root: Path, pattern: str) -> dict[str, list[Seen]]:
    """Each subfolder's photos, with 2.pgm before 10.pgm."""
    return {
        folder.name: [
            see(front_end, cv2.imread(str(path)))
            for path in sorted(folder.glob(pattern), key=lambda path: (len(path.name), path.name))
        ]
        for folder in sorted(root.iterdir())
        if folder.is_dir()
    }


def first_photos(photos: dict[str, list[Seen]], count: int) -> Split:
    """Enrolls with each person's first photos, and tests on those after the fifth."""
    samples = {person: joined(own[:count]) for person, own in photos.items()}
    return Split(samples, [(person, photo) for person, own in photos.items() for photo in own[5:]])


class Pointing:
    """Pointing'04 within 30° of frontal: series 1 enrolls and series 2, taken at another time, tests."""

    def __init__(self, front_end: FrontEnd, root: Path) -> None:
        with (root / "labels.csv").open() as file:
            rows = {(r["person"], int(r["series"]), int(r["tilt"]), int(r["pan"])): r for r in csv.DictReader(file)}
        self._photos = {
            key: see(front_end, cv2.imread(str(root / row["file"])))
            for key, row in rows.items()
            if key[2] in ANGLES and key[3] in ANGLES
        }
        self._people = sorted({person for person, *_ in rows})

    def photos(self, within: int) -> Split:
        tests = [(person, photo) for person in self._people for photo in self._poses(person, 2, within)]
        return Split(self._samples(within), tests)

    def visits(self, within: int) -> Split:
        """Three neighbouring poses stand in for a visit. It counts if a face was found in each."""
        runs = [[(tilt, pan + turn) for turn in (-15, 0, 15)] for tilt, pan in product(ANGLES[1:-1], repeat=2)]
        visits = [(who, joined([self._photos[who, 2, *pose] for pose in run])) for who in self._people for run in runs]
        return Split(self._samples(within), [(person, visit) for person, visit in visits if len(visit) == 3])

    def _samples(self, within: int) -> dict[str, Seen]:
        return {person: joined(self._poses(person, 1, within)) for person in self._people}

    def _poses(self, person: str, series: int, within: int) -> list[Seen]:
        angles = [angle for angle in ANGLES if abs(angle) <= within]
        return [self._photos[person, series, *pose] for pose in product(angles, repeat=2)]
