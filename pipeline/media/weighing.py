"""How much work an upload is, judged from its header."""

import math
from contextlib import suppress
from typing import BinaryIO

import PIL.Image

from facelearn.pipeline.media.clips import open_clip
from facelearn.pipeline.media.photos import FORMATS, is_animation
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.rejections import Rejected

FRAMES_HELD, BESIDE_FRAMES = 4, 20_000_000
"""A clip's memory, in a photo's pixels: FRAMES_HELD frames for its decoder, and BESIDE_FRAMES for the other work."""


def weight_of(file: BinaryIO, limits: UploadLimits, *, may_be_clip: bool) -> int:
    """How much work an upload is, as the pixels of a photo that would take as much.

    A file that will be refused at once weighs nothing.
    """
    file.seek(0)
    with suppress(Exception), PIL.Image.open(file, formats=FORMATS) as photo:  # Its reader will name the damage.
        pixels = photo.width * photo.height
        if may_be_clip and is_animation(photo, file):
            return FRAMES_HELD * pixels + BESIDE_FRAMES
        return pixels if pixels <= limits.photo_megapixels * 1e6 else 0
    if may_be_clip:
        with suppress(Rejected), open_clip(file, limits) as video:
            return FRAMES_HELD * math.prod(video.size) + BESIDE_FRAMES
    return 0
