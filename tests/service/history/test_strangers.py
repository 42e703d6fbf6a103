"""Strangers, prints and poor faces get no name, from the pixels to the history."""

import cv2
import numpy as np
import pytest

from facelearn.pipeline.media.clips import read_clip
from tests.support.datasets import dataset, hopper
from tests.support.pictures import frames, other_photo, portrait, saved
from tests.support.replay import Camera
from tests.support.uploads import LIMITS

NOISE = np.random.default_rng(0).normal(0, 1, (480, 640, 1))
SPOILED = {
    "gray": lambda image: cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR),
    "noisy": lambda image: (image + 30 * NOISE).clip(0, 255).astype(np.uint8),
    "dark": lambda image: (image * 0.12 + 2 * NOISE).clip(0, 255).astype(np.uint8),
    "blurred": lambda image: cv2.GaussianBlur(image, (0, 0), 3.5),
    "tiny": lambda image: cv2.resize(cv2.resize(image, None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA), (640, 480)),
}


@pytest.fixture
def api(start, front_end_settings):
    return start(**front_end_settings)


def decoded(path):
    with path.open("rb") as file:
        yield from read_clip(file, LIMITS)


def assert_a_visit_is_named(api, face, name):
    """A service that names nobody at all would keep every stranger unknown too."""
    camera = Camera(api, "control")
    camera.play(frames(face)[:5])
    camera.leave(2)
    assert camera.announced == {name}


@pytest.mark.slow
def test_with_one_person_enrolled_hundreds_of_strangers_stay_unknown(api):
    api.enroll("Grace Hopper", portrait("hopper"))
    names = [
        name for path in sorted(dataset("lfw/strangers").glob("*/*"))[::14] for name in api.names(path.read_bytes())
    ]
    assert len(names) > 180
    assert set(names) == {None}
    assert api.names(other_photo("hopper")) == ["Grace Hopper"]


@pytest.mark.slow
def test_spoiled_faces_get_the_right_name_or_none_and_teach_nothing_under_another(api):
    clips = {folder.name: sorted(folder.iterdir()) for folder in sorted(dataset("signers").glob("*/"))}
    enrolled = [name for name in clips if name != "striped_sweater"]
    for name in enrolled:
        api.enroll(name, clips[name][0].read_bytes())
    for name, paths in clips.items():
        images = list(decoded(paths[-1]))[:8]
        for kind, spoil in SPOILED.items():
            camera = Camera(api, f"{name} {kind}")
            camera.play(map(spoil, images))
            camera.leave(2)
            names = camera.announced | set(api.names(saved(spoil(images[0]))))
            assert names <= {None, name if name in enrolled else None}, camera.id
            if kind == "gray" and name in enrolled:
                assert name in names, camera.id
    for person in api.items("/v1/people"):
        for sample in api.items(f"/v1/people/{person['id']}/samples"):
            if sample["origin"] == "learned":
                visit = api.get(f"/v1/recognitions/{sample['recognition_id']}").json()
                assert visit["camera_id"].split()[0] == person["name"]


@pytest.mark.slow
def test_one_lucky_frame_in_a_strangers_visit_names_nobody(api):
    api.enroll("Eileen Collins", portrait("collins"))
    camera = Camera(api)
    camera.play([*frames("hopper")[:25], frames("collins")[25], *frames("hopper")[26:]])
    camera.leave(2)
    assert (camera.announced, api.seen()) == ({None}, [None])
    assert_a_visit_is_named(api, "collins", "Eileen Collins")


@pytest.mark.slow
def test_someone_who_approaches_is_named_while_there_and_is_never_unknown_first(api):
    first, second, *_ = sorted(dataset("signers/yellow_hoodie").iterdir())
    api.enroll("yellow_hoodie", second.read_bytes())
    images, camera = list(decoded(first)), Camera(api)
    for image, scale in zip(images, np.linspace(0.3, 1.3, len(images)), strict=True):
        camera.play([cv2.warpAffine(image, cv2.getRotationMatrix2D((305, 120), 0, scale), (640, 480))])
    assert (camera.announced, api.seen()) == ({"yellow_hoodie"}, ["yellow_hoodie"])


@pytest.mark.slow
@pytest.mark.parametrize("poster", ["portrait", "print"])
def test_a_poster_in_view_for_ten_minutes_is_one_nameless_recognition_at_most(api, poster):
    api.enroll("Eileen Collins", portrait("collins"))
    wall = np.full((480, 640, 3), 115, np.uint8)
    if poster == "portrait":
        wall[100:250, 200:328] = cv2.resize(hopper(), (128, 150), interpolation=cv2.INTER_AREA)
    else:
        wall[170:] = next(decoded(dataset("signers/skull_sweater/help.mkv")))[170:]
    camera = Camera(api)
    for second in range(0, 600, 5):
        light = 1 + 0.2 * np.sin(second / 50)
        camera.play([(wall * light + 4 * np.roll(NOISE, second, axis=0)).clip(0, 255).astype(np.uint8)], step=5)
    assert api.seen() in ([], [None]) if poster == "print" else api.seen() == [None]
    assert camera.announced <= {None}
    assert_a_visit_is_named(api, "collins", "Eileen Collins")


@pytest.mark.slow
def test_clips_without_a_face_give_no_name_and_hardly_a_recognition(api):
    api.enroll("Grace Hopper", portrait("hopper"))
    for path in dataset("clips/nofaces").iterdir():
        camera = Camera(api, path.name)
        camera.play(decoded(path))
        camera.leave(2)
    assert api.seen() in ([], [None])
    assert_a_visit_is_named(api, "hopper", "Grace Hopper")


@pytest.mark.slow
def test_strictness_moves_the_threshold(start, front_end_settings):
    start(**front_end_settings).enroll("Grace Hopper", portrait("hopper"))
    faces = [start(**front_end_settings, strictness=s).faces(other_photo("hopper"))[0] for s in (-1, 0, 1)]
    assert faces[0]["score"] > faces[1]["score"] > faces[2]["score"] >= 0.5
    assert faces[2]["person"]["name"] == "Grace Hopper"
