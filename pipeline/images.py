"""Plain operations on pixels."""

from collections.abc import Callable
from typing import Self

import cv2
import numpy as np

from facelearn.pipeline.faces import Box, Image

HIGHLIGHTS, MOST_LIFT = 170, 16


def gray(image: Image) -> Image:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)


def color(image: Image) -> Image:
    return image if image.ndim == 3 else np.asarray(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR), np.uint8)


def lift_for(image: Image, *, below: float = 100) -> float:
    """The gain that gives a dim picture ordinary highlights, or 1 if its highlights are not below the level `below`."""
    step = max(round(image.size**0.5 / 48), 1)
    levels = image[::step, ::step].ravel()
    top = int(np.partition(levels, rank := len(levels) * 49 // 50)[rank]) if len(levels) else HIGHLIGHTS
    return min(HIGHLIGHTS / max(top, 1), MOST_LIFT) if top < below else 1.0


def lifted(image: Image, gain: float | None = None) -> Image:
    gain = gain or lift_for(image)
    return image if gain == 1 else np.asarray(cv2.convertScaleAbs(image, alpha=gain), np.uint8)


def resized(image: Image, width: int, height: int) -> Image:
    interpolation = cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, (width, height), interpolation=interpolation), np.uint8)


def halved_to(image: Image, width: int, height: int) -> Image:
    """Resize an image much as `resized` does, but several times as fast.

    Averaging is cheap only by a whole factor, so the image is first sampled to twice the size and then halved.
    """
    if image.shape[1] >= 4 * width or image.shape[1] <= width:
        return resized(image, width, height)
    double = cv2.resize(image, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return resized(np.asarray(double, np.uint8), width, height)


def compressed(image: Image, quality: int) -> Image:
    """The image after a round trip through JPEG at this quality."""
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_UNCHANGED), np.uint8)


def squared(box: Box, image: Image) -> Box:
    """The square that a box was before the image's edges cut it."""
    side = max(box.width, box.height, 1)

    def start(first: int, length: int, limit: int) -> int:
        cut_before, cut_after = first <= 0, first + length >= limit
        if cut_before == cut_after:
            return first - (side - length) // 2
        return first - (side - length) if cut_before else first

    return Box(start(box.x, box.width, image.shape[1]), start(box.y, box.height, image.shape[0]), side, side)


def window_of(image: Image, square: Box, side: int) -> Image:
    """A square part of the image, resized to `side` pixels. Past the image's edges it is black."""
    window, inside = np.zeros((side, side, *image.shape[2:]), np.uint8), square.within(image)
    if not inside.area:
        return window
    scale = side / square.width
    left, top = (min(round(offset * scale), side - 1) for offset in (inside.x - square.x, inside.y - square.y))
    right = max(round((inside.x + inside.width - square.x) * scale), left + 1)
    bottom = max(round((inside.y + inside.height - square.y) * scale), top + 1)
    window[top:bottom, left:right] = resized(image[inside.slices], right - left, bottom - top)
    return window


def turned(image: Image, degrees: int) -> Image:
    return np.ascontiguousarray(np.rot90(image, -degrees // 90))


class Picture:
    """A frame whose brightness is at hand for free, and whose colors are converted when they are first asked for."""

    def __init__(self, luma: Image, convert: Callable[[], Image]) -> None:
        self.luma = luma
        self._convert = convert
        self._image: Image | None = None

    @classmethod
    def of(cls, image: Image) -> Self:
        return cls(gray(image), lambda: image)

    @property
    def image(self) -> Image:
        if self._image is None:
            self._image = self._convert()
        return self._image

    def drop_image(self) -> None:
        """Free the color image until somebody asks for it again. It is twice the decoded frame's size."""
        self._image = None
