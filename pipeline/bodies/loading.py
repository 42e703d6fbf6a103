"""Loads the body detector. To use a stronger one, give it a module of its own and change this file."""

from pathlib import Path

from facelearn.pipeline.bodies.fastestdet import FastestDet
from facelearn.pipeline.bodies.protocols import BodyDetector
from facelearn.pipeline.inference.devices import CPU
from facelearn.pipeline.inference.model_files import FASTESTDET
from facelearn.pipeline.inference.table import DEFAULT_RUNTIME, open_runtime

BODY_FILES = (FASTESTDET,)


def load_body_detector(model_dir: Path, *, runtime: str = DEFAULT_RUNTIME, device: str = CPU) -> BodyDetector:
    """Load the body detector from a folder of models.

    Raises ValueError if its file is not in the folder, or the runtime cannot be used.
    """
    return FastestDet(model_dir, open_runtime(runtime, device))
