"""Runs a front end over the public data sets, and arranges the faces into enrollments and tests."""

import csv
import functools
import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.accuracy_faults import FAULTS
from benchmarks.accuracy_parts import EVERYBODY
from facelearn.pipeline.faces import Box, Face, Image, Vectors
from facelearn.pipeline.frontends.orientation import find_upright
from facelearn.pipeline.frontends.protocols import FrontEnd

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


def see(front_end: FrontEnd, image: Image, *, video: bool = False, central: bool = False) -> Seen:
    """The largest face, or with `central` the one at the image's center, whoever else is there."""
    if video:
        faces = front_end.detect(image, min_size=MIN_SIZE)
    else:
        upright = find_upright(front_end, image, min_size=MIN_SIZE)
        image, faces = upright.photo, upright.faces
    center = Box(image.shape[1] // 2, image.shape[0] // 2, 1, 1)
    return seen_in(front_end, image, [face for face in faces if not central or face.box.shared_area(center)][:1])


def seen_in(front_end: FrontEnd, image: Image, faces: list[Face]) -> Seen:
    readings = [front_end.read(image, face) for face in faces]
    vectors = np.array([reading.vector for reading in readings], np.float32)
    qualities = np.array([reading.quality for reading in readings], np.float32)
    return Seen(vectors.reshape(-1, front_end.space.dimensions), qualities)


def frames(path: Path, step: int) -> Iterator[Image]:
    with av.open(path) as container:
        for frame in islice(container.decode(video=0), 0, None, step):
            yield frame.to_ndarray(format="bgr24")


def cached(front_end: FrontEnd, cache: Path | None, path: Path, manner: str, compute: Callable[[], Seen]) -> Seen:
    """What was seen in a file, kept under the feature space's id. Changes to detection or quality go unnoticed."""
    if cache is None:
        return compute()
    name = hashlib.sha256(manner.encode() + path.read_bytes()).hexdigest()[:24]
    file = cache / front_end.space.id / f"{name}.npy"
    if not file.exists():
        seen, partial = compute(), file.with_suffix(f".{os.getpid()}.npy")  # Runs may share a cache.
        file.parent.mkdir(parents=True, exist_ok=True)
        np.save(partial, np.column_stack([seen.vectors, seen.qualities]))
        partial.replace(file)
    rows = np.load(file)
    return Seen(rows[:, :-1], rows[:, -1])


def photo(
    front_end: FrontEnd, path: Path, cache: Path | None = None, *, central: bool = False, fault: str | None = None
) -> Seen:
    def compute() -> Seen:
        image = cv2.imread(str(path))
        return see(front_end, FAULTS[fault](image) if fault else image, central=central)

    return cached(front_end, cache, path, f"photo {central} {fault}", compute)


def clip(front_end: FrontEnd, path: Path, cache: Path | None = None, *, step: int = 3) -> Seen:
    def compute() -> Seen:
        return joined([see(front_end, frame, video=True) for frame in frames(path, step)])

    return cached(front_end, cache, path, f"clip {step}", compute)


def people_of(root: Path, part: slice) -> list[Path]:
    return sorted(filter(Path.is_dir, root.iterdir()))[part]


def folders(
    front_end: FrontEnd, root: Path, pattern: str, cache: Path | None = None, *, part: slice, fault: str | None = None
) -> dict[str, list[Seen]]:
    """The central faces of each subfolder's photos, with 2.pgm before 10.pgm."""
    return {
        folder.name: [
            photo(front_end, path, cache, central=True, fault=fault)
            for path in sorted(folder.glob(pattern), key=lambda path: (len(path.name), path.name))
        ]
        for folder in people_of(root, part)
    }


def first_photos(photos: dict[str, list[Seen]], count: int) -> Split:
    """Enrolls with each person's first photos, and tests on those after the fifth."""
    samples = {person: joined(own[:count]) for person, own in photos.items()}
    return Split(samples, [(person, seen) for person, own in photos.items() for seen in own[5:]])


class Pointing:
    """Pointing'04 within 30° of frontal: series 1 enrolls and series 2, taken at another time, tests."""

    def __init__(self, front_end: FrontEnd, root: Path, cache: Path | None = None, *, part: slice = EVERYBODY) -> None:
        with (root / "labels.csv").open() as file:
            self._paths = {
                (row["person"], int(row["series"]), int(row["tilt"]), int(row["pan"])): root / row["file"]
                for row in csv.DictReader(file)
            }
        self._photo = functools.cache(functools.partial(photo, front_end, cache=cache))
        self.people = sorted({person for person, *_ in self._paths})[part]

    def path(self, person: str, series: int, tilt: int, pan: int) -> Path:
        return self._paths[person, series, tilt, pan]

    def files(self) -> list[tuple[str, Path]]:
        poses = list(product((1, 2), ANGLES, ANGLES))
        return [(person, self.path(person, *pose)) for person in self.people for pose in poses]

    def photos(self, within: int) -> Split:
        tests = [(person, seen) for person in self.people for seen in self._poses(person, 2, within)]
        return Split(self._samples(within), tests)

    def visits(self, within: int, fault: str | None = None) -> Split:
        """Three neighbouring poses stand in for a visit. It counts if a face was found in each."""
        runs = [[(tilt, pan + turn) for turn in (-15, 0, 15)] for tilt, pan in product(ANGLES[1:-1], repeat=2)]
        visits = [
            (who, joined([self._seen(who, 2, *pose, fault) for pose in run])) for who in self.people for run in runs
        ]
        return Split(self._samples(within), [(person, visit) for person, visit in visits if len(visit) == 3])

    def spoiled(self, fault: str, *, as_visits: bool) -> Split:
        """Enrolls with good photos, and tests on the three level poses within 15°, spoiled."""
        runs = {who: [self._seen(who, 2, 0, pan, fault) for pan in ANGLES[1:-1]] for who in self.people}
        tests = [(who, seen) for who, run in runs.items() for seen in ([joined(run)] if as_visits else run)]
        return Split(self._samples(30), tests)

    def in_conditions(self, enrolled: Sequence[str | None], tested: Sequence[str | None]) -> Split:
        """Enrolls the poses within 15° under each of these faults, and tests those within 30° under each of those."""
        samples = {who: joined([s for f in enrolled for s in self._poses(who, 1, 15, f)]) for who in self.people}
        return Split(samples, [(who, s) for who in self.people for f in tested for s in self._poses(who, 2, 30, f)])

    def _samples(self, within: int) -> dict[str, Seen]:
        return {person: joined(self._poses(person, 1, within)) for person in self.people}

    def _poses(self, person: str, series: int, within: int, fault: str | None = None) -> list[Seen]:
        angles = [angle for angle in ANGLES if abs(angle) <= within]
        return [self._seen(person, series, *pose, fault) for pose in product(angles, repeat=2)]

    def _seen(self, person: str, series: int, tilt: int, pan: int, fault: str | None = None) -> Seen:
        return self._photo(self.path(person, series, tilt, pan), fault=fault)
