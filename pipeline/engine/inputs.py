"""Accepts photos and videos in the forms that a program has them: paths, bytes, files, Pillow images and arrays."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias, cast

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from facelearn.pipeline.faces import Image
from facelearn.pipeline.media.litter import is_litter
from facelearn.pipeline.media.photos import pixels_of, read_photo
from facelearn.pipeline.media.uploads import UploadLimits

File: TypeAlias = str | os.PathLike[str] | bytes | BinaryIO
Photo: TypeAlias = File | PIL.Image.Image | NDArray[Any]


def decoded(photo: Photo) -> Image | None:
    """The pixels of an array or a Pillow image, or None for a file, which has yet to be decoded."""
    if isinstance(photo, np.ndarray):
        if photo.dtype != np.uint8 or not photo.size or photo.ndim < 2 or photo.shape[2:] not in ((), (1,), (3,), (4,)):
            raise ValueError(
                f"An array must be uint8, and height × width for gray or with a third axis for RGB or RGBA. "
                f"This one is {photo.dtype}, with the shape {photo.shape}."
            )
        if photo.shape[2:] == (3,):
            return np.asarray(cv2.cvtColor(photo, cv2.COLOR_RGB2BGR), np.uint8)
        return pixels_of(PIL.Image.fromarray(photo[..., 0] if photo.shape[2:] == (1,) else photo))
    return pixels_of(photo) if isinstance(photo, PIL.Image.Image) else None


def image_of(photo: Photo) -> Image:
    if (image := decoded(photo)) is not None:
        return image
    with opened(photo) as file:
        return read_photo(file, UploadLimits())


def each_of(photos: Photo | Iterable[Photo]) -> Iterator[Photo]:
    """Yield each photo, whether one or several are given. A folder stands for the files in it."""
    is_one = not isinstance(photos, Iterable) or isinstance(photos, str | bytes | bytearray) or hasattr(photos, "read")
    is_one |= isinstance(photos, np.ndarray) and photos.ndim < 4
    for photo in cast(Iterable[Photo], [photos] if is_one else photos):
        if isinstance(photo, str | os.PathLike) and (folder := Path(photo).expanduser()).is_dir():
            yield from _files_in(folder)
        else:
            yield photo


def _files_in(folder: Path) -> list[Path]:
    """The files in a folder, in order of name. Subfolders are left out, since they may well be other people's."""
    files = [path for path in sorted(folder.iterdir()) if path.is_file() and not is_litter(path)]
    if not files:
        raise ValueError(f"The folder {folder} holds no file. Give one person's own folder: subfolders are not read.")
    return files


def opened(file: object) -> AbstractContextManager[BinaryIO]:
    if isinstance(file, str | os.PathLike):
        return Path(file).expanduser().open("rb")
    if isinstance(file, bytes | bytearray | memoryview):
        return io.BytesIO(file)
    if hasattr(file, "read") and hasattr(file, "seek"):
        return nullcontext(file)  # type: ignore[arg-type]
    raise TypeError(
        f"Give a path, a file's bytes, an open file, a Pillow image or an array, not {type(file).__name__}."
    )
