"""Real faces for tests: a data folder that may be missing, and two portraits that are always there."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from matplotlib import cbook
from PIL import Image
from skimage import data

DATA = Path(os.environ.get("FACELEARN_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))
MODELS = Path(os.environ.get("FACELEARN_TEST_MODELS", Path(__file__).parents[2] / ".tools" / "models"))
MODEL_FILES = ("face_detection_yunet_2023mar.onnx", "face_recognition_sface_2021dec.onnx")


def dataset(name):
    path = DATA / name
    if not path.exists():
        pytest.skip(f"the data set {name} is not in {DATA}; set FACELEARN_TEST_DATA")
    return path


def collins():
    """Eileen Collins, by NASA, in BGR."""
    return _portraits()[0].copy()


def hopper():
    """Grace Hopper, by the US Navy, in BGR."""
    return _portraits()[1].copy()


@cache
def _portraits():
    with Image.open(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)) as image:
        return [np.ascontiguousarray(rgb[..., ::-1]) for rgb in (data.astronaut(), np.asarray(image.convert("RGB")))]


def model_dir():
    if not all((MODELS / name).exists() for name in MODEL_FILES):
        pytest.skip(f"the deep front end's models are not in {MODELS}; set FACELEARN_TEST_MODELS")
    return MODELS


def body_model_dir():
    if not (model_dir() / "FastestDet.onnx").exists():
        pytest.skip(f"FastestDet.onnx is not in {MODELS}; set FACELEARN_TEST_MODELS")
    return MODELS
