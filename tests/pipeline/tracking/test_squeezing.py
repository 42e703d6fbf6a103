import numpy as np
import pytest

from facelearn.pipeline.faces import Box, Face
from facelearn.pipeline.images import Picture, turned
from facelearn.pipeline.tracking.mounting import Mounting
from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.pipeline.tracking.squeezing import EAGER_LOOKS, Squeezing
from tests.support.pictures import frames
from tests.support.recordings import squeezed

WHOLE = [Box(0, 0, 400, 300)]


class Shapes:
    """A detector whose face is a white patch, of which it is surer the nearer that is to a square."""

    def __init__(self, best=0.78, slope=0.3):
        self.best, self.slope, self.calls = best, slope, 0
        self.surely_upright, self.stretch_leads = 0, {2.0: 0.08, 0.5: 0.08}

    def faces(self, image):
        rows, columns = (np.flatnonzero(image.max(axis=axis) > 127) for axis in (1, 0))
        if not rows.size:
            return []
        side = round((rows.size * columns.size) ** 0.5)
        box = Box(round(columns.mean() - side / 2), round(rows.mean() - side / 2), side, side)
        confidence = self.best - self.slope * np.log2(columns.size / rows.size) ** 2
        return [Face(box, confidence)] if confidence >= 0.5 else []

    def detect(self, image, *, min_size):
        self.calls += 1
        return [face for face in self.faces(image) if face.box.width >= min_size]


class Scene:
    def __init__(self, **detector):
        self.detector, self.time = Shapes(**detector), 0
        self.squeezing = Squeezing(self.detector, min_face=48)

    def play(self, seconds, width=0, height=0, *, changed=WHOLE):
        image = np.zeros((300, 400), np.uint8)
        image[150 : 150 + height, 250 : 250 + width] = 255
        for _ in range(round(seconds * 4)):
            self.time += 0.25
            self.squeezing.see(Picture.of(image), self.time, changed, self.detector.faces(image), 3)
        return self.squeezing.suggestion


@pytest.mark.parametrize(("size", "ratio"), [((30, 60), 8 / 3), ((60, 30), 2 / 3)])
def test_three_faces_that_are_clearer_when_stretched_suggest_the_shape(size, ratio):
    scene = Scene(slope=0.12)
    assert scene.play(0.5, *size) is None
    assert scene.play(0.25, *size) == pytest.approx(ratio)


@pytest.mark.parametrize(("size", "ratio"), [((30, 60), 8 / 3), ((60, 30), 2 / 3)])
def test_a_face_that_is_not_found_as_it_is_is_searched_for_and_then_followed(size, ratio):
    assert Scene().play(4, *size) == pytest.approx(ratio)


@pytest.mark.parametrize(("detector", "size"), [({"slope": 0.12}, (40, 60)), ({"best": 0.68, "slope": 0.12}, (30, 60))])
def test_a_slight_squeeze_or_a_poor_face_suggests_nothing(detector, size):
    assert Scene(**detector).play(5, *size) is None


def test_faces_of_the_right_shape_take_a_suggestion_back_and_are_then_rarely_looked_at():
    scene = Scene()
    assert scene.play(4, 30, 60)
    assert scene.play(0.75, 60, 60) is None
    scene.detector.calls = 0
    scene.play(60, 60, 60)
    assert scene.detector.calls == 2 * 3
    scene.play(90, 60, 60, changed=[])
    scene.play(90)
    assert scene.detector.calls == 2 * 3


def test_a_poster_of_the_right_shape_does_not_hide_the_squeeze_for_long():
    scene = Scene(slope=0.12)
    assert scene.play(2, 60, 60) is None
    assert scene.play(30, 30, 60) == pytest.approx(8 / 3)


def test_a_detector_that_likes_narrow_faces_is_asked_for_no_gain():
    scene = Scene(slope=0.12)
    scene.detector.stretch_leads = {2.0: -0.1, 0.5: 0.3}
    assert scene.play(2, 44, 60) == pytest.approx(8 / 3)


def test_a_still_scene_costs_nothing_and_a_stirring_one_a_search_in_each_period():
    scene = Scene()
    scene.play(30, changed=[])
    assert scene.detector.calls == 0
    scene.play(30)
    assert scene.detector.calls == 10


def test_searches_are_ten_times_rarer_after_a_camera_s_first_minutes():
    detector, empty, calls = Shapes(), Picture.of(np.zeros((300, 400), np.uint8)), []
    mounting = Mounting(detector, min_face=48)
    for start in (0, Mounting.EAGER_SECONDS):
        detector.calls = 0
        for second in range(60):
            mounting.see(empty, start + second, WHOLE, [])
        calls.append(detector.calls)
    assert calls == [80, 8]


def test_a_face_that_is_not_upright_has_no_vote(monkeypatch):
    monkeypatch.setattr("facelearn.pipeline.tracking.squeezing.is_upright", lambda *_: False)
    assert Scene(slope=0.12).play(2, 30, 60) is None


def test_a_poor_face_that_stays_is_soon_left_alone():
    scene = Scene(best=0.6)
    scene.play(60, 60, 60, changed=[])
    assert scene.detector.calls == 3 * EAGER_LOOKS
    scene.play(30, 60, 60)
    assert scene.detector.calls == 3 * (EAGER_LOOKS + 10)


@pytest.mark.slow
@pytest.mark.parametrize("person", ["hopper", "collins"])
@pytest.mark.parametrize(
    ("across", "degrees", "aspects"), [(1, 0, [None, None]), (0.5, 0, ["4:3", "3:4"]), (0.5, 180, [None, None])]
)
def test_a_real_face_suggests_the_shape_before_any_rotation_unless_it_is_upside_down(
    finder, person, across, degrees, aspects
):
    reporter = TrackReporter(finder, min_face=48)
    for number, image in enumerate(frames(person)[:24:3]):
        reporter.see(turned(squeezed(image, across), degrees), number / 10)
    assert [reporter.suggested_aspect(), reporter.suggested_aspect(rotate=90)] == aspects
