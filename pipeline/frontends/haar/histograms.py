"""Histograms of signed gradient orientations, which light changes far less than it changes pixels."""

from functools import cache

import cv2
import numpy as np

from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.frontends.haar.patches import Crops

CELLS = 8


def histograms(crop: Crops, bins: int) -> Vectors:
    """A histogram of gradient orientations for each cell of a crop, as cells down × cells across × `bins`.

    Each cell is L1-normalised, and then its square root is taken.
    """
    side = len(crop)
    across = cv2.Sobel(crop, cv2.CV_32F, 1, 0, ksize=1, borderType=cv2.BORDER_REPLICATE).ravel()
    down = cv2.Sobel(crop, cv2.CV_32F, 0, 1, ksize=1, borderType=cv2.BORDER_REPLICATE).ravel()
    weight = np.sqrt(np.sqrt(across * across + down * down))
    position = np.arctan2(down, across) * np.float32(bins / (2 * np.pi))
    below = np.floor(position)
    upper_share = weight * (position - below)
    lower_bin, pixel = below.astype(np.intp) % bins, np.arange(side * side) * bins
    votes = np.zeros(side * side * bins, np.float32)
    votes[pixel + lower_bin] = weight - upper_share
    votes[pixel + (lower_bin + 1) % bins] = upper_share

    pooling = _pooling(side)
    cells = pooling @ (pooling @ votes.reshape(side, -1)).reshape(CELLS, side, bins)
    totals = cells.sum(axis=-1, keepdims=True)
    # The added share of the mean keeps a flat cell's noise from counting as much as an edge.
    return np.asarray(np.sqrt(np.maximum(cells, 0) / (totals + 0.3 * totals.mean() + 1e-6)), np.float32)


def mirrored(cells: Vectors) -> Vectors:
    """The histograms of the crop's mirror image, in which an angle θ becomes π − θ."""
    bins = cells.shape[-1]
    return cells[:, ::-1, (bins // 2 - np.arange(bins)) % bins]


def folded(cells: Vectors) -> Vectors:
    """The mean of a face's histograms and those of its mirror image.

    The mean cancels much of a turned head and of light from one side.
    """
    return np.asarray((cells + mirrored(cells))[:, : CELLS // 2].ravel() / 2, np.float32)


@cache
def _pooling(side: int) -> Vectors:
    """The weight of each pixel in each cell along one side, as cells × pixels.

    The weights are overlapping Gaussians, so that an edge moves smoothly from one cell to the next.
    """
    width = side / CELLS
    centers = (np.arange(CELLS) + 0.5) * width - 0.5
    weights = np.exp(-0.5 * ((np.arange(side) - centers[:, None]) / (0.5 * width)) ** 2)
    weights[weights < 1e-4] = 0  # Products of the far tails would be denormal, which is slow.
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
