"""Choosing shots that differ from each other."""

import numpy as np

from facelearn.pipeline.shots.shots import Shot

SAME_FRAME = 0.995
"""A cosine above which a frame adds nothing to one that is already chosen."""


def varied(shots: list[Shot], limit: int) -> list[Shot]:
    """Choose up to `limit` shots that differ from each other.

    The first is the best shot. Each next one is the good shot that is least like those already chosen.
    """
    shots = sorted(shots, key=lambda shot: -shot.quality)
    # The worst frames are the most unusual too, and would otherwise be the first to be picked.
    shots = shots[: len(shots) - len(shots) // 5]
    vectors = np.stack([shot.vector for shot in shots])
    qualities = np.array([shot.quality for shot in shots])
    chosen, nearest = [0], vectors @ vectors[0]
    while len(chosen) < limit and nearest.min() < SAME_FRAME:
        chosen.append(int(np.argmax((SAME_FRAME - nearest) * qualities)))
        nearest = np.maximum(nearest, vectors @ vectors[chosen[-1]])
    return [shots[index] for index in chosen]
