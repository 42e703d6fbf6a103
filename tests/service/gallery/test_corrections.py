"""A user's word on a recognition."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from facelearn.service.bus.messages import CameraReport
from tests.support.datasets import hopper, model_dir
from tests.support.doorbell import visit_of
from tests.support.pictures import frames, other_photo, portrait
from tests.support.replay import Camera
from tests.support.running import name_in, problem


def visit(api, images, camera="door"):
    """The recognitions that it adds."""
    before = api.items("/v1/recognitions")
    watching = Camera(api, camera)
    watching.time += 100 * (len(before) + 1)
    watching.play(images)
    watching.leave(2)
    return [each for each in api.items("/v1/recognitions") if each["id"] not in [old["id"] for old in before]]


def correct(api, recognition, verdict, **who):
    return api.post(f"/v1/recognitions/{recognition['id']}/correction", json={"verdict": verdict, **who})


def look_alike():
    """Close enough to pass for Grace Hopper."""
    return [
        cv2.addWeighted(a, 0.75, b, 0.25, 0) for a, b in zip(frames("hopper")[:12], frames("collins"), strict=False)
    ]


@pytest.mark.slow
def test_a_stranger_is_corrected_and_stays_one_while_the_real_person_is_still_named(either_store, start):
    api = start(strictness=-1)
    api.enroll("Grace Hopper", portrait("hopper"), other_photo("hopper"))
    (wrong,) = visit(api, look_alike())
    assert name_in(wrong) == "Grace Hopper"
    nameless = {"person": None, "verified": None, "score": 0, "reason": "stranger", "corrected": True}
    assert correct(api, wrong, "stranger").json() == wrong | nameless

    api = start(strictness=-1)
    assert [name_in(each) for each in visit(api, look_alike()) + visit(api, frames("hopper")[5:20])] == [
        None,
        "Grace Hopper",
    ]
    assert name_in(correct(api, wrong, "person", name="grace hopper").json()) == "Grace Hopper"
    assert (api.items("/v1/corrections"), name_in(*visit(api, look_alike()))) == ([], "Grace Hopper")


@pytest.mark.slow
def test_someone_else_gets_the_visit_and_its_samples_and_deleting_them_leaves_no_face_behind(api):
    api.enroll("Grace Hopper", portrait("hopper"))
    (seen,) = visit(api, look_alike())
    api.enroll("A slip of the hand", recognition_id=seen["id"])
    person = correct(api, seen, "person", name="Her double").json()["person"]
    assert [each["samples"] > 0 for each in api.items("/v1/people")] == [True, False, True]
    visit(api, look_alike())
    assert api.seen() == ["Her double"] * 2
    api.delete(f"/v1/people/{person['id']}")
    assert (api.seen(), api.items("/v1/corrections")) == ([], [])


@pytest.mark.slow
def test_a_correction_holds_for_a_visit_that_goes_on(api):
    api.enroll("Grace Hopper", portrait("hopper"))
    camera = Camera(api)
    camera.play(frames("hopper")[:15])
    assert api.seen() == ["Grace Hopper"]
    correct(api, *api.items("/v1/recognitions"), "stranger")
    camera.play(frames("hopper")[15:])
    camera.leave(2)
    assert api.seen() == [None]


@pytest.mark.slow
def test_a_poster_is_silenced_only_where_it_hangs_and_under_another_front_end_too(start):
    def wall(left):
        image = np.full((480, 640, 3), 115, np.uint8)
        image[100:300, left : left + 170] = cv2.resize(hopper(), (170, 200), interpolation=cv2.INTER_AREA)
        return [image] * 15

    api = start()
    api.enroll("Grace Hopper", portrait("hopper"))
    assert correct(api, *visit(api, wall(50)), "not_a_face").status_code == 204
    assert (api.seen(), visit(api, wall(50))) == ([], [])
    assert [name_in(each) for each in visit(api, wall(400)) + visit(api, wall(50), "gate")] == ["Grace Hopper"] * 2

    api = start(front_end="deep", model_dir=model_dir())
    assert visit(api, wall(50)) == []
    api.delete(f"/v1/corrections/{api.items('/v1/corrections')[0]['id']}")
    assert len(visit(api, wall(50))) == 1


@pytest.mark.slow
def test_a_poster_that_is_silenced_while_it_is_reported_does_not_return_until_that_is_undone(either_store, api):
    """The track reports the poster from elsewhere, as when the camera is jolted, so that only its id ties it."""
    camera = Camera(api)
    camera.play(frames("hopper"))
    (report,), space = camera.sent[-1].reports, camera.sent[-1].space
    api.correct(api.items("/v1/recognitions")[0]["id"], "not_a_face")
    moved = replace(report, box=report.box.moved(300, 0))
    camera.matcher.match(CameraReport("door", 100, space, [moved]))
    assert api.seen() == []
    api.delete(f"/v1/corrections/{api.items('/v1/corrections')[0]['id']}")
    camera.matcher.match(CameraReport("door", 101, space, [moved]))
    assert api.seen() == [None]


def test_a_name_that_a_user_gave_is_held_against_the_face_when_it_is_taken_back(either_store, api):
    api.enroll("Grace", portrait("hopper"))
    hers = visit_of(api, other_photo("hopper"))
    api.correct(hers, name="Grace")
    api.correct(hers, "stranger")
    assert [name_in(each) for each in api.items("/v1/corrections")] == ["Grace"]
    assert api.names(other_photo("hopper")) + api.names(portrait("hopper")) == [None, "Grace"]


@pytest.mark.slow
def test_correcting_a_visit_back_removes_that_correction_and_no_other(api):
    api.enroll("Grace", portrait("hopper"))
    hers = visit_of(api, other_photo("hopper"))
    for name in ("Eileen", "Grace"):
        api.correct(hers, name=name)
    assert [name_in(each) for each in api.items("/v1/corrections")] == ["Eileen"]


@pytest.mark.slow
def test_naming_several_visits_leaves_out_one_that_was_corrected_and_says_so(either_store, api):
    grace = api.enroll("Grace", portrait("hopper"))["person"]["id"]
    denied, other = (visit_of(api, other_photo(face)) for face in ("hopper", "collins"))
    api.correct(denied, "stranger")
    corrections = api.items("/v1/corrections")

    def name(*ids):
        return api.post("/v1/recognitions/name", json={"person_id": grace, "recognition_ids": ids})

    assert "A correction says" in problem(name(denied), 409)
    assert "that 1 of these visits" in name(denied, other).text
    assert (api.seen(), api.items("/v1/corrections")) == ([None, "Grace"], corrections)


@pytest.mark.parametrize("word", [{"verdict": "person"}, {"verdict": "stranger", "name": "x"}, {"verdict": "maybe"}])
def test_an_unclear_verdict_is_refused(api, word):
    assert "verdict" in problem(api.post("/v1/recognitions/x/correction", json=word), 422)
