"""The tracker on invented faces, whose looks are unit vectors."""

import random

import numpy as np
import pytest

from facelearn.pipeline.faces import Box, Face
from facelearn.pipeline.shots.shots import Crop, Shot
from facelearn.pipeline.tracking.face_tracks import BEST, LATEST, FaceTrack, FaceTracker
from facelearn.pipeline.tracking.tracks import may_improve

LOOKS = np.eye(4, dtype=np.float32)


class Scene:
    def __init__(self):
        self.tracker, self.time, self.shots, self.ended = FaceTracker(same_track=0.5), 0.0, 0, []

    def show(self, people, frames=1, quality=0.8, steady=False):
        """`people` maps a person's number to the x of their face."""
        faces = {Face(Box(x, 100, 80, 80)): person for person, x in people.items()}

        def take(face):
            self.shots += 1
            return Shot(Crop(b"", face.box), LOOKS[faces[face]], quality)

        for _ in range(frames):
            self.time += 0.1
            self.ended += self.tracker.expire(self.time)
            self.tracker.update(self.time, list(faces), take, lambda _: steady)

    @property
    def people_by_track(self):
        tracks = [track for track in self.ended + self.tracker.tracks if track.confirmed]
        return [sorted({int(shot.vector.argmax()) for shot in track.evidence}) for track in tracks]


def test_a_long_stay_is_one_track_with_bounded_evidence_and_few_shots():
    scene = Scene()
    scene.show({0: 100}, frames=600)
    (track,) = scene.tracker.tracks
    assert len(track.evidence) <= BEST + LATEST
    assert scene.shots < 600 / 2
    assert track.last_seen == scene.time


def test_the_best_shots_outlast_poor_ones():
    scene = Scene()
    scene.show({0: 100}, frames=3 * BEST, quality=0.9)
    scene.show({0: 100}, frames=100, quality=0.3)
    assert [shot.quality for shot in scene.tracker.tracks[0].evidence] == [0.9] * BEST + [0.3] * LATEST


def test_poor_shots_from_far_away_give_way_to_one_from_close_by():
    track = FaceTrack(Box(0, 0, 48, 48), 0, 0)
    for time, (side, quality) in enumerate([(48, 0.3)] * 6 + [(96, 0.8)]):
        track.add(Shot(Crop(b"", box := Box(0, 0, side, side)), LOOKS[0], quality), box, time)
    assert [shot.quality for shot in track.evidence] == [0.8, 0.3, 0.3, 0.3]


def test_a_face_is_improving_while_its_latest_shot_is_clearly_its_best():
    scene, improving = Scene(), []
    for quality in (0.3, 0.4, 0.42):
        scene.show({0: 100}, quality=quality)
        improving.append(scene.tracker.tracks[0].is_improving)
    assert improving == [True, True, False]


@pytest.mark.parametrize(("gone_for", "missed", "expected"), [(0.6, 6, True), (0.8, 2, False), (3, 1, True)])
def test_a_face_may_improve_until_it_has_been_missed_for_both_some_time_and_some_frames(gone_for, missed, expected):
    (scene := Scene()).show({0: 100}, quality=0.3)
    (face := scene.tracker.tracks[0]).missed = missed
    assert may_improve(face, face.last_seen + gone_for) is expected


def test_two_like_faces_beside_each_other_never_share_a_track():
    tracker, faces = FaceTracker(same_track=0.5), [Face(Box(x, 100, 80, 80)) for x in (100, 150)]
    for time, shown in ((0, faces[:1]), (0.1, faces)):
        tracker.update(time, shown, lambda face: Shot(Crop(b"", face.box), LOOKS[0], 0.8), lambda _: False)
    assert [track.shots for track in tracker.tracks] == [2, 1]


def test_someone_else_in_the_same_spot_is_a_new_track():
    scene = Scene()
    scene.show({0: 100}, frames=30)
    scene.show({1: 100}, frames=30)
    assert scene.people_by_track == [[0], [1]]


def test_a_face_that_stays_put_keeps_its_track_when_its_features_jump():
    scene = Scene()
    scene.show({0: 100}, frames=30, steady=True)
    scene.show({1: 100}, frames=30, steady=True)
    assert len(scene.people_by_track) == 1


def test_a_cut_between_two_shots_is_remembered_until_the_next():
    for before in range(20, 24):
        scene = Scene()
        scene.show({0: 100}, frames=before, steady=True)
        scene.show({1: 100}, steady=False)
        scene.show({1: 100}, frames=30, steady=True)
        assert scene.people_by_track == [[0], [1]]


def test_a_track_lasts_while_its_picture_stays_even_if_the_detector_misses_it():
    scene = Scene()
    for people, frames in (({0: 100}, 5), ({}, 600), ({0: 100}, 5)):
        scene.show(people, frames, steady=True)
    assert scene.people_by_track == [[0]]


def test_a_camera_with_a_frame_every_few_seconds_still_gives_a_track():
    scene = Scene()
    for _ in range(4):
        scene.time += 3
        scene.show({0: 100})
    assert scene.people_by_track == [[0]]


def test_one_odd_frame_or_a_short_gap_splits_nothing():
    scene = Scene()
    for people, frames in (({0: 100}, 5), ({1: 100}, 1), ({0: 100}, 5), ({}, 10), ({0: 130}, 5)):
        scene.show(people, frames)
    assert scene.people_by_track == [[0]]


def test_people_who_cross_keep_their_tracks():
    scene = Scene()
    for step in range(40):
        scene.show({0: 10 * step, 1: 405 - 10 * step})
    assert scene.people_by_track == [[0], [1]]


def test_no_track_ever_mixes_two_people_and_every_track_ends():
    chance = random.Random(0)
    for _ in range(50):
        scene = Scene()
        for _ in range(20):
            present = chance.sample(range(4), chance.randrange(4))
            scene.show(dict(zip(present, chance.sample(range(0, 300, 20), 3), strict=False)), chance.randrange(1, 12))
        scene.show({}, frames=20)
        assert scene.tracker.tracks == []
        assert {len(people) for people in scene.people_by_track} == {1}
