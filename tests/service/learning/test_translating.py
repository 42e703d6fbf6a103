"""A report of one front end, read by another."""

import numpy as np
import pytest

from facelearn.pipeline.faces import Box
from facelearn.pipeline.shots.shots import Crop, Shot
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.service.model.translating import translated
from tests.support.pictures import empty_room, frames

SPOT = Box(100, 100, 80, 80)


@pytest.mark.parametrize(("faces", "shots"), [(4, 12), (2, 6), (1, 1), (0, 0)])
def test_each_crop_with_a_face_stands_for_its_share_of_the_shots_unless_it_is_alone(classic, deep, faces, shots):
    images = frames("hopper")[:40:10]
    crops = [Crop.cut(image, classic.find(image, min_size=48)[0].box) for image in images[:faces]]
    walls = [Crop.cut(empty_room(0.1)[0], SPOT)] * (4 - faces)
    vectors = np.zeros((12, classic.space.dimensions), np.float32)
    spare = [Shot(walls[0] if walls else crops[0], vectors[0], 0.9)]
    report = translated(TrackReport("track", 1, 2, True, SPOT, vectors, [0.9] * 12, walls + crops, spare), deep)
    if not faces:
        assert report is None
        return
    assert (report.vectors.shape, len(report.qualities)) == ((shots, deep.space.dimensions), shots)
    assert (set(report.crops), report.spare) == (set(crops), [])
    assert report.qualities[:faces] == sorted((crop.read(deep).quality for crop in crops), reverse=True)
    assert np.allclose(report.vectors[0], report.crops[0].read(deep).vector)
