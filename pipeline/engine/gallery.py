"""`facelearn.Gallery`."""

import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

import numpy as np

from facelearn.models.openset.index import GalleryIndex, SampleTable
from facelearn.pipeline.engine import saving
from facelearn.pipeline.engine.defaults import LONGEST_NAME, MIN_FACE, VISIT_GAP
from facelearn.pipeline.engine.inputs import File, Photo, decoded, opened
from facelearn.pipeline.engine.results import Match, Matches, Visit
from facelearn.pipeline.engine.scanning import Scanner
from facelearn.pipeline.enrollment.samples import from_file, from_photo
from facelearn.pipeline.faces import Box
from facelearn.pipeline.frontends.table import FRONT_ENDS, RECOMMENDED, load_front_end
from facelearn.pipeline.inference.downloads import fetch, links
from facelearn.pipeline.media.photos import read_photo
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.media.videos import Video
from facelearn.pipeline.names import checked_name, name_key
from facelearn.pipeline.recognition.naming import Naming
from facelearn.pipeline.recognition.photos import name_faces
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.rejections import Rejected
from facelearn.pipeline.shots.photos import faces_in
from facelearn.pipeline.shots.shots import Shot

Folder = str | os.PathLike[str] | None


class Gallery:
    """People whom you enroll, and the service's own pipeline to name them, with no server and no database.

    Without a `model_dir`, `deep` downloads its two files into `~/.facelearn/models`, once. `strictness` runs from −1,
    for fewer misses, to 1, for fewer false names.
    """

    def __init__(self, front_end: str = RECOMMENDED, model_dir: Folder = None, *, strictness: float = 0) -> None:
        self._front_end = load_front_end(front_end, model_dir=_models(front_end, model_dir))
        space = self._front_end.space
        self._index = GalleryIndex(space.dimensions)
        self._recognizer = Recognizer(space, Naming(space, self._index), self._index, strictness)
        self._labels: dict[str, int] = {}
        self._names: dict[int | None, str] = {}
        self._shots: dict[int, list[Shot]] = {}
        self._latest = 0

    def __repr__(self) -> str:
        return f"<Gallery of {len(self._names)} people, {self._front_end.name}>"

    @property
    def names(self) -> list[str]:
        """Everybody, in the order of their first enrollment."""
        return list(self._names.values())

    def enroll(self, name: str, photos: Photo | Iterable[Photo], *, box: Box | None = None) -> int:
        """Learn a person from photos and clips, and return the number of new samples. A known name gets more.

        A photo must show one face, unless the `box` of a match picks it. An unusable one gives a warning, or ValueError
        if all are.
        """
        name, shots, faults = checked_name(name, LONGEST_NAME), list[Shot](), []
        is_one = (
            not isinstance(photos, Iterable) or isinstance(photos, str | bytes | bytearray) or hasattr(photos, "read")
        )
        is_one |= isinstance(photos, np.ndarray) and photos.ndim < 4
        for number, photo in enumerate([photos] if is_one else photos):  # type: ignore[arg-type]
            try:
                shots += self._shots_in(photo, box)  # type: ignore[arg-type]
            except Rejected as rejected:
                faults.append(f"{photo if isinstance(photo, str | os.PathLike) else f'Photo {number}'}: {rejected}")
        if not shots:
            raise ValueError(" ".join(faults) or "There is no photo.")
        for fault in faults:
            warnings.warn(fault, stacklevel=2)
        return self._add(name, shots)

    def recognize(self, photo: Photo) -> list[Match]:
        """A `Match(box, name, score)` for each face, largest first."""
        if (image := decoded(photo)) is None:
            with opened(photo) as file:
                image = read_photo(file, UploadLimits())
        faces = name_faces(self._recognizer, faces_in(self._front_end, image, min_face=MIN_FACE))
        return Matches(
            Match(box, self._names.get(decision.label), decision.score, shot.crop.jpeg) for box, shot, decision in faces
        )

    def scan(self, video: File, *, gap: float = VISIT_GAP) -> Iterator[Visit]:
        """Each `Visit(name, start, end, score)` once it is over. One ends after `gap` seconds out of sight."""
        scanner = Scanner(front_end=self._front_end, recognizer=self._recognizer, gap=gap)
        with opened(video) as file, Video(file, threads=0) as recording:
            for visit in scanner.visits(recording):
                yield Visit(self._names.get(visit.label), visit.first_seen, visit.last_seen, visit.score)
        if recording.fault:
            warnings.warn(recording.fault, stacklevel=2)

    def forget(self, name: str) -> None:
        """Remove all that is held on a person. An unknown name changes nothing."""
        if (label := self._labels.pop(name_key(name), None)) is not None:
            del self._names[label], self._shots[label]
            self._publish(label, [])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write names, face crops and vectors to one file of plain arrays, with a version."""
        people = {self._names[label]: shots for label, shots in self._shots.items()}
        saved = saving.SavedGallery(self._front_end.name, self._front_end.space.id, self._recognizer.strictness, people)
        saving.write(Path(path).expanduser(), saved)

    @classmethod
    def load(cls, path: str | os.PathLike[str], model_dir: Folder = None) -> Self:
        """A saved gallery. If this release has other features, they are computed from its crops."""
        saved = saving.read(Path(path).expanduser())
        self = cls(saved.front_end, model_dir, strictness=saved.strictness)
        for name, shots in saved.people.items():
            self._add(name, shots if saved.space == self._front_end.space.id else list(map(self._read_anew, shots)))
        return self

    def _read_anew(self, shot: Shot) -> Shot:
        """A crop in which no face is found now is kept, and resembles nobody."""
        nothing = np.zeros(self._front_end.space.dimensions, np.float32), 0.0
        return Shot(shot.crop, *(shot.crop.read(self._front_end) or nothing))

    def _shots_in(self, photo: Photo, box: Box | None) -> list[Shot]:
        if (image := decoded(photo)) is not None:
            return from_photo(image, self._front_end, min_face=MIN_FACE, box=box).shots
        with opened(photo) as file:
            return from_file(file, self._front_end, UploadLimits(), min_face=MIN_FACE, box=box).shots

    def _add(self, name: str, shots: list[Shot]) -> int:
        self._latest += 1
        label = self._labels.setdefault(name_key(name), self._latest)
        self._names.setdefault(label, name)
        before = self._shots.get(label, [])
        self._shots[label] = list({shot.crop.jpeg: shot for shot in (*before, *shots)}.values())
        self._publish(label, self._shots[label])
        return len(self._shots[label]) - len(before)

    def _publish(self, label: int, shots: list[Shot]) -> None:
        vectors = np.array([shot.vector for shot in shots], np.float32).reshape(-1, self._front_end.space.dimensions)
        self._index.replace([label], SampleTable.of(vectors, [label] * len(shots), [shot.quality for shot in shots]))


def _models(front_end: str, given: Folder) -> Path | None:
    if given is not None or front_end not in FRONT_ENDS or not (files := FRONT_ENDS[front_end].model_files):
        return None if given is None else Path(given).expanduser()
    (home := Path("~/.facelearn").expanduser()).mkdir(mode=0o700, exist_ok=True)
    try:
        fetch(files, home / "models")
    except ValueError as error:
        raise ValueError(f"{error}\nPut these files in a folder, and give it as model_dir:{links(files)}") from None
    return home / "models"
