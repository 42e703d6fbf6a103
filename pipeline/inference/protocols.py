"""What a front end asks of whatever runs its networks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from facelearn.pipeline.faces import Vectors

Size: TypeAlias = tuple[int, int]
"""A height and a width."""
InputSize: TypeAlias = Size | Literal["declared", "any"]


class LoadedNetwork(Protocol):
    """A network that is ready to run. It may serve many threads, and takes one core for each."""

    def __call__(self, pixels: Vectors, /) -> Mapping[str, Vectors]:
        """Run the network on pixels of 1 × 3 × height × width, and return each output by its name."""


class Runtime(Protocol):
    wants_fixed_sizes: bool
    """Whether each size of picture needs a network of its own, because the device changes size slowly or not at all."""

    def __init__(self, device: str) -> None:
        """Open the runtime on a device. Raises ValueError unless that device will do the computing."""

    @staticmethod
    def devices() -> list[str]:
        """The devices that the runtime lists. A listed device may still lack a library or a driver."""

    def load(self, path: Path, size: InputSize = "declared") -> LoadedNetwork:
        """Load an ONNX file, for pictures of the size that the file declares, of a given size, or of any size."""
