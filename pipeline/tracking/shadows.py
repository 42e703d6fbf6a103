"""Tells a shadow from a person. A detector takes both for one, but the background shows through a shadow."""

import cv2
import numpy as np

from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.tracking.motion import CELL, relit

DARKER, DARKEST = 0.85, 0.2
"""The largest and the smallest share of the light that a shadow leaves."""
EVEN, UNEVEN = 0.03, 0.15
"""How far that share may vary within a shadow, as a logarithm: on a plain wall, and at most."""
FEWEST = 12
"""The fewest shaded cells in which a shadow can be recognized."""


def is_shadow(box: Box, cells: Image, background: Image) -> bool:
    """Whether the box shows only a shadow: the empty scene, evenly darkened. In doubt the answer is no."""
    own = box.scaled(1 / CELL).within(cells).slices
    behind = np.log(relit(background, cells)[own] + 1.0)
    share = np.log(cells[own] + 1.0) - behind
    # Cells on its outline are only partly shaded.
    inside = cv2.erode((share < np.log(DARKER)).astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    if inside.sum() < FEWEST or np.median(share[inside]) < np.log(DARKEST):
        return False
    if np.count_nonzero(share > -np.log(DARKER)) > inside.sum() / 10:  # A shadow brightens nothing.
        return False
    return bool(_spread(share[inside]) < np.clip(_spread(behind[inside]) / 3, EVEN, UNEVEN))


def _spread(values: np.ndarray) -> float:
    low, high = np.quantile(values, (0.2, 0.8))
    return float(high - low) / 2
