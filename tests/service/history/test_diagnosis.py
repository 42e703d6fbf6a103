"""The likely cause when a camera logs visits but names nobody."""

import cv2
import numpy as np
import pytest

from facelearn.pipeline.cameras.addresses import Address
from facelearn.service.store import cameras
from tests.support.datasets import dataset, model_dir
from tests.support.pictures import frames, portrait
from tests.support.replay import Camera


def visited(api, images, visits=3):
    """By a camera that no worker can open, so only these frames count."""
    with api.context.database.write() as connection:
        camera = Camera(api, cameras.add(connection, cameras.CameraSetup("<b>door", Address("no such file"))).id)
    return visit(camera, images, visits)


def visit(camera, images, visits):
    for _ in range(visits):
        camera.time += 60  # Its clock would otherwise race the real one, which enrollments go by.
        camera.play(images)
        camera.leave(40)
    return camera


def causes(api, camera):
    status = api.get("/v1/status").json()
    own = [each for each in status["nameless_cameras"] if each["camera_id"] == camera.id]
    assert all(each["detail"] in status["problems"] and "<b>door" in each["detail"] for each in own)
    return [cause for each in own for cause in each["causes"]]


def test_photos_under_classic_are_blamed_after_a_few_visits_and_until_somebody_is_named(api):
    stranger = frames("collins")[:4]
    early = visited(api, stranger)
    assert causes(api, early) == []  # Nobody is enrolled, so nobody can be named.
    api.enroll("Grace Hopper", portrait("hopper"))
    assert causes(api, visited(api, stranger, visits=2)) == []
    assert causes(api, early) == ["front_end"]
    early.play(frames("hopper")[:8])
    assert (api.seen(camera_id=early.id)[-1], causes(api, early)) == ("Grace Hopper", [])


def spoiled(images, *, scale=1.0, darker=1, noise=0):
    grain = np.random.default_rng(0)
    scaled = (cv2.resize(image, None, fx=scale, fy=scale) for image in images)
    return [(grain.normal(image, noise).clip(0, 255) // darker).astype(np.uint8) for image in scaled]


@pytest.mark.slow
def test_deep_blames_the_picture_only_where_it_was_too_poor_to_tell_a_stranger(start):
    api = start(front_end="deep", model_dir=model_dir())
    api.enroll("Grace Hopper", portrait("hopper"))
    stranger = frames("collins")[:4]
    views = {
        "too_small": spoiled(stranger, scale=0.65, noise=25),
        "too_dark": spoiled(stranger, scale=0.65, darker=4, noise=25),
        "too_turned": [cv2.imread(str(dataset("pointing04") / "p03" / "series1" / "41.jpg"))] * 4,
    }
    assert {cause: causes(api, visited(api, images)) for cause, images in views.items()} == {c: [c] for c in views}

    for picture in ({"scale": 1.3}, {"scale": 0.7}, {"scale": 1.3, "darker": 8}):
        camera = visited(api, spoiled(stranger, **picture))
        assert (api.seen(camera_id=camera.id), causes(api, camera)) == ([None] * 3, [])
        camera.play(spoiled(frames("hopper")[:8], **picture))  # The picture is good enough for somebody enrolled.
        assert api.seen(camera_id=camera.id)[-1] == "Grace Hopper"
