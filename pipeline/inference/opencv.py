"""OpenCV's own runtime, which needs no extra."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import cv2

from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.inference.devices import CPU, require
from facelearn.pipeline.inference.pool import pooled
from facelearn.pipeline.inference.protocols import InputSize, LoadedNetwork

MOST_COPIES = 4
"""The most copies of one network. Each thread needs a whole copy, and a copy of SFace takes 83 MB."""


class OpenCvRuntime:
    wants_fixed_sizes = False

    def __init__(self, device: str) -> None:
        require(device, self.devices())

    @staticmethod
    def devices() -> list[str]:
        return [CPU]

    def load(self, path: Path, size: InputSize = "declared") -> LoadedNetwork:
        return pooled(partial(_copy_of, path), most=MOST_COPIES)


def _copy_of(path: Path) -> LoadedNetwork:
    network = cv2.dnn.readNetFromONNX(str(path))
    names = network.getUnconnectedOutLayersNames()

    def run(pixels: Vectors) -> Mapping[str, Vectors]:
        network.setInput(pixels)
        return dict(zip(names, network.forward(names), strict=True))  # type: ignore[arg-type]

    return run
