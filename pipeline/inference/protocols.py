"""What a front end asks of whatever runs its networks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from facelearn.pipeline.faces import Vectors

Size: TypeAlias = tuple[int, int]
"""A height and a width."""
InputSize: TypeAlias = Size | Literal["declared", "any"]


class LoadedNetwork(Protocol):
    """It may serve many threads, and takes one core for each."""

    def __call__(self, pixels: Vectors, /) -> Mapping[str, Vectors]:
        """From 1 × 3 × height × width to each output by name."""


class Runtime(Protocol):
    wants_fixed_sizes: bool
    """Whether a change of size is so slow on its device, or impossible, that each size needs a network of its own."""

    def __init__(self, device: str) -> None:
        """Raises ValueError unless that device will do the computing."""

    @staticmethod
    def devices() -> list[str]:
        """Those that it lists, which may yet lack a library or a driver."""

    def load(self, path: Path, size: InputSize = "declared") -> LoadedNetwork:
        """An ONNX file, for pictures of the size that it declares, of another one, or of any."""
