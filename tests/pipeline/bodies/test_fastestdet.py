"""The real body detector, and what is no person to the loop around it."""

import hashlib
from dataclasses import replace

import cv2
import numpy as np
import pytest
from skimage import data

from benchmarks.accuracy_data import frames
from facelearn.pipeline.bodies.loading import load_body_detector
from facelearn.pipeline.bodies.protocols import SURE
from facelearn.pipeline.faces import Box
from facelearn.pipeline.inference.downloads import fetch, links
from facelearn.pipeline.inference.model_files import FASTESTDET
from tests.support.datasets import body_model_dir, collins, dataset
from tests.support.stage import Stage
from tests.support.streams import HttpCamera

WALKER = Box(498, 115, 131, 440)
"""The first person through the doorway, at 5.6 seconds."""


@pytest.fixture(scope="module")
def detector():
    return load_body_detector(body_model_dir())


@pytest.fixture(scope="module")
def doorway():
    """Its first seconds, at ten frames each. It is empty for 3.6 of them."""
    return [image for _, image in zip(range(57), frames(dataset("doorway") / "door.mp4", 3), strict=False)]


@pytest.mark.parametrize(
    "runtime", ["opencv", *(pytest.param(each, marks=pytest.mark.slow) for each in ("onnxruntime", "openvino"))]
)
def test_every_runtime_finds_the_people_and_nothing_else(runtime, doorway):
    detector = load_body_detector(body_model_dir(), runtime=runtime)
    boxes = sorted(
        (body.box for body in detector.detect(doorway[56]) if body.confidence >= SURE), key=lambda box: box.x
    )
    assert len(boxes) == 2
    assert boxes[0].overlap(WALKER) > 0.7
    assert detector.detect(doorway[0]) == detector.detect(np.ascontiguousarray(data.cat()[..., ::-1])) == []


def test_it_finds_somebody_in_gray_and_in_the_dark(detector):
    dark = cv2.cvtColor(collins(), cv2.COLOR_BGR2GRAY) // 12
    assert detector.detect(dark)[0].confidence >= SURE


@pytest.mark.parametrize(("is_solid", "visits"), [(False, []), (True, ["no_face"])], ids=["shadow", "person"])
def test_a_shadow_is_nobody_but_whoever_casts_it_is(classic, detector, doorway, is_solid, visits):
    empty, stage, sure = doorway[34], Stage(classic, bodies=detector), 0
    stage.play([empty] * 15)
    for image in doorway[38:48]:
        outline = np.uint8(cv2.absdiff(image, empty).max(axis=2) > 30)
        outline[:110], outline[:, :600] = 0, 0
        outline = cv2.morphologyEx(
            cv2.morphologyEx(outline, cv2.MORPH_OPEN, np.ones((3, 3))), cv2.MORPH_CLOSE, np.ones((9, 9))
        )
        shown = np.where(outline[..., None], image if is_solid else empty // 2, empty)
        sure += any(body.confidence >= SURE for body in detector.detect(shown))
        stage.play([shown])
    assert (stage.end(), sure >= 8) == (visits, True)


@pytest.mark.slow
def test_cars_are_nobody(classic, detector):
    stage = Stage(classic, bodies=detector)
    stage.play(frames(dataset("clips") / "nofaces" / "car-detection.mp4", 2))
    assert stage.end() == []


def test_its_file_is_fetched_once_from_its_own_address_unless_downloads_are_off(tmp_path, monkeypatch):
    with HttpCamera(document=b"a network") as server:
        file = replace(FASTESTDET, url=server.url, sha256=hashlib.sha256(b"a network").hexdigest())
        with pytest.raises(ValueError, match="could not be downloaded: HF_HUB_OFFLINE"):
            fetch([file], tmp_path / "models")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        for _ in range(2):
            fetch([file], tmp_path / "models")
        assert (len(server.requests), links([file]).strip()) == (1, server.url)
    assert [path.read_bytes() for path in (tmp_path / "models").iterdir()] == [b"a network"]
    with pytest.raises(ValueError, match="SHA-256"):
        load_body_detector(tmp_path / "models")
