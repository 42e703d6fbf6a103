"""A gallery's file: plain arrays in NumPy's .npz. It holds the crops, so a later release can read them anew."""

import tempfile
import zlib
from dataclasses import astuple
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from facelearn.pipeline.faces import Box
from facelearn.pipeline.shots.shots import Crop, Shot

VERSION = 1


class SavedGallery(NamedTuple):
    front_end: str
    space: str
    strictness: float
    people: dict[str, list[Shot]]


def write(path: Path, saved: SavedGallery) -> None:
    """Write a gallery's file. It is written whole or not at all, and only its owner may read it."""
    shots = [shot for own in saved.people.values() for shot in own]
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        (draft := Path(scratch, "gallery")).touch(mode=0o600)
        with draft.open("wb") as file:
            np.savez(
                file,
                allow_pickle=False,
                version=VERSION,
                front_end=saved.front_end,
                space=saved.space,
                strictness=saved.strictness,
                names=np.array([name for name, own in saved.people.items() for _ in own], str),
                vectors=np.array([shot.vector for shot in shots], np.float32),
                qualities=np.array([shot.quality for shot in shots], np.float64),
                boxes=np.array([astuple(shot.crop.box) for shot in shots], np.int64),
                jpegs=np.frombuffer(b"".join(shot.crop.jpeg for shot in shots), np.uint8),
                jpeg_sizes=np.array([len(shot.crop.jpeg) for shot in shots], np.int64),
            )
        draft.replace(path)


def read(path: Path) -> SavedGallery:
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file) as arrays:
                if (version := int(arrays["version"])) == VERSION:
                    return _gallery(dict(arrays))
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
            raise ValueError(f"{path} is damaged, or was not written by Gallery.save: {error}") from None
    raise ValueError(f"{path} has version {version}, from a newer facelearn; upgrade this one.")


def _gallery(arrays: dict[str, np.ndarray]) -> SavedGallery:
    jpegs, people = np.split(arrays["jpegs"], arrays["jpeg_sizes"].cumsum())[:-1], dict[str, list[Shot]]()
    plain = (arrays[name].tolist() for name in ("names", "boxes", "qualities"))
    for name, box, quality, jpeg, vector in zip(*plain, jpegs, arrays["vectors"], strict=True):
        people.setdefault(name, []).append(Shot(Crop(jpeg.tobytes(), Box(*box)), vector, quality))
    return SavedGallery(str(arrays["front_end"]), str(arrays["space"]), float(arrays["strictness"]), people)
