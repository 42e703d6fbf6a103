"""Learning from use, and change detection."""

import cv2
import numpy as np
import pytest

from benchmarks.accuracy_faults import FAULTS
from facelearn.models.amcs.amcs import Evolution
from facelearn.models.amcs.change import change_in
from facelearn.service.gallery import self_update
from tests.support.datasets import dataset, model_dir
from tests.support.galleries import evolve, gallery
from tests.support.pictures import other_photo, portrait, saved, side_by_side
from tests.support.replay import Camera
from tests.support.waiting import until


def pose(person, number):
    """46 is frontal, and each number to either side is turned by 15° more."""
    return dataset("pointing04") / person / "series1" / f"{number}.jpg"


def turning(person, numbers=range(42, 51)):
    return [cv2.imread(str(pose(person, number))) for number in numbers for _ in range(2)]


def visit(api, images):
    """Returns the names that it logged. Its clock runs ahead, so it may be dated after a later one."""
    camera = Camera(api, str(len(api.seen())))
    camera.play(images)
    camera.leave(2)
    until(lambda: not api.get("/v1/status").json()["enrollments_queued"])
    return api.seen(camera_id=camera.id)


def learned(api):
    samples = (
        sample for person in api.items("/v1/people") for sample in api.items(f"/v1/people/{person['id']}/samples")
    )
    return [sample for sample in samples if sample["origin"] == "learned"]


@pytest.fixture
def deep(start):
    def deep(**settings):
        api = start(front_end="deep", model_dir=model_dir(), **settings)
        api.offer("p05", pose("p05", 46).read_bytes())
        until(lambda: api.names(pose("p05", 46).read_bytes()) == ["p05"])
        return api

    return deep


@pytest.mark.slow
def test_a_sure_visit_lends_new_poses_which_can_be_undone_singly_or_at_once(deep):
    api, turned = deep(), pose("p05", 42).read_bytes()
    before = api.faces(turned)[0]["score"]
    visit(api, turning("p05"))
    first, *others = learned(api)
    assert first["recognition_id"] == api.items("/v1/recognitions")[0]["id"]
    assert api.items("/v1/people")[0]["learned_samples"] == 1 + len(others) > 1
    assert api.faces(turned)[0]["score"] > before

    api.delete(f"/v1/samples/{first['id']}")
    assert learned(api) == others
    assert api.delete("/v1/learned-samples").json() == {"deleted": len(others)}
    assert api.faces(turned)[0]["score"] == pytest.approx(before)


@pytest.mark.slow
def test_nothing_is_learned_from_company_from_a_swap_or_when_it_is_off(deep):
    api = deep()
    pairs = zip(turning("p05", range(43, 47)), turning("p09", range(46, 50)), strict=True)
    visit(api, [side_by_side(left[:, :280], right[:, 90:]) for left, right in pairs])
    assert sorted(map(str, api.seen())) == ["None", "p05"]
    visit(api, turning("p05", [46] * 3) + turning("p09", range(46, 50)))
    assert learned(api) == []
    api = deep(self_update=False)
    assert (visit(api, turning("p05", range(42, 47))), learned(api)) == (["p05"], [])


@pytest.mark.slow
def test_learned_samples_are_capped_and_leave_with_a_correction_or_with_what_vouched_for_them(deep, monkeypatch):
    monkeypatch.setattr(self_update, "MOST_EACH", 1)
    api = deep()
    visit(api, turning("p05", range(46, 41, -1)))
    visit(api, turning("p05", range(46, 51)))
    (sample,), (latest, _) = learned(api), api.items("/v1/recognitions")
    assert sample["recognition_id"] == latest["id"]
    api.post(f"/v1/recognitions/{latest['id']}/correction", json={"verdict": "stranger"})
    assert learned(api) == []

    api.delete(f"/v1/corrections/{api.items('/v1/corrections')[0]['id']}")
    visit(api, turning("p05", range(46, 51)))
    _, approved = api.items(f"/v1/people/{sample['person_id']}/samples")
    api.delete(f"/v1/samples/{approved['id']}")
    assert api.items("/v1/people")[0]["samples"] == 0


@pytest.mark.slow
def test_it_learns_at_night_and_strangers_at_night_gain_no_name_by_it(deep):
    def by_night(person, numbers):
        return [FAULTS["night"](np.roll(image, n % 2, axis=1)) for n, image in enumerate(turning(person, numbers))]

    api, turned = deep(), saved(by_night("p05", [44])[0])
    before = api.faces(turned)[0]["score"]
    visit(api, by_night("p05", [46, 46, 45, 44, 45, 46, 47]))
    lent = learned(api)
    assert (api.seen(), len(lent) > 0, api.faces(turned)[0]["score"] > before) == (["p05"], True, True)
    for stranger in ("p01", "p03", "p07", "p09"):
        visit(api, by_night(stranger, [46, 46, 45, 44]))
    assert (set(api.seen()[1:]), learned(api)) == ({None}, lent)


def test_the_enrollment_says_whether_the_swarm_ran(api):
    blocks = [("Grace", portrait("hopper")), ("Eileen", portrait("collins")), ("Grace", other_photo("hopper"))]
    blocks.append(("Grace", other_photo("collins")))
    changes = [api.reached(api.enroll(*block), "optimized")["change"] for block in blocks]
    assert changes == ["new_person", "new_person", "none", "new_data"]
    assert [update["samples"] for update in api.get("/v1/model").json()["updates"]] == [1, 2, 4]


def test_a_rising_error_on_the_memory_or_a_long_wait_runs_the_swarm_for_a_known_block():
    blocks, _ = gallery(0, [30, 30, 30])
    evolution, (X, y) = evolve(Evolution(seed=0), blocks), blocks[0]
    serving = evolution.ensemble.copy()
    assert [change_in(evolution, serving, X, y, waiting) for waiting in (30, 999)] == [None, "many_waiting"]
    assert change_in(evolution, serving.partial_fit(blocks[1][0], np.full(30, y[0])), X, y, 30) == "rising_error"
