"""Fetches networks from the model hub, or from their makers' own repository."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from facelearn.pipeline.causes import cause_in_words
from facelearn.pipeline.inference.model_files import ModelFile

log = logging.getLogger(__name__)

TIMEOUT = 10.0


def fetch(files: Sequence[ModelFile], folder: Path) -> None:
    """Download into the folder those files that are not there yet, or are damaged. Raises ValueError on failure."""
    for file in files:
        if not file.is_intact(folder):
            os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
            log.info("Downloading %s from %s, once.", file.name, file.repository)
            try:
                _from_url(file.url, folder / file.name) if file.url else _from_the_hub(file, folder)
            except Exception as error:  # The clients pass on the errors of each layer beneath them.
                cause = cause_in_words(error.__cause__ or error)
                raise ValueError(f"{file.name} could not be downloaded: {cause}") from None


def links(files: Sequence[ModelFile]) -> str:
    from huggingface_hub import hf_hub_url

    return "".join(f"\n  {file.url or hf_hub_url(file.repository, file.name)}" for file in files)


def _from_the_hub(file: ModelFile, folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    (folder / file.name).unlink(missing_ok=True)
    hf_hub_download(file.repository, file.name, local_dir=folder, token=False)


def _from_url(url: str, path: Path) -> None:
    """Download a file to `path`. It appears whole or not at all, since another process may be looking for it."""
    import httpx

    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise OSError("HF_HUB_OFFLINE is set.")
    content = httpx.get(url, timeout=TIMEOUT, follow_redirects=True).raise_for_status().content
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as scratch:
        Path(scratch, path.name).write_bytes(content)
        Path(scratch, path.name).replace(path)
