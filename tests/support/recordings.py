"""Files as recorders and small boards write them."""

import io
from fractions import Fraction

import av
import cv2
import numpy as np

from tests.support.pictures import RATE, saved

INTERLACED = {"flags": "+ilme+ildct"}


def levels(count, size=(32, 32)):
    """Frames that each have a brightness of their own."""
    return [np.full((size[1], size[0], 3), 20 + number, np.uint8) for number in range(count)]


def evenly(count, start=0):
    return [start + number / RATE for number in range(count)]


def recording(times, format="matroska", images=None, codec="libx264", options=None, **muxing):
    """A frame at each of these seconds."""
    file, unit = io.BytesIO(), Fraction(1, RATE)
    images = images or levels(len(times))
    with av.open(file, "w", format, options=muxing) as container:
        quickly = {"preset": "superfast"} if codec.startswith("libx") else {}
        stream = container.add_stream(codec, RATE, {**quickly, "g": "25", **(options or {})})
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        for time, image in zip(times, images, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "bgr24")
            frame.pts, frame.time_base = round(time * RATE), unit
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return file.getvalue()


def several_streams(format, *videos):
    """Each video is its frames. The first is flagged as the default."""
    file = io.BytesIO()
    with av.open(file, "w", format) as container:
        streams = [container.add_stream("libx264", RATE, {"preset": "ultrafast", "g": "5"}) for _ in videos]
        for stream, images in zip(streams, videos, strict=True):
            stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        streams[0].disposition = av.stream.Disposition.default
        for stream, images in zip(streams, videos, strict=True):
            for image in images:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
            container.mux(stream.encode(None))
    return file.getvalue()


def restamped(ts, numbers, seconds):
    """MPEG-TS in which the stamps of these frames are so many seconds off. No muxer would write it."""
    content = bytearray(ts)
    starts = [at for at in range(len(ts)) if ts.startswith(b"\0\0\1\xe0", at)]
    for start in (starts[number] for number in numbers):
        for at in (start + 9, start + 14)[: 2 if content[start + 7] & 0x40 else 1]:
            bits = int.from_bytes(content[at : at + 5])
            ticks = ((bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF) + seconds * 90_000
            bits = bits & 0xF100010001 | (ticks >> 30 & 7) << 33 | (ticks >> 15 & 0x7FFF) << 17 | (ticks & 0x7FFF) << 1
            content[at : at + 5] = bits.to_bytes(5)
    return bytes(content)


def mjpeg(images, part=b"%b"):
    return b"".join(part % saved(image) for image in images)


def woven(first, second):
    """An interlaced frame, with the even rows of one picture and the odd rows of another."""
    frame = first.copy()
    frame[1::2] = second[1::2]
    return frame


def squeezed(image, across=0.5, down=1):
    return cv2.resize(image, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)
