"""How much a face's pixels can be trusted, from its size, sharpness, exposure and pose."""

import cv2
import numpy as np

from facelearn.pipeline.faces import Face, Image, Vectors
from facelearn.pipeline.images import gray, resized

SIDE = 48
INNER = (slice(6, 42), slice(8, 40))
"""The part of the box that is face, whatever the hair and the background."""


def quality(image: Image, face: Face) -> float:
    """A face's quality, from 0 to 1.

    It is the product of size, sharpness, exposure and pose. Any one fault can make a face useless, except pose.
    """
    box = face.box.within(image)
    if not box.area:
        return 0.0
    pixels = resized(gray(image[box.slices]), SIDE, SIDE).astype(np.float32)
    size = np.interp(box.area**0.5, (20, 44, 96), (0, 0.75, 1))
    return float(size * _sharpness(pixels) * _exposure(pixels[INNER]) * _frontality(pixels))


def _sharpness(pixels: Vectors) -> float:
    """How sharp a face is, from 0 to 1.

    It compares detail at the scale that the features use with coarse shape. Contrast cancels out, and pixel noise is
    left out.
    """
    fine, middle, coarse = (cv2.GaussianBlur(pixels, (0, 0), sigma)[INNER] for sigma in (0.7, 1.4, 2.8))
    ratio = np.std(fine - middle) / (np.std(middle - coarse) + 1e-3)
    return float(np.interp(ratio, (0.35, 0.65), (0, 1)))


def _exposure(pixels: Vectors) -> float:
    """How well a face is exposed, from 0 to 1.

    It goes by contrast and clipping. It never goes by brightness itself, which would mark down dark skin and dark
    rooms.
    """
    clipped = np.mean((pixels < 2) | (pixels > 251))
    # Below a level or two, what is left of a face is lost in rounding.
    return float(np.interp(pixels.std(), (1, 3), (0, 1)) * np.interp(clipped, (0.25, 0.75), (1, 0)))


def _frontality(pixels: Vectors) -> float:
    """How frontal a face is, from 0.6 to 1.

    It is the likeness of the face to its mirror image, once slow changes of light are taken out.
    """
    detail = (cv2.GaussianBlur(pixels, (0, 0), 1.4) - cv2.GaussianBlur(pixels, (0, 0), 5))[INNER]
    symmetry = np.sum(detail * detail[:, ::-1]) / (np.sum(detail * detail) + 1e-3)
    return float(np.interp(symmetry, (0, 0.7), (0.6, 1)))
