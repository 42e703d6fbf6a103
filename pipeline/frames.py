"""Decoded video frames to upright pixels."""

from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from facelearn.pipeline.faces import Image


class FrameConverter:
    """One for each stream, since setting up FFmpeg's scaler costs more than using it."""

    def __init__(self, *, max_side: int | None = None) -> None:
        self._max_side = max_side
        self._scaler = VideoReformatter()

    def __call__(self, frame: av.VideoFrame, pixel_aspect: Fraction | None) -> Image:
        """Recorders often store pixels that are not square, and squeezed faces all look alike."""
        aspect = min(max(float(pixel_aspect or 1), 1 / 4), 4)
        across, down = frame.width * max(aspect, 1), frame.height / min(aspect, 1)
        scale = min(self._max_side / max(across, down), 1) if self._max_side else 1
        width, height = max(round(across * scale), 1), max(round(down * scale), 1)
        pixels = self._scaler.reformat(frame, width, height, "bgr24", threads=1).to_ndarray()
        return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)), np.uint8)
