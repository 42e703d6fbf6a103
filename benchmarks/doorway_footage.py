"""The doorway's video as poorer cameras would give it, with the place of each face in each frame."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.accuracy_data import frames
from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.images import color, gray, resized

RATE = 30
BITS = 2_000_000
TAKES = 3
"""A camera analyses every third frame. Each take begins one frame later, so that it gets other ones."""

Faces = dict[str, Box]


def _dark(image: Image, _: Faces) -> Image:
    """Gray, at a third of the light, with a sensor's noise."""
    noise = np.random.default_rng(int(image.sum())).normal(0, 3, image.shape[:2])
    return color(np.clip(gray(image) / 3 + noise, 0, 255).astype(np.uint8))


def _covered(image: Image, faces: Faces) -> Image:
    """With a dark oval over each labelled head."""
    image = image.copy()
    for box in faces.values():
        cv2.ellipse(image, (box.center, (1.5 * box.width, 1.5 * box.height), 0), (28, 24, 24), cv2.FILLED)
    return image


def _squeezed(image: Image, _: Faces) -> Image:
    return resized(image, image.shape[1] // 2, image.shape[0])


def _woven(images: Iterator[Image]) -> Iterator[Image]:
    """Half as many frames, each with the even rows of one picture and the odd rows of the next."""
    for first, second in zip(images, images, strict=False):
        first[1::2] = second[1::2]
        yield first


VARIANTS: dict[str, Callable[[Image, Faces], Image]] = {
    "plain": lambda image, _: image,
    "dark": _dark,
    "half": lambda image, _: resized(image, image.shape[1] // 2, image.shape[0] // 2),
    "covered": _covered,
    "interlaced": lambda image, _: image,
    "squeezed": _squeezed,
    "stretched": _squeezed,
}


@dataclass(frozen=True)
class Film:
    path: Path
    faces: dict[int, Faces]
    """By frame, and then by person."""
    aspect: str | None = None
    """The setting that it is played with."""

    def at(self, time: float) -> Faces:
        return self.faces.get(round(time * RATE), {})

    def leaves_at(self, person: str) -> float:
        return max(frame for frame, faces in self.faces.items() if person in faces) / RATE


class Doorway:
    def __init__(self, root: Path, folder: Path) -> None:
        """The films are kept in the folder."""
        self._video, self._folder = root / "door.mp4", folder
        self.portraits = {path.stem: path for path in sorted((root / "portraits").iterdir())}
        """Of the people whose walk is complete. They are the ones who are counted."""
        self._faces = defaultdict[int, Faces](dict)
        with (root / "labels.csv").open() as file:
            for row in csv.DictReader(file):
                box = Box(*(int(row[key]) for key in ("x", "y", "width", "height")))
                self._faces[int(row["frame"])][row["person"]] = box

    def film(self, variant: str, take: int = 0) -> Film:
        scale = 0.5 if variant == "half" else 1
        across = 0.5 if variant == "squeezed" else 1

        def placed(box: Box) -> Box:
            return Box(round(across * box.x), box.y, round(across * box.width), box.height).scaled(scale)

        faces = {n - take: {who: placed(box) for who, box in own.items()} for n, own in self._faces.items()}
        if (variant, take) == ("plain", 0):
            return Film(self._video, faces)
        if not (path := self._folder / f"doorway-{variant}-{take}.mp4").exists():
            self._write(path.with_suffix(".draft"), variant, take).replace(path)
        return Film(path, faces, "4:3" if variant == "stretched" else None)

    def _write(self, path: Path, variant: str, take: int) -> Path:
        numbered = islice(enumerate(frames(self._video, 1)), take, None)
        images: Iterator[Image] = (VARIANTS[variant](image, self._faces.get(n, {})) for n, image in numbered)
        rate, options = RATE, {"preset": "veryfast", "bf": "0", "threads": "1"}
        if variant == "interlaced":
            images, rate, options = _woven(images), RATE // 2, options | {"flags": "+ilme+ildct"}
        with av.open(path, "w", "mp4") as container:
            stream = container.add_stream("libx264", rate, options)
            stream.bit_rate = BITS
            for number, image in enumerate(images):
                if number == 0:
                    stream.codec_context.height, stream.codec_context.width = image.shape[:2]
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
            container.mux(stream.encode(None))
        return path
