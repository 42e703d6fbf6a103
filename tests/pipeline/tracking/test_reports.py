"""What a camera's frames cost, in calls of the front end, and that nobody is missed for the saving."""

from collections import Counter

import cv2
import numpy as np
import pytest

from facelearn.pipeline.images import Picture, gray
from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.pipeline.tracking.sparse import ENOUGH
from facelearn.pipeline.tracking.zones import Zone
from tests.support.datasets import collins, hopper
from tests.support.pictures import frames

NOISE = np.random.default_rng(0).integers(0, 8, (400, 960, 1), np.uint8)
FACE = 64


class Room:
    def __init__(self, front_end):
        self._front_end, self.space, self.calls = front_end, front_end.space, Counter()
        self.surely_upright, self.reads_cheaply = front_end.surely_upright, front_end.reads_cheaply
        self.stretch_leads = front_end.stretch_leads
        self._heads = {"collins": self._head(collins()), "hopper": self._head(hopper())}
        self.watcher, self.time = TrackReporter(self, min_face=48), 0.0

    def _head(self, portrait):
        box = self._front_end.find(portrait, min_size=48)[0].box.grown(0.4).within(portrait)
        return cv2.resize(portrait[box.slices], (round(1.8 * FACE),) * 2, interpolation=cv2.INTER_AREA)

    def detect(self, image, **sizes):
        self.calls["detect"] += 1
        return self._front_end.detect(image, **sizes)

    def read(self, image, face):
        self.calls["read"] += 1
        return self._front_end.read(image, face)

    def show(self, frames=1, zones=(), **places):
        """The sightings of these frames. A place is the x and y of that person's head."""
        sightings = []
        for _ in range(frames):
            self.time += 0.1
            image = np.full((360, 960, 3), 115, np.uint8)
            for person, (x, y) in places.items():
                head = self._heads[person]
                image[y : y + len(head), x : x + len(head)] = head
            image = np.minimum(image, 247) + NOISE[round(self.time * 10) % 40 :][:360]
            picture = Picture(gray(image), lambda image=image: self.calls.update(["convert"]) or image)
            sightings += self.watcher.see(picture, self.time, zones)
        return sightings


@pytest.fixture
def room(classic):
    return Room(classic)


def tracks(sightings):
    return {sighting.track_id for sighting in sightings}


def test_a_still_scene_is_neither_converted_nor_searched(room):
    room.show(50)
    room.calls.clear()
    room.show(100)
    assert room.calls == {}


def test_someone_who_stays_costs_few_calls_and_is_reported_every_second(room):
    room.show(50, hopper=(100, 50))
    room.calls.clear()
    times = [sighting.last_seen for sighting in room.show(100, hopper=(100, 50))]
    assert 3 <= room.calls["read"] <= 6
    assert room.calls["detect"] <= 10
    assert 9 <= len(times) <= 15
    assert max(np.diff(times)) < 1.2


@pytest.mark.parametrize("step", [7, 25, 55])
def test_someone_who_walks_across_keeps_one_track(room, step):
    places, sightings = range(0, 840, step), []
    for x in places:
        for sighting in room.show(hopper=(x, 50 + x % 11)):
            assert abs(sighting.box.center[0] - (x + 0.9 * FACE)) < FACE / 4
            sightings.append(sighting)
    (end,) = room.watcher.end(room.time)
    assert tracks(sightings) == {end.track_id}
    assert end.last_seen == room.time
    assert room.calls["read"] <= ENOUGH + len(places) / 6


@pytest.mark.slow
def test_a_firm_decision_spares_shots_that_are_dear(classic):
    calls = []
    for is_firm in (False, True):
        room = Room(classic)
        room.reads_cheaply = False
        room.watcher = TrackReporter(room, min_face=48)
        for x in range(100, 400, 10):
            ids = tracks(room.show(hopper=(x, 50)))
            room.watcher.spare(ids if is_firm else ())
        calls.append(room.calls["read"])
    assert calls[1] <= 6 < 10 <= calls[0]


@pytest.mark.slow
def test_a_followed_face_is_let_go_where_an_ignored_zone_begins(room):
    right_half = [Zone("ignore", [(0.5, 0), (1, 0), (1, 1), (0.5, 1)])]
    sightings = [each for x in range(250, 600, 7) for each in room.show(zones=right_half, hopper=(x, 50))]
    assert 460 < max(sighting.box.center[0] for sighting in sightings) <= 480


@pytest.mark.parametrize("stay", [60, 67, 74])
def test_a_cut_to_someone_else_splits_a_resting_track_at_once(room, stay):
    before = tracks(room.show(stay, hopper=(100, 50)))
    assert len(tracks(room.show(5, collins=(100, 50))) - before) == 1


@pytest.mark.parametrize(("place", "frames"), [((230, 40), 6), ((700, 200), 6), ((120, 200), 24)])
def test_a_newcomer_is_found_beside_a_followed_face_and_in_front_of_its_body(room, place, frames):
    before = tracks(room.show(30, hopper=(100, 50)))
    assert len(tracks(room.show(frames, hopper=(100, 50), collins=place)) - before) == 1


@pytest.mark.slow
def test_a_face_that_does_not_move_is_found_again_when_its_track_or_the_zones_end(room):
    everywhere = Zone("ignore", [(0, 0), (1, 0), (1, 1), (0, 1)])
    assert room.show(50, [everywhere], hopper=(100, 50)) == []
    first = tracks(room.show(6, hopper=(100, 50)))
    assert len(first) == 1
    room.watcher.end(room.time)
    assert len(tracks(room.show(6, hopper=(100, 50))) - first) == 1


@pytest.mark.slow
def test_somebody_who_comes_into_a_dark_room_is_noticed_at_once(classic):
    dark, watcher = [frame // 20 for frame in frames("collins")[:10]], TrackReporter(classic, min_face=48)
    images = [np.full_like(dark[0], dark[0].mean())] * 50 + dark
    reports = [report for n, image in enumerate(images) for report in watcher.see(image, n / 10)]
    assert {report.track_id for report in reports} == {reports[0].track_id}
    assert reports[0].first_seen <= 5.3
