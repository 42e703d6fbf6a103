import numpy as np
import pytest

from facelearn.models.projection import unit
from facelearn.pipeline.frontends.haar.classic import CALIBRATION
from facelearn.pipeline.recognition.grouping import CLOSEST, Centers, GroupMember, joined_by


def member(*axes, camera="door", time=0):
    vector = np.zeros(8, np.float32)
    vector[list(axes)] = 1
    return GroupMember(unit(vector), camera, time, time + 1)


def test_a_face_between_two_people_joins_one_and_chains_nobody():
    groups = {"a": [member(0, time=10), member(0, time=20)], "b": [member(1, time=30), member(1, time=40)]}
    assert len(joined_by(member(0, 1), groups, CALIBRATION)) == 1
    assert joined_by(member(2), groups, CALIBRATION) == []


def test_two_groups_of_one_face_become_one():
    groups = {"a": [member(0, 1, time=10)], "b": [member(0, 2, time=20)], "c": [member(5, time=30)]}
    assert sorted(joined_by(member(0), groups, CALIBRATION)) == ["a", "b"]


@pytest.mark.parametrize(("camera", "joined"), [("door", []), ("gate", ["twin"])])
def test_nobody_is_twice_in_one_picture(camera, joined):
    assert joined_by(member(0, camera=camera), {"twin": [member(0)]}, CALIBRATION) == joined


@pytest.mark.parametrize("seed", range(5))
def test_the_centers_offer_the_closest_group_however_many_there_are(seed):
    vectors, centers = unit(np.random.default_rng(seed).normal(size=(100, 32))), Centers(32)
    for number, vector in enumerate(vectors):
        centers.put(str(number), [vector])
    centers.put("0", [])
    assert all(str(number) in centers.closest(vectors[number]) for number in range(1, 100))
    assert "0" not in centers.closest(vectors[0])


@pytest.mark.parametrize("seed", range(3))
def test_the_centers_rank_large_and_small_groups_as_their_exact_means_do(seed):
    random = np.random.default_rng(seed)
    vectors = unit(random.normal(size=(15_000, 128)))
    owners = np.concatenate([np.arange(5000), random.integers(0, 2500, 10_000)])
    centers = Centers.of(128, zip(np.split(owners.astype(str), 5), np.split(vectors, 5), strict=True))
    for face in unit(vectors[random.integers(0, 15_000, 40)] + 0.1 * random.normal(size=(40, 128))):
        linkages = np.bincount(owners, vectors @ face) / np.bincount(owners)
        offered = np.sort(linkages[list(map(int, centers.closest(face)))])
        assert offered == pytest.approx(np.sort(linkages)[-CLOSEST:], abs=0.015)
