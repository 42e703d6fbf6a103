"""`facelearn.Gallery`, the library's class for enrolling people and naming faces."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Literal, Self

import numpy as np

from facelearn.models.cores import core_budget
from facelearn.models.openset.index import GalleryIndex, SampleTable
from facelearn.pipeline.bodies.loading import BODY_FILES, load_body_detector
from facelearn.pipeline.bodies.protocols import BodyDetector
from facelearn.pipeline.cameras.addresses import Address
from facelearn.pipeline.cameras.broadcasts import Broadcast
from facelearn.pipeline.engine import saving
from facelearn.pipeline.engine.defaults import FPS, LONGEST_NAME, MIN_FACE, VISIT_GAP
from facelearn.pipeline.engine.inputs import File, Photo, decoded, each_of, image_of, opened
from facelearn.pipeline.engine.results import Match, Matches, Visit, match_of, visit_of
from facelearn.pipeline.engine.scanning import FrameSource, Scanner
from facelearn.pipeline.engine.watching import Watcher
from facelearn.pipeline.enrollment.samples import from_file, from_photo
from facelearn.pipeline.faces import Box
from facelearn.pipeline.frontends.table import FRONT_ENDS, RECOMMENDED, load_front_end
from facelearn.pipeline.inference.devices import CPU
from facelearn.pipeline.inference.downloads import fetch, links
from facelearn.pipeline.inference.model_files import ModelFile
from facelearn.pipeline.inference.table import DEFAULT_RUNTIME
from facelearn.pipeline.media.photos import reshaped
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.media.videos import Video
from facelearn.pipeline.names import checked_name, name_key
from facelearn.pipeline.recognition.naming import Naming
from facelearn.pipeline.recognition.photos import name_faces
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.rejections import Rejected
from facelearn.pipeline.shots.photos import faces_in
from facelearn.pipeline.shots.shots import Shot
from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.pipeline.visits.loop import VisitLoop

Folder = str | os.PathLike[str] | None


class Gallery:
    """Holds the people whom you enroll, and names their faces in photos and videos.

    It runs the service's own pipeline, with no server and no database. Without a `model_dir`, the networks are
    downloaded once, into `~/.facelearn/models`. `strictness` runs from −1, for fewer misses, to 1, for fewer false
    names. `runtime` says what runs the networks, and `device` says where.
    """

    def __init__(
        self,
        front_end: str = RECOMMENDED,
        model_dir: Folder = None,
        *,
        strictness: float = 0,
        runtime: str = DEFAULT_RUNTIME,
        device: str = CPU,
    ) -> None:
        files = FRONT_ENDS[front_end].model_files if front_end in FRONT_ENDS else ()
        folder = _folder_with(files, model_dir) if files else None
        self._front_end = load_front_end(front_end, model_dir=folder, runtime=runtime, device=device)
        self._model_dir, self._runtime, self._device = model_dir, runtime, device
        self._bodies: BodyDetector | None = None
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
        """Everybody's names, in the order of their first enrollment."""
        return list(self._names.values())

    def enroll(
        self,
        name: str,
        photos: Photo | Iterable[Photo],
        *,
        box: Box | None = None,
        face: Literal["largest"] | None = None,
        aspect: str | None = None,
    ) -> int:
        """Learn a person from photos, clips or a folder of them, and return the number of new samples.

        If the name is enrolled already, that person gets more samples. A photo must show one face, unless you pick one:
        pass the `box` of a match, or pass `face="largest"`, which works if no other face is nearly as large. An
        unusable file gives a warning. If all are unusable, ValueError is raised. `aspect` means the same as in `scan`.
        """
        if face not in (None, "largest"):
            raise ValueError(f"face must be 'largest' or None, not {face!r}.")
        name, shots, faults = checked_name(name, LONGEST_NAME), list[Shot](), []
        for number, photo in enumerate(each_of(photos)):
            try:
                shots += self._shots_in(photo, None if box is None else Box(*box), aspect, largest=face == "largest")
            except Rejected as rejected:
                faults.append(f"{photo if isinstance(photo, str | os.PathLike) else f'Photo {number}'}: {rejected}")
        if not shots:
            raise ValueError(" ".join(faults) or "There is no photo.")
        for fault in faults:
            warnings.warn(fault, stacklevel=2)
        return self._add(name, shots)

    def recognize(self, photo: Photo, *, closed_set: bool = False) -> list[Match]:
        """Name the faces in a photo. Returns a `Match(box, name, score)` for each face, largest first.

        Pass `closed_set=True` if everybody in the picture is enrolled. Each usable face then gets a name. `scan` and
        `watch` take the same option.
        """
        faces = faces_in(self._front_end, image_of(photo), min_face=MIN_FACE)
        decided = name_faces(self._recognizer, faces, closed_set=closed_set)
        return Matches(match_of(box, decision, shot.crop.jpeg, self._names) for box, shot, decision in decided)

    def scan(
        self,
        video: File,
        *,
        gap: float = VISIT_GAP,
        bodies: bool = False,
        closed_set: bool = False,
        aspect: str | None = None,
    ) -> Iterator[Visit]:
        """Find who appears in a video file, or in a stream at a URL.

        Yields each `Visit(name, start, end, score)` once it is over. A visit ends after `gap` seconds out of sight.
        With `bodies`, somebody who shows no face makes a visit too. `aspect` is the true shape of a picture that a
        recorder has squeezed, such as "16:9". If the faces look squeezed, a warning suggests a value for it.
        """
        detector = self._body_detector() if bodies else None
        scanner = Scanner(
            front_end=self._front_end,
            recognizer=self._recognizer,
            bodies=detector,
            gap=gap,
            closed_set=closed_set,
            aspect=aspect,
        )
        suggested = list[str]()
        with ExitStack() as held:
            source: FrameSource
            if isinstance(video, str) and "://" in video:
                source = Broadcast(Address.of_url(video), fps=FPS)
            else:
                source = held.enter_context(Video(held.enter_context(opened(video)), threads=core_budget()))
            for visit in held.enter_context(closing(scanner.visits(source, on_squeezed=suggested.append))):
                yield visit_of(visit, self._names)
        if source.fault:
            warnings.warn(source.fault, stacklevel=2)
        if suggested:
            warnings.warn(f'Its faces look squeezed. Scan it with aspect="{suggested[0]}".', stacklevel=2)

    def watch(
        self, *, gap: float = VISIT_GAP, bodies: bool = False, bgr: bool = False, closed_set: bool = False
    ) -> Watcher:
        """Return a `Watcher`, which follows people through frames that you read yourself.

        Pass `bgr=True` if the frames are arrays as OpenCV gives them.
        """
        reporter = TrackReporter(self._front_end, min_face=MIN_FACE, bodies=self._body_detector() if bodies else None)
        return Watcher(VisitLoop(reporter, self._recognizer, gap=gap, closed_set=closed_set), self._names, bgr=bgr)

    def forget(self, name: str) -> None:
        """Remove all that is held on a person. An unknown name changes nothing."""
        if (label := self._labels.pop(name_key(name), None)) is not None:
            del self._names[label], self._shots[label]
            self._publish(label, [])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the gallery to one file of plain arrays: its names, face crops and vectors, and the format's version."""
        people = {self._names[label]: shots for label, shots in self._shots.items()}
        saved = saving.SavedGallery(self._front_end.name, self._front_end.space.id, self._recognizer.strictness, people)
        saving.write(Path(path).expanduser(), saved)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        model_dir: Folder = None,
        *,
        runtime: str = DEFAULT_RUNTIME,
        device: str = CPU,
    ) -> Self:
        """Load a gallery that `save` wrote.

        If this release describes faces by other features, the vectors are computed again from the saved crops.
        """
        saved = saving.read(Path(path).expanduser())
        self = cls(saved.front_end, model_dir, strictness=saved.strictness, runtime=runtime, device=device)
        for name, shots in saved.people.items():
            self._add(name, shots if saved.space == self._front_end.space.id else list(map(self._read_anew, shots)))
        return self

    def _read_anew(self, shot: Shot) -> Shot:
        """The shot with its vector and quality computed again from its crop.

        If no face is found in the crop, the shot is kept with a vector that resembles nobody.
        """
        nothing = np.zeros(self._front_end.space.dimensions, np.float32), 0.0
        return Shot(shot.crop, *(shot.crop.read(self._front_end) or nothing))

    def _body_detector(self) -> BodyDetector:
        if self._bodies is None:
            try:
                folder = _folder_with(BODY_FILES, self._model_dir)
                self._bodies = load_body_detector(folder, runtime=self._runtime, device=self._device)
            except ValueError as error:
                raise ValueError(f"{error}. It is at:{links(BODY_FILES)}" if self._model_dir else error) from None
        return self._bodies

    def _shots_in(self, photo: Photo, box: Box | None, aspect: str | None, *, largest: bool) -> list[Shot]:
        if (image := decoded(photo)) is not None:
            image = reshaped(image, aspect)
            return from_photo(image, self._front_end, min_face=MIN_FACE, box=box, largest=largest).shots
        with opened(photo) as file:
            return from_file(
                file, self._front_end, UploadLimits(), min_face=MIN_FACE, box=box, largest=largest, aspect=aspect
            ).shots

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


def _folder_with(files: Sequence[ModelFile], given: Folder) -> Path:
    """The folder that holds these model files.

    A given folder is returned as it is. Otherwise the files are downloaded into `~/.facelearn/models`.
    """
    if given is not None:
        return Path(given).expanduser()
    (home := Path("~/.facelearn").expanduser()).mkdir(mode=0o700, exist_ok=True)
    try:
        fetch(files, home / "models")
    except ValueError as error:
        raise ValueError(f"{error}\nPut these files in a folder, and give it as model_dir:{links(files)}") from None
    return home / "models"
