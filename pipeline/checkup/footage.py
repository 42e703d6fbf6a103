"""The built-in picture, and a film of its two portraits as a camera would send it."""

import math
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from facelearn.pipeline.faces import Box, Image

PORTRAITS = Path(__file__).with_name("portraits.jpg")
"""Eileen Collins by NASA and Grace Hopper by the US Navy, side by side. Both are in the public domain."""
WIDTH, HEIGHT, RATE, BITS = 1280, 720, 25, 2_000_000
LEFT, TOP = 384, 216
FACES = (Box(68, 73, 122, 122).moved(LEFT, TOP), Box(324, 57, 118, 118).moved(LEFT, TOP))
"""The boxes of the two faces in the picture."""
VISIT = 2
"""The seconds for which each person is in the film, and also the seconds between key frames."""
NOISE = 3
"""The simulated sensor's noise, in levels of brightness."""


class Film(NamedTuple):
    h264: bytes
    busy: tuple[float, float]
    """The start and end, in seconds, of the part that always shows a face. The face changes with each visit."""
    still: tuple[float, float]
    """The start and end of the part that shows a room which has been empty for a while."""


def picture() -> Image:
    """A 720p frame with both people."""
    return _room_with(_portraits(), LEFT, TOP)


def film(plays: int = 3) -> Film:
    """A film that shows both people's visits `plays` times, and then the empty room.

    Raises ValueError if PyAV was built without x264.
    """
    visits = _encoded(frame for portrait in np.hsplit(_portraits(), 2) for frame in _swaying(portrait))
    room = _encoded([_room_with(_portraits()[:0], 0, 0)] * VISIT * RATE)
    last_visit, rooms = 2 * VISIT * plays, plays + 3
    # A camera costs more at its start, and for 4 s after a change. In the last second, all is already decoded.
    busy, still = (1, last_visit), (last_visit + 5, last_visit + VISIT * rooms - 1)
    return Film(visits * plays + room * rooms, busy, still)  # Raw H.264 can be joined as it is.


def _portraits() -> Image:
    return np.asarray(cv2.imdecode(np.fromfile(PORTRAITS, np.uint8), cv2.IMREAD_COLOR), np.uint8)


def _room_with(portrait: Image, x: int, y: int) -> Image:
    patches = np.random.default_rng(0).integers(70, 190, (9, 16, 1), np.uint8).repeat(3, axis=2)
    room = np.asarray(cv2.resize(patches, (WIDTH, HEIGHT)), np.uint8)
    room[y : y + portrait.shape[0], x : x + portrait.shape[1]] = portrait
    return room


def _swaying(portrait: Image) -> Iterator[Image]:
    """The frames of one visit, in which a portrait sways through the room.

    The portrait also tilts and comes nearer, since one that only slid would be followed without the detector.
    """
    height, width = portrait.shape[:2]
    for time in np.arange(VISIT * RATE) / RATE:
        pose = cv2.getRotationMatrix2D((width / 2, height / 2), 10 * math.sin(9 * time), 1 + 0.1 * math.sin(5 * time))
        posed = cv2.warpAffine(portrait, pose, (width, height), borderMode=cv2.BORDER_REPLICATE)
        yield _room_with(np.asarray(posed, np.uint8), LEFT + round(100 * math.sin(3 * time)), TOP)


def _encoded(images: Iterable[Image]) -> bytes:
    """Encode the images as H.264, with a sensor's noise.

    Like most cameras' video it has no B-frames, so that no frame can be skipped.
    """
    random, film = np.random.default_rng(0), BytesIO()
    noise = random.normal(0, NOISE, (2 * HEIGHT, WIDTH)).round().astype(np.int16)
    rate = {"b": str(BITS), "maxrate": str(BITS), "bufsize": str(BITS)}
    with av.open(film, "w", format="h264") as container:
        options = {"preset": "superfast", "bf": "0", "g": str(VISIT * RATE), "threads": "1", **rate}
        stream = container.add_stream("libx264", RATE, options)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height = WIDTH, HEIGHT
        for image in images:
            planes = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420), np.uint8)
            planes[:HEIGHT] = (planes[:HEIGHT] + noise[random.integers(HEIGHT) :][:HEIGHT]).clip(0, 255)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode(None))
    return film.getvalue()
