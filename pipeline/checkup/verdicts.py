"""What a trial says about a device."""

import math

import numpy as np

from facelearn.pipeline.checkup.footage import FACES
from facelearn.pipeline.checkup.trials import DeviceTrial

LEAST_COSINE = 0.999
"""Rounding to 32 bits stays far above it, and 8-bit weights or bfloat16 far below."""
USED = 0.7
"""The share of each core that cameras may take. The rest is for peaks, for learning and for the API."""
SERVICE = 1.15
"""What a camera costs `serve`, with its connection, the bus and the store, for each part that the film costs."""


def cosine(trial: DeviceTrial, reference: DeviceTrial) -> float:
    """The lowest between their vectors for one face. It is 0 for values that are no numbers."""
    return float(np.nan_to_num(np.sum(trial.vectors * reference.vectors, axis=1), posinf=0, neginf=0).min())


def wrong_answer(trial: DeviceTrial, reference: DeviceTrial) -> str | None:
    found = sum(any(box.overlap(face) > 0.6 for box in trial.boxes) for face in FACES)
    if found != len(FACES) or len(trial.boxes) != len(FACES):
        return f"it finds {found} of the picture's {len(FACES)} faces, and {len(trial.boxes) - found} in other places"
    if (lowest := cosine(trial, reference)) < LEAST_COSINE:
        return f"its vectors are not the CPU's: their cosine is {lowest:.4f}, and must be {LEAST_COSINE} or more"
    return None


def cameras(cores: int, cost: float) -> int:
    """How many fit, if the film takes that share of a core. None that needs more than one does: it has one thread."""
    each = SERVICE * cost
    return math.floor(USED * cores / each) if each <= 1 else 0
