"""Runs a front end on the built-in picture and film, and notes its answers and its time."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from itertools import islice
from time import process_time
from typing import NamedTuple, TypeAlias

import numpy as np

from facelearn.models.openset.index import GalleryIndex, SampleTable
from facelearn.pipeline.checkup.footage import FACES, RATE, Film, picture
from facelearn.pipeline.engine.defaults import MIN_FACE
from facelearn.pipeline.engine.scanning import Scanner
from facelearn.pipeline.faces import Box, Face, Reading, Vectors
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.media.videos import Video
from facelearn.pipeline.recognition.naming import Naming
from facelearn.pipeline.recognition.recognizer import Recognizer

Clock: TypeAlias = Callable[[], float]
TIMINGS = 5


class Costs(NamedTuple):
    """The share of one core that each part of the film takes when it runs in real time, with its decoding."""

    still: float
    busy: float


@dataclass(frozen=True, kw_only=True)
class DeviceTrial:
    boxes: list[Box]
    """The boxes of the faces that the front end finds in the picture."""
    vectors: Vectors
    """The vectors of the picture's faces, each read where it is known to be."""
    scan_seconds: float
    read_seconds: float
    costs: Costs | None


def run_trial(front_end: FrontEnd, film: Film | None, clock: Clock) -> DeviceTrial:
    image = picture()
    faces = front_end.detect(image, min_size=MIN_FACE)
    readings = [front_end.read(image, Face(box)) for box in FACES]
    return DeviceTrial(
        boxes=[face.box for face in faces],
        vectors=np.array([reading.vector for reading in readings]),
        scan_seconds=_median_time(lambda: front_end.detect(image, min_size=MIN_FACE), clock),
        read_seconds=_median_time(lambda: front_end.read(image, faces[0] if faces else Face(FACES[0])), clock),
        costs=film and _costs(film, _scanner(front_end, readings), clock),
    )


def decoding(film: Film) -> float:
    """The share of one core that it takes to decode the film's busy part."""
    began = process_time()
    with Video(BytesIO(film.h264), threads=1) as video:
        frames = sum(1 for _ in islice(video.frames(), round(film.busy[1] * RATE)))
    return (process_time() - began) * RATE / frames


def _median_time(work: Callable[[], object], clock: Clock) -> float:
    seconds = []
    for _ in range(TIMINGS):
        began = clock()
        work()
        seconds.append(clock() - began)
    return statistics.median(seconds)


def _scanner(front_end: FrontEnd, readings: list[Reading]) -> Scanner:
    """A scanner in whose gallery both people of the picture are enrolled."""
    vectors, qualities = zip(*readings, strict=True)
    index = GalleryIndex.of(SampleTable.of(np.array(vectors), range(len(vectors)), qualities))
    return Scanner(front_end=front_end, recognizer=Recognizer(front_end.space, Naming(front_end.space, index), index))


def _costs(film: Film, scanner: Scanner, clock: Clock) -> Costs:
    clocks: dict[float, float] = {}
    with Video(BytesIO(film.h264), threads=1) as video:
        list(scanner.visits(video, lambda time, _: clocks.setdefault(time, clock())))

    def between(start: float, end: float) -> float:
        first, *_, last = (time for time in clocks if start <= time <= end)
        return (clocks[last] - clocks[first]) / (last - first)

    return Costs(between(*film.still), between(*film.busy))
