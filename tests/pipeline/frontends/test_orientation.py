"""Faces that are upside down or sideways."""

from itertools import islice

import cv2
import numpy as np
import pytest

from facelearn.pipeline.frontends.orientation import find_upright
from facelearn.pipeline.images import turned
from facelearn.pipeline.media.clips import read_clip
from facelearn.pipeline.tracking.reporter import TrackReporter
from tests.support.datasets import collins, dataset, hopper
from tests.support.pictures import clip, frames, saved, side_by_side
from tests.support.uploads import LIMITS, samples_of


@pytest.mark.slow
@pytest.mark.parametrize("degrees", [90, 180, 270])
@pytest.mark.parametrize("portrait", [collins, hopper])
def test_a_turned_photo_gives_the_upright_ones_sample_and_boxes_where_they_were_sent(finder, portrait, degrees):
    photo, sent = portrait(), turned(portrait(), degrees)
    (plain,), (shot,) = (samples_of(saved(image, "BMP"), finder).shots for image in (photo, sent))
    assert shot.crop == plain.crop
    upright = find_upright(finder, sent, min_size=48)
    (face,) = upright.faces
    assert np.array_equal(sent[upright.as_sent(face.box).slices], turned(photo[face.box.slices], degrees))


def test_an_upside_down_face_beside_an_upright_one_is_left_out(deep):
    photo = side_by_side(collins(), turned(hopper(), 180))
    assert len(deep.find(photo, min_size=48)) == 2
    assert [face.box.x < 512 for face in find_upright(deep, photo, min_size=48).faces] == [True]


@pytest.mark.slow
def test_real_photos_are_turned_back_and_upright_ones_stay(deep):
    for path in sorted(dataset("lfw/strangers").glob("*/*"))[-20:]:
        photo = cv2.imread(str(path))
        assert [find_upright(deep, turned(photo, d), min_size=48).degrees for d in (0, 180)] == [0, 180]


@pytest.mark.slow
def test_a_clip_that_lacks_its_rotation_tag_is_learned_upright(finder):
    (plain,) = samples_of(saved(frames("hopper")[0]), finder).shots
    shots = samples_of(clip([turned(image, 180) for image in frames("hopper")[:10]]), finder).shots
    assert min(shot.vector @ plain.vector for shot in shots) > 0.7


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.slow
def test_a_turned_camera_reports_no_track_and_suggests_the_turn_back(finder, degrees):
    watcher, sightings = TrackReporter(finder, min_face=48), []
    with sorted(dataset("clips/grid").iterdir())[degrees // 90].open("rb") as file:
        for number, image in enumerate(islice(read_clip(file, LIMITS), 30)):
            sightings += watcher.see(turned(image, degrees), number / 5)
    assert (bool(sightings), watcher.suggested_turn) == ((False, 360 - degrees) if degrees else (True, None))
