"""What a trial says about a device."""

import math

import numpy as np

from facelearn.pipeline.checkup.footage import FACES
from facelearn.pipeline.checkup.trials import DeviceTrial

LEAST_COSINE = 0.999
"""The lowest cosine that a device's vector may have to the reference vector.

Rounding to 32 bits stays far above it, and 8-bit weights or bfloat16 fall far below.
"""
USED = 0.7
"""The share of each core that cameras may take. The rest is for peaks, for learning and for the API."""
SERVICE = 1.15
"""What a camera costs `serve`, as a multiple of what the film costs.

It adds the camera's connection, the bus and the store.
"""


def cosine(trial: DeviceTrial, reference: DeviceTrial) -> float:
    """The lowest cosine between the two trials' vectors for the same face. It is 0 if a value is not a number."""
    return float(np.nan_to_num(np.sum(trial.vectors * reference.vectors, axis=1), posinf=0, neginf=0).min())


def wrong_answer(trial: DeviceTrial, reference: DeviceTrial) -> str | None:
    found = sum(any(box.overlap(face) > 0.6 for box in trial.boxes) for face in FACES)
    if found != len(FACES) or len(trial.boxes) != len(FACES):
        return f"it finds {found} of the picture's {len(FACES)} faces, and {len(trial.boxes) - found} in other places"
    if (lowest := cosine(trial, reference)) < LEAST_COSINE:
        return f"its vectors are not the CPU's: their cosine is {lowest:.4f}, and must be {LEAST_COSINE} or more"
    return None


def cameras(cores: int, cost: float) -> int:
    """How many cameras fit on these cores, if the film costs the share `cost` of one core.

    A camera has only one thread, so none fits if it needs more than one core.
    """
    each = SERVICE * cost
    return math.floor(USED * cores / each) if each <= 1 else 0
