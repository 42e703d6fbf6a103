"""Every front end by name. The settings and the command line read this, so it imports a front end only to load it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from facelearn.pipeline.inference.devices import CPU
from facelearn.pipeline.inference.model_files import SFACE, YUNET, ModelFile
from facelearn.pipeline.inference.table import DEFAULT_RUNTIME, open_runtime

if TYPE_CHECKING:
    from facelearn.pipeline.frontends.protocols import FrontEnd


class Ingredients(NamedTuple):
    model_dir: Path
    projection: Path | None
    embedder: Path | None
    runtime: str
    device: str


@dataclass(frozen=True, kw_only=True)
class FrontEndKind:
    load: Callable[[str, Ingredients], "FrontEnd"]
    model_files: tuple[ModelFile, ...] = ()
    takes_projection: bool = False
    embedder: ModelFile | None = None
    """The model file that a user's own network may replace."""
    knows_people_anywhere: bool = False
    """Whether photos enroll somebody for any camera. Such a front end also learns from use unless told not to."""

    def files_beside(self, embedder: Path | None) -> tuple[ModelFile, ...]:
        return tuple(file for file in self.model_files if not (embedder and file == self.embedder))


def _haar(name: str, given: Ingredients) -> "FrontEnd":
    from facelearn.pipeline.frontends.haar.front_end import HaarFrontEnd

    if given.device.lower() != CPU:  # It runs no network, but bodies and a switch of front end will.
        open_runtime(given.runtime, given.device)
    return HaarFrontEnd(name, given.projection)


def _deep(_: str, given: Ingredients) -> "FrontEnd":
    from facelearn.pipeline.frontends.deep.front_end import DeepFrontEnd

    return DeepFrontEnd(given.model_dir, given.embedder, open_runtime(given.runtime, given.device))


FRONT_ENDS = {
    "classic": FrontEndKind(load=_haar, takes_projection=True),
    "paper": FrontEndKind(load=_haar, takes_projection=True),
    "deep": FrontEndKind(load=_deep, model_files=(YUNET, SFACE), embedder=SFACE, knows_people_anywhere=True),
}
DEFAULT, RECOMMENDED = "classic", "deep"


def load_front_end(
    name: str,
    projection: Path | None = None,
    *,
    model_dir: Path | None = None,
    embedder: Path | None = None,
    runtime: str = DEFAULT_RUNTIME,
    device: str = CPU,
) -> "FrontEnd":
    """Load a front end by name. Raises ValueError if it cannot be loaded with these arguments.

    It uses its shipped projection, unless one made by `fit_projection` is given. A front end that has model files reads
    them from `model_dir`.
    """
    if (kind := FRONT_ENDS.get(name)) is None:
        raise ValueError(f"there is no front end {name!r}; choose from {', '.join(FRONT_ENDS)}")
    if projection is not None and not kind.takes_projection:
        raise ValueError(f"the front end {name!r} takes no projection, so it cannot use {projection}")
    if embedder is not None and not kind.embedder:
        raise ValueError(f"the front end {name!r} takes no embedder, so it cannot use {embedder}")
    if kind.model_files and model_dir is None:
        files = " and ".join(file.name for file in kind.files_beside(embedder))
        raise ValueError(f"the front end {name!r} needs a folder with {files}")
    return kind.load(name, Ingredients(model_dir or Path(), projection, embedder, runtime, device))
