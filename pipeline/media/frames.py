"""Converts decoded video frames to upright pixels."""

from fractions import Fraction
from functools import partial

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from facelearn.pipeline.faces import Image
from facelearn.pipeline.images import Picture, resized
from facelearn.pipeline.media.aspects import ratio_of, stretched

WITH_LUMA = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "nv12", "gray"}
"""Pixel formats whose first plane is the brightness, a byte for each pixel."""


class FrameConverter:
    """Converts a stream's decoded frames to upright images of their true shape.

    Use one converter for each stream, since setting up FFmpeg's scaler costs more than using it.
    """

    def __init__(self, *, max_side: int | None = None, rotate: int = 0, aspect: str | None = None) -> None:
        """Set how frames are converted.

        `aspect` is the true shape of the picture that a player shows. `rotate` then turns that picture, in degrees
        clockwise.
        """
        self._max_side, self._rotate, self._ratio = max_side, rotate, ratio_of(aspect)
        self._scaler = VideoReformatter()

    def __call__(self, frame: av.VideoFrame, pixel_aspect: Fraction | None) -> Image:
        width, height = self._size(frame, pixel_aspect)
        if frame.interlaced_frame:
            # Its even and odd rows are from two moments, so whatever moves has teeth. One field serves as well as
            # FFmpeg's deinterlacers, which need the frames before and after it.
            field = self._scaler.reformat(frame, format="bgr24", threads=1).to_ndarray()[::2]
            return self._upright(cv2.resize(field, (width, height), interpolation=cv2.INTER_CUBIC), frame)
        return self._upright(self._scaler.reformat(frame, width, height, "bgr24", threads=1).to_ndarray(), frame)

    def picture(self, frame: av.VideoFrame, pixel_aspect: Fraction | None) -> Picture:
        if frame.format.name not in WITH_LUMA or (plane := frame.planes[0]).line_size < frame.width:
            return Picture.of(self(frame, pixel_aspect))
        luma = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[: frame.height, : frame.width]
        if (size := self._size(frame, pixel_aspect)) != (frame.width, frame.height):
            luma = resized(luma, *size)
        is_turned = frame.rotation or self._rotate
        return Picture(self._upright(luma, frame) if is_turned else luma, partial(self, frame, pixel_aspect))

    def _size(self, frame: av.VideoFrame, pixel_aspect: Fraction | None) -> tuple[int, int]:
        """The size to convert a frame to: stretched until its pixels are square, and shrunk to `max_side`.

        Recorders often store pixels that are not square, and squeezed faces all look alike.
        """
        if self._ratio:
            ratio = 1 / self._ratio if round(frame.rotation / 90) % 2 else self._ratio
            pixel_aspect = ratio * frame.height / frame.width
        across, down = stretched(frame.width, frame.height, float(pixel_aspect or 1))
        scale = min(self._max_side / max(across, down), 1) if self._max_side else 1
        return max(round(across * scale), 1), max(round(down * scale), 1)

    def _upright(self, pixels: np.ndarray, frame: av.VideoFrame) -> Image:
        return np.ascontiguousarray(np.rot90(pixels, round((frame.rotation - self._rotate) / 90)), np.uint8)
