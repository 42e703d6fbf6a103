"""Decoded video frames to upright pixels."""

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from facelearn.pipeline.faces import Image


class FrameConverter:
    """One for each stream, since setting up FFmpeg's scaler costs more than using it."""

    def __init__(self, *, max_side: int | None = None) -> None:
        self._max_side = max_side
        self._scaler = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> Image:
        scale = min(self._max_side / max(frame.width, frame.height), 1) if self._max_side else 1
        width, height = max(round(frame.width * scale), 1), max(round(frame.height * scale), 1)
        pixels = self._scaler.reformat(frame, width, height, "bgr24", threads=1).to_ndarray()
        return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)), np.uint8)
