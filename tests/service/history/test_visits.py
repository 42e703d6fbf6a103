"""What becomes one recognition, under both front ends that are meant for use."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

from facelearn.pipeline.media.clips import read_clip
from facelearn.service.bus.messages import FACES, CameraReport, faces_of
from tests.support.datasets import dataset
from tests.support.pictures import empty_room, frames, orl, portrait, side_by_side
from tests.support.replay import Camera
from tests.support.running import name_in
from tests.support.uploads import LIMITS


@pytest.fixture
def api(start, front_end_settings):
    return start(**front_end_settings)


@pytest.fixture
def camera(api):
    api.enroll("Eileen Collins", portrait("collins"))
    return Camera(api)


@pytest.mark.slow
def test_another_person_in_the_same_spot_is_another_recognition(api, camera):
    api.enroll("Grace Hopper", portrait("hopper"))
    camera.play(frames("collins")[:20] + frames("hopper")[20:40])
    assert api.seen() == ["Eileen Collins", "Grace Hopper"]


@pytest.mark.parametrize(("person", "name"), [("collins", "Eileen Collins"), ("hopper", None)])
def test_coming_back_within_the_gap_is_the_same_visit(api, camera, person, name):
    for away in (25, 35, 2):
        camera.play(frames(person)[:20])
        camera.leave(away)
    assert api.seen() == [name, name]
    _, first = api.items("/v1/recognitions")
    assert first["first_seen"][:19] < first["last_seen"][:19]


def test_each_camera_has_visits_of_its_own(api, camera):
    camera.play(frames("collins")[:10])
    Camera(api, "gate").play(frames("collins")[:10])
    assert api.seen(camera_id="door") == api.seen(camera_id="gate") == ["Eileen Collins"]


def test_unknown_waits_for_several_good_frames_or_the_end(api, camera):
    camera.play(frames("hopper")[:4])
    assert api.seen() == []
    camera.leave(2)
    assert api.seen() == [None]
    camera.play(frames("collins")[:4])
    assert api.seen() == [None, "Eileen Collins"]


def test_a_face_in_a_frame_or_two_is_no_visit(api, camera):
    camera.play([*frames("hopper")[:2], *empty_room(1)])
    assert api.seen() == []


@pytest.mark.slow
def test_somebody_beside_their_reflection_makes_one_visit(api, camera):
    camera.play([side_by_side(image, cv2.GaussianBlur(image, (0, 0), 1.5)) for image in frames("collins")[:25]])
    assert api.seen() == ["Eileen Collins"]


def test_enrolling_someone_in_view_names_their_visit(api, camera):
    camera.play(frames("hopper")[:20])
    (before,) = api.items("/v1/recognitions")
    api.enroll("Grace Hopper", portrait("hopper"))
    camera.play(frames("hopper")[20:30])
    assert [(visit["id"], name_in(visit)) for visit in api.items("/v1/recognitions")] == [
        (before["id"], "Grace Hopper")
    ]


@pytest.mark.slow
def test_late_and_repeated_messages_change_nothing(api, camera):
    camera.play(frames("collins")[:30] + frames("hopper")[:30])
    camera.leave(2)
    fields = ("id", "person", "score", "first_seen", "last_seen")
    before = [[visit[field] for field in fields] for visit in api.items("/v1/recognitions")]
    for message in reversed(camera.sent):
        camera.matcher.match(message)
    assert [[visit[field] for field in fields] for visit in api.items("/v1/recognitions")] == before


def test_a_later_message_does_not_undo_the_users_word(api, camera):
    camera.play(frames("collins")[:15])
    api.enroll("Her twin", recognition_id=api.items("/v1/recognitions")[0]["id"])
    camera.play(frames("collins")[15:])
    assert api.seen() == ["Her twin"]


def test_a_message_from_another_feature_space_is_judged_by_its_crops_alone(api, camera):
    camera.play(frames("collins")[:5])
    (report,) = camera.sent[-1].reports
    foreign = replace(report, vectors=np.ones((len(report.qualities), 7), np.float32))
    for id, crops in (("gate", report.crops), ("yard", [])):
        camera.matcher.match(CameraReport(id, 1, "another space", [replace(foreign, track_id=id, crops=crops)]))
    assert (api.seen(camera_id="gate"), api.seen(camera_id="yard")) == (["Eileen Collins"], [])


def test_faces_of_48_pixels_are_named(api, camera):
    (face,) = api.context.front_end.find(frames("collins")[0], min_size=48)
    scale = 48 / face.box.width
    camera.play(
        [cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for image in frames("collins")[:12]]
    )
    assert api.seen() == ["Eileen Collins"]


@pytest.mark.slow
@pytest.mark.parametrize("enrolled", [True, False])
def test_ten_minutes_at_a_desk_often_looking_away_are_one_recognition(api, enrolled):
    series = dataset("pointing04") / "p05" / "series1"
    level_row = [cv2.imread(str(series / f"{number}.jpg")) for number in range(40, 53)]
    if enrolled:
        api.enroll("p05", *[(series / f"{number}.jpg").read_bytes() for number in (45, 46, 47)])
    camera, chance = Camera(api), np.random.default_rng(0)
    began = camera.time
    while camera.time < began + 600:
        turn = level_row[6:] if chance.random() < 0.5 else level_row[6::-1]
        camera.play([turn[0]] * 12 + [pose for pose in turn for _ in range(2)])
        camera.leave(chance.uniform(10, 25))
        camera.play([pose for pose in reversed(turn) for _ in range(2)])
    assert api.seen() == ["p05" if enrolled else None]


@pytest.mark.slow
def test_real_people_who_replace_each_other_in_one_spot_get_a_recognition_each(api):
    clips = {folder.name: sorted(folder.iterdir()) for folder in sorted(dataset("signers").glob("*/"))}
    expected = [None if name == "striped_sweater" else name for name in clips]
    lasts = {name: paths.pop() for name, paths in clips.items()}
    for name in filter(None, expected):
        api.enroll(name, lasts[name].read_bytes())
    camera = Camera(api)
    for paths in clips.values():
        for path in paths:
            with path.open("rb") as file:
                camera.play(read_clip(file, LIMITS))
    camera.leave(2)
    assert api.seen() == expected


@pytest.mark.slow
def test_a_deletion_takes_only_that_persons_unsaved_visits(start, front_end_settings):
    api = start(**front_end_settings)
    leaver = api.enroll("Eileen Collins", portrait("collins"))["person"]
    api.enroll("p01", *orl(1, 1, 2, 3))
    api = start(no_workers=True, **front_end_settings)
    stayer = cv2.copyMakeBorder(cv2.imread(str(dataset("orl") / "s1" / "1.pgm")), *[40] * 4, cv2.BORDER_REPLICATE)
    held_up = []
    for id, images in {"leaver": frames("collins"), "stranger": frames("hopper"), "stayer": [stayer] * 12}.items():
        camera = Camera(api, id)
        camera.time -= 10
        camera.matcher.match = held_up.append if id == "stayer" else partial(api.context.bus.put, faces_of(id))
        camera.play(images[:12])
        camera.leave(2)
    in_flight = api.context.bus.take(faces_of("leaver"), 0)
    api.delete(f"/v1/people/{leaver['id']}")
    with api.context.bus.handle(FACES, 0, most=100) as waiting:
        pass
    assert {message.camera_id for message in waiting} == {"stranger"}
    for message in (replace(in_flight, reports=[replace(in_flight.reports[0], ended=True)]), *waiting, *held_up):
        Camera(api).matcher.match(message)
    assert [api.seen(camera_id=id) for id in ("leaver", "stranger", "stayer")] == [[], [None], ["p01"]]
