"""Learn++, and its fusion with the SVM."""

import io

import numpy as np
import pytest

from facelearn.models import IsvmLearnPP, LearnPP
from facelearn.models.isvm_learnpp.fusion import Fusion
from facelearn.models.isvm_learnpp.learnpp import MOST_MEMBERS, Committee
from tests.support.galleries import error, gallery, joined, nearest_neighbour_error

BLOCKS, QUERIES = gallery(0, [30, 1, 5, 30, 1, 30, 5, 5, 1, 30, 5, 1])


def rings(rng, count):
    X = rng.normal(0, 1, (count, 2))
    return X * [1, 1000], np.hypot(*X.T) > 1.2


@pytest.mark.parametrize("kind", [LearnPP, IsvmLearnPP])
def test_a_curved_boundary_is_learned_whatever_the_scale_of_a_feature(kind):
    rng, model = np.random.default_rng(0), kind(seed=0)
    for _ in range(3):
        model.partial_fit(*rings(rng, 100))
    assert error(model, *rings(rng, 500)) < 0.1


@pytest.mark.parametrize("kind", [LearnPP, IsvmLearnPP])
@pytest.mark.slow
def test_many_old_networks_do_not_outvote_a_new_person(kind):
    model = kind(seed=0)
    for rows, labels in BLOCKS:
        assert error(model.partial_fit(rows, labels), rows, labels) == 0
    assert error(model, *QUERIES) <= nearest_neighbour_error(BLOCKS, *QUERIES) + 0.1


def test_the_part_that_fails_on_held_out_rows_has_less_say():
    svm, learnpp = Fusion(seed=0).partial_fit(*(part * 1 for part in rings(np.random.default_rng(0), 200))).rates
    assert svm < 0.7 < 0.85 < learnpp


@pytest.mark.slow
def test_the_committee_stays_bounded_and_keeps_nothing_of_a_forgotten_person():
    committee = Committee(seed=0)
    for rows, labels in BLOCKS:
        committee.learn(rows, labels)
    assert len(committee.members) == MOST_MEMBERS
    rows, (label, *_) = BLOCKS[5]
    committee.forget(label)
    assert all(label not in member.people for member in committee.members)
    assert not np.isin(rows[:, 0], committee.to_arrays()["rows"]).any()


def test_a_stored_fusion_goes_on_as_the_original_and_a_copy_leaves_it_alone():
    fusion, file = Fusion(seed=0).partial_fit(*joined(BLOCKS[:3])), io.BytesIO()
    np.savez(file, allow_pickle=False, **fusion.to_arrays())
    with np.load(io.BytesIO(file.getvalue())) as arrays:
        restored = Fusion.from_arrays(arrays)
    fusion.copy().partial_fit(*BLOCKS[4]).forget(3)
    np.testing.assert_equal(fusion.to_arrays(), restored.to_arrays())
    answers = (each.partial_fit(*BLOCKS[3]).predict(QUERIES[0]) for each in (fusion, restored))
    np.testing.assert_array_equal(*answers)
