"""Invented scenes for the whole loop: colored bodies that may show a real face, and a detector of the colors."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from facelearn.models.openset.index import GalleryIndex, SampleTable
from facelearn.pipeline.bodies.protocols import Body
from facelearn.pipeline.faces import Box
from facelearn.pipeline.images import Picture
from facelearn.pipeline.recognition.naming import Naming
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.photos import faces_in
from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.pipeline.visits.loop import VisitLoop
from tests.support.front_ends import shipped
from tests.support.pictures import PORTRAITS

RED, BLUE, GREEN = (30, 30, 220), (220, 30, 30), (20, 150, 20)
WIDTH, HEIGHT = 800, 320
HEAD = 116


class Actor(NamedTuple):
    x: int
    color: tuple[int, int, int] | None = RED
    """None for a head alone."""
    face: str | None = None
    width: int = 160
    y: int = 20


@cache
def head(person, side=HEAD):
    portrait = PORTRAITS[person]()
    box = shipped("classic").find(portrait, min_size=48)[0].box.grown(0.4).within(portrait)
    return cv2.cvtColor(
        cv2.cvtColor(cv2.resize(portrait[box.slices], (side, side), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2GRAY),
        cv2.COLOR_GRAY2BGR,
    )


def picture(*actors):
    """Later actors stand in front. Their clothes are striped, so that all of a body changes when it moves."""
    image = np.full((HEIGHT, WIDTH + 800, 3), 150, np.uint8)
    for x, color, face, width, y in actors:
        if color:
            stripes = np.where(np.arange(width) % 48 < 24, 1, 0.6)[:, None]
            image[y:, 400 + x : 400 + x + width] = stripes * color
        if face:
            left = 400 + x + (width - HEAD) // 2
            image[y + 4 : y + 4 + HEAD, left : left + HEAD] = head(face)
    return np.ascontiguousarray(image[:, 400:-400])


def swaying(x, seconds, **how):
    return [picture(Actor(x + 8 * (n // 2 % 2), **how)) for n in range(round(10 * seconds))]


class ColorDetector:
    """Each patch of a strong color is a person. Two of one color that touch are one, as they often are to a network."""

    def __init__(self):
        self.calls = 0

    def detect(self, image):
        self.calls += 1
        channels, found = cv2.split(image), []
        for own, other in zip(channels, (*channels[1:], channels[0]), strict=True):
            patches, _ = cv2.findContours(
                np.uint8(cv2.subtract(own, other) > 60), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
            )
            found += [Box(*cv2.boundingRect(patch)) for patch in patches]
        return [Body(box, 0.9) for box in found if box.width >= 40]


def recognizer_of(front_end, *photos):
    """Their labels count from 1."""
    shots, space = [faces_in(front_end, photo, min_face=48)[0].take() for photo in photos], front_end.space
    vectors = np.array([shot.vector for shot in shots], np.float32).reshape(-1, space.dimensions)
    index = GalleryIndex.of(SampleTable.of(vectors, range(1, len(shots) + 1), [shot.quality for shot in shots]))
    return Recognizer(space, Naming(space, index), index)


class Stage:
    """A camera at ten frames a second."""

    def __init__(self, front_end, *enrolled, bodies=None):
        reporter = TrackReporter(front_end, min_face=48, bodies=bodies)
        self.loop, self.time = VisitLoop(reporter, recognizer_of(front_end, *enrolled), gap=30), 0.0
        self.news = []
        """The time of each announcement, with the label or else the reason."""

    def play(self, images):
        for image in images:
            self.time = round(self.time + 0.1, 1)
            self._note(self.loop.see(Picture.of(image), self.time))

    def stay(self, seconds, *actors):
        self.play([picture(*actors)] * round(10 * seconds))

    def end(self):
        self._note(self.loop.end())
        return [(visit.label or visit.reason) for visit in self.visits]

    @property
    def visits(self):
        return sorted(self.loop.logbook.visits, key=lambda visit: visit.first_seen)

    @property
    def said(self):
        return [what for _, what in self.news]

    def _note(self, entries):
        steps = (entry.step for entry in entries if entry.step and entry.step.is_news)
        self.news += [(self.time, step.visit.label or step.visit.reason) for step in steps]
