"""Photos and clips, made from the two portraits."""

import io
from functools import cache

import av
import cv2
import numpy as np
from PIL import Image

from facelearn.service.cli.demo_clip import moving
from tests.support.datasets import collins, dataset, hopper

PORTRAITS = {"collins": collins, "hopper": hopper}
RATE = 25


def as_pillow(image):
    return Image.fromarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if image.ndim == 3 else image)


def saved(image, format="JPEG", **options):
    file = io.BytesIO()
    (as_pillow(image) if isinstance(image, np.ndarray) else image).save(file, format, **options)
    return file.getvalue()


@cache
def frames(person, seconds=2):
    return list(moving(PORTRAITS[person](), seconds))


@cache
def portrait(person):
    return saved(PORTRAITS[person](), quality=92)


@cache
def other_photo(person, index=12):
    return saved(frames(person)[index])


def empty_room(seconds):
    return [np.full_like(frames("hopper")[0], 115)] * round(seconds * RATE)


def side_by_side(left, right):
    height = max(len(left), len(right))
    return np.hstack([cv2.copyMakeBorder(i, 0, height - len(i), 0, 0, cv2.BORDER_CONSTANT) for i in (left, right)])


def clip(images, format="mp4", codec="libx264", rotation=None, rate=RATE, pixel_aspect=None, start=0, title=None):
    file = io.BytesIO()
    options = {"libx264": {"preset": "ultrafast"}, "libx265": {"preset": "ultrafast", "x265-params": "log-level=0"}}
    with av.open(file, "w", format) as container:
        stream = container.add_stream(codec, rate, {"g": "25", **options.get(codec, {})})
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        if title:
            container.metadata["title"] = stream.metadata["title"] = title
        if rotation:
            stream.set_display_rotation(rotation)
        if pixel_aspect:
            stream.codec_context.sample_aspect_ratio = pixel_aspect
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "bgr24")
            frame.pts = start * rate + index
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return file.getvalue()


def orl(person, *numbers):
    return [(dataset("orl") / f"s{person}" / f"{number}.pgm").read_bytes() for number in numbers]
