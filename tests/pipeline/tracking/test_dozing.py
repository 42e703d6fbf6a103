"""A still camera looks at few of its frames, and misses none of a visit's."""

import threading
import time
from contextlib import closing
from unittest.mock import Mock

import numpy as np
import pytest

from facelearn.pipeline.cameras.addresses import Address
from facelearn.pipeline.cameras.streams import CameraStream, Frame
from facelearn.pipeline.images import Picture
from facelearn.pipeline.tracking import dozing, waking
from facelearn.pipeline.tracking.dozing import DozingCamera
from facelearn.pipeline.tracking.waking import Stirring
from facelearn.pipeline.tracking.zones import Zone
from tests.support.pictures import clip
from tests.support.waiting import until


class Film:
    """A stream of ten frames a second, on a clock that only its reader's waits move."""

    state = "online", None

    def __init__(self, monkeypatch, square_in):
        self.now, self.given, self.naps, self.square_in = 0, 0, 0, square_in
        for module in dozing, waking:
            monkeypatch.setattr(module, "time", self)
        self.camera = DozingCamera(self, min_face=48)
        monkeypatch.setattr(self.camera._closed, "wait", self.nap)

    def monotonic(self):
        return self.now / 10

    def nap(self, seconds):
        self.now, self.naps = self.now + round(10 * seconds), self.naps + 1

    def wait(self, timeout):
        self.now = max(self.now, self.given + 1)
        return True

    def take_each(self):
        numbers, self.given = range(self.given + 1, self.now + 1), self.now
        return [self.frame(number) for number in numbers]

    def take(self, stride):
        return self.take_each()[-1]

    def frame(self, number):
        luma = np.full((360, 640), 120, np.uint8)
        if side := self.square_in(number):
            luma[100 : 100 + side, (left := 10 + 50 * (number % 4)) : left + side] = 220
        return Frame(Picture.of(luma), number / 10)

    def analysed(self, until, zones=(), stride=None):
        frames = []
        while self.now < until:
            frames.append(self.camera.wait(0.25, zones) and self.camera.take(zones, stride))
        return [round(10 * frame.time) for frame in frames if frame]


@pytest.mark.parametrize("first", [100, 101, 102])
def test_every_frame_of_a_visit_is_analysed_and_one_a_second_of_the_rest(monkeypatch, first):
    film = Film(monkeypatch, lambda number: 48 * (first <= number < 160))
    numbers = film.analysed(300)
    assert numbers == sorted(set(numbers))
    assert set(range(first, 160)) <= set(numbers)
    for still in range(30, 99), range(200, 300):
        assert set(np.diff([number for number in numbers if number in still])) == {9}
    assert 30 <= film.camera.looks <= 50


def test_it_takes_no_nap_during_a_long_visit(monkeypatch):
    film = Film(monkeypatch, lambda number: 48 * (number >= 50))
    film.analysed(60)
    naps = film.naps
    assert film.analysed(200)[-1] == 200
    assert film.naps == naps > 0


def test_the_frames_of_a_nap_need_no_wait(monkeypatch):
    film = Film(monkeypatch, lambda number: 48 * (number >= 50))
    first = film.analysed(50)[-1]
    film.wait = lambda timeout: False
    assert film.camera.wait(0.25, ())
    assert film.camera.take(()).time == (first + 1) / 10


def test_a_patch_that_brightens_slowly_is_no_motion_and_one_that_does_at_once_is():
    def moves(seconds):
        stirring, lumas = Stirring(), np.full((51, 54, 96), 100, np.uint8)
        lumas[:, 10:30, 10:30] += 2 * np.arange(51, dtype=np.uint8)[:, None, None]
        frames = [Frame(Picture.of(luma), number * seconds) for number, luma in enumerate(lumas)]
        return any([stirring.sees_motion(frame, (), 0.01) for frame in frames][1:])

    assert (moves(5), moves(0.01)) == (False, True)


def test_a_camera_takes_no_nap_before_its_first_frame(monkeypatch):
    film = Film(monkeypatch, lambda _: 0)
    film.state = "connecting", None
    assert (film.camera.wait(0.25, ()), film.naps) == (True, 0)


def test_a_nap_during_which_no_frame_came_gives_none(monkeypatch):
    film = Film(monkeypatch, lambda _: 0)
    film.take_each = list
    film.camera.wait(0.25, ())
    assert (film.naps, film.camera.take(())) == (1, None)


def test_closing_ends_a_nap_and_closes_the_stream(monkeypatch):
    monkeypatch.setattr(dozing, "NAP", 3600)
    stream = Mock(CameraStream, state=("online", None))
    camera = DozingCamera(stream, min_face=48)
    napping = threading.Thread(target=camera.wait, args=(0.25, ()), daemon=True)
    napping.start()
    camera.close()
    napping.join(10)
    assert (napping.is_alive(), stream.close.call_count) == (False, 1)


def test_a_speck_and_an_ignored_zone_wake_nobody_and_a_face_in_view_does(monkeypatch):
    assert len(Film(monkeypatch, lambda _: 12).analysed(120)) < 40
    film = Film(monkeypatch, lambda _: 48)
    right = [Zone(mode="watch", points=[(0.7, 0), (1, 0), (1, 1), (0.7, 1)])]
    assert len(film.analysed(120, right)) < 40
    film.camera.wake(5)
    assert np.diff(film.analysed(165, right)).max() == 1


def test_a_camera_that_waits_for_its_turn_naps_once_and_one_that_is_behind_takes_one_frame(monkeypatch):
    film = Film(monkeypatch, lambda number: 48 * (number > 60))
    film.analysed(55)
    film.now = film.given = 60
    naps = film.naps
    assert all(film.camera.wait(0.25, ()) for _ in range(5))
    assert (film.naps, film.camera.take((), 0.4).time) == (naps + 1, film.now / 10)


@pytest.mark.slow
def test_after_a_pause_a_stream_gives_the_frames_at_its_rate_or_only_the_newest_if_it_was_long(tmp_path):
    (tmp_path / "clip.mp4").write_bytes(clip([np.full((48, 64, 3), level, np.uint8) for level in range(250)]))
    with closing(CameraStream(Address(str(tmp_path / "clip.mp4")), fps=10)) as source:
        until(lambda: source.read(1))
        frames = until(lambda: time.sleep(0.35) or (len(taken := source.take_each()) >= 3 and taken), 10)
        levels = [frame.image.mean() for frame in frames]
        assert levels == sorted(set(levels))
        assert len(frames) <= 2 + (frames[-1].time - frames[0].time) * 10
        dropped = source.dropped
        time.sleep(1.2)
        assert len(source.take_each()) <= 1
        assert source.dropped > dropped
