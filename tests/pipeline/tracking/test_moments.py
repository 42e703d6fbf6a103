"""Which frame becomes a track's scene, and how seldom one is encoded or sent."""

import cv2
import numpy as np
import pytest

from facelearn.pipeline.faces import Box
from facelearn.pipeline.images import Picture
from facelearn.pipeline.shots.scenes import Backdrop
from facelearn.pipeline.shots.shots import Crop, Shot
from facelearn.pipeline.tracking.face_tracks import FaceTrack
from facelearn.pipeline.tracking.moments import Moments
from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.pipeline.tracking.tracks import Track
from tests.support.pictures import frames

BOX = Box(0, 0, 8, 8)


class Walk:
    """People side by side, each with a shot in every frame. A frame's brightness is its number."""

    def __init__(self, people=1):
        self.moments, self.number = Moments(), 0
        self.tracks = [Track([FaceTrack(BOX, 0, 0, id=str(n))]) for n in range(people)]

    def step(self, quality, *, ended=False, seconds=0.5):
        """Returns the number of the frame that each report carries."""
        self.number += 1
        self.time = getattr(self, "time", 0) + seconds
        for track in self.tracks:
            track.faces[0].add(Shot(Crop(b"", BOX), np.ones(1), quality), BOX.moved(self.number, 0), self.time)
        self.moments.note(Picture.of(np.full((8, 8, 3), self.number, np.uint8)), self.time, (), self.tracks)
        bare = (TrackReport(t.faces[0].id, 0, self.time, ended, BOX, np.ones(1), [], []) for t in self.tracks)
        self.scenes = [self.moments.added_to(each, self.time).scene for each in bare]
        if scene := self.scenes[0]:
            assert cv2.imdecode(np.frombuffer(scene.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)[0, 0] == scene.box.x
        return scene and scene.box.x


def test_a_scene_is_renewed_for_a_clearly_better_frame_once_a_second_and_ends_as_the_very_best():
    walk = Walk()
    assert [walk.step(quality) for quality in (0.5, 0.7, 0.6, 0.6, 0.75, 0.6)] == [1, None, 2, None, None, None]
    assert (walk.step(0.6, ended=True), walk.scenes[0].quality, walk.scenes[0].since) == (5, 0.75, 2.5)


def test_scenes_that_are_turned_on_in_the_middle_of_a_track_begin_with_its_next_best_shot():
    walk = Walk()
    walk.step(0.7)
    walk.moments = Moments()
    assert [walk.step(0.6), walk.step(0.9)] == [None, 3]


def test_one_frame_is_encoded_once_for_everybody_in_it(monkeypatch):
    walk, encoded, of = Walk(people=3), [], Backdrop.of
    monkeypatch.setattr(Backdrop, "of", lambda *arguments: encoded.append(1) or of(*arguments))
    walk.step(0.9)
    walk.step(0.5, ended=True)
    assert (len(encoded), len({id(scene.jpeg) for scene in walk.scenes})) == (1, 1)


def test_a_body_s_scene_is_the_frame_of_its_crop():
    moments, crops = Moments(), [Crop(b"far", BOX), Crop(b"near", BOX)]
    track = Track(body=type("Body", (), {})())
    for time, crop in enumerate([crops[0], crops[1], crops[1]]):
        track.body.box, track.body_crop = BOX.moved(time, 0), crop
        moments.note(Picture.of(np.zeros((8, 8, 3), np.uint8)), time, (), [track])
    report = TrackReport.of_body(track.id, (0, 2), track.body.box, crop, body_id=None, ended=True)
    scene = moments.added_to(report, 2).scene
    assert (scene.box.x, scene.since, scene.quality) == (1, 1, 0)


@pytest.mark.parametrize("keeps_scenes", [False, True])
def test_a_reporter_s_last_scene_shows_its_best_crop(classic, keeps_scenes):
    reporter = TrackReporter(classic, min_face=48)
    reporter.keeps_scenes = keeps_scenes
    reports = [each for n, frame in enumerate(frames("hopper")[:15]) for each in reporter.see(frame, n / 10)]
    (last,) = reporter.end(99)
    assert [report.scene is not None for report in (*reports[:2], last)] == [keeps_scenes, False, keeps_scenes]
    if keeps_scenes:
        frame = frames("hopper")[round(last.scene.since * 10)]
        assert (Crop.cut(frame, last.scene.box), last.scene.quality) == (last.crops[0], last.qualities[0])
