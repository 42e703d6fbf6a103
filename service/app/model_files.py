"""Loads a front end or the body detector, and first fetches its files if they are not here yet."""

from collections.abc import Sequence
from pathlib import Path

from facelearn.pipeline.bodies.loading import BODY_FILES, load_body_detector
from facelearn.pipeline.bodies.protocols import BodyDetector
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.frontends.table import DEFAULT, FRONT_ENDS, load_front_end
from facelearn.pipeline.inference.downloads import fetch, links
from facelearn.pipeline.inference.model_files import ModelFile
from facelearn.service.app.data_folder import DataFolder
from facelearn.service.errors import Refusal
from facelearn.service.settings import Settings

_REMEDY = f"\nPut these files in a folder and name it with --model-dir, or use --front-end {DEFAULT}:"
_BODY_REMEDY = "\nPut this file in the folder that --model-dir names:"


def open_front_end(name: str, projection: Path | None, settings: Settings, embedder: Path | None = None) -> FrontEnd:
    files = FRONT_ENDS[name].files_beside(embedder) if name in FRONT_ENDS and not projection else ()
    model_dir = folder_with(files, settings)
    try:
        return load_front_end(
            name, projection, model_dir=model_dir, embedder=embedder, runtime=settings.runtime, device=settings.device
        )
    except ValueError as error:
        lacking = model_dir and not all(file.is_intact(model_dir) for file in files)
        raise Refusal(f"The front end cannot be used: {error}.{_REMEDY + links(files) if lacking else ''}") from None


def open_body_detector(settings: Settings) -> BodyDetector:
    model_dir = folder_with(BODY_FILES, settings, _BODY_REMEDY)
    assert model_dir
    try:
        return load_body_detector(model_dir, runtime=settings.runtime, device=settings.device)
    except ValueError as error:
        lacking = not all(file.is_intact(model_dir) for file in BODY_FILES)
        remedy = f"{_BODY_REMEDY}{links(BODY_FILES)}" if lacking else ""
        raise Refusal(f"Bodies cannot be followed: {error}.{remedy}") from None


def folder_with(files: Sequence[ModelFile], settings: Settings, remedy: str = _REMEDY) -> Path | None:
    """Returns the folder in which to look for these model files.

    That is --model-dir as it is, if it was given. Otherwise it is the data folder's `models`, into which missing files
    are downloaded first. With no files and no --model-dir, it is None.
    """
    if settings.model_dir or not files:
        return settings.model_dir
    folder = DataFolder(settings.data_dir)
    folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        fetch(files, folder.models)
    except ValueError as error:
        raise Refusal(f"{error}{remedy}{links(files)}") from None
    return folder.models
