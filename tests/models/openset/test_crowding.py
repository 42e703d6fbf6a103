"""Invented faces of 64 values. Children share a look along the first axis, and adults share nothing."""

from dataclasses import replace

import numpy as np
import pytest

from facelearn.models.openset.crowding import Crowding
from facelearn.models.projection import unit
from tests.models.openset.test_gate import AXES, CALIBRATION, GRADED, face, gate_of, passes

CHILDHOOD = Crowding(axes=(tuple(0.8 * AXES[0]),), usual=0.05)
CROWDED = replace(CALIBRATION, crowding=CHILDHOOD)


def people(random, count, childhood):
    return unit(childhood * AXES[0] + unit(random.normal(size=(count, 64)).astype(np.float32)))


def photos(random, faces):
    return unit(faces + 0.5 * unit(random.normal(size=faces.shape).astype(np.float32)))


def fitted(random):
    return Crowding.fit(photos(random, np.vstack([people(random, 200, 1), people(random, 1000, 0)])))


@pytest.mark.parametrize("seed", range(3))
def test_a_fit_keeps_nearly_all_other_children_out_and_costs_no_child_or_adult_their_name(seed):
    random = np.random.default_rng(seed)
    crowded = replace(CALIBRATION, growth=0, crowding=fitted(random))
    enrolled = np.vstack([people(random, 1, 1), people(random, 1, 0)])
    others, own = photos(random, people(random, 300, 1)), photos(random, enrolled.repeat(100, axis=0))
    plain, wary = (gate_of(each, enrolled, np.arange(2)) for each in (crowded.without_crowding(), crowded))
    assert (plain.scores(others) >= 0.5).sum() > 40
    assert (wary.scores(others) >= 0.5).sum() <= 2
    assert (wary.scores(own) >= 0.5).sum(axis=0).tolist() == [100, 100]


def test_a_fit_brings_each_full_direction_halfway_down_to_the_first_that_it_leaves_alone():
    counts = [16, 4, 1, 1]
    crowding = Crowding.fit(np.eye(4, dtype=np.float32).repeat(counts, axis=0))
    np.testing.assert_allclose(np.square(crowding.axes), [[0.75, 0, 0, 0], [0, 0.5, 0, 0]], atol=1e-3)
    assert crowding.usual == pytest.approx(0.8 * (16 * 0.75 + 4 * 0.5) / 22, abs=0.005)


def test_only_what_two_faces_share_past_the_usual_is_taken_off():
    faces = np.array([face(0.5, rest=1), face(0.1, rest=1), face(-0.5, rest=1)])
    assert CHILDHOOD.between(faces, face(0.5, rest=2)[None])[:, 0] == pytest.approx([0.64 * 0.25 - 0.05, 0, 0])


@pytest.mark.parametrize("seed", range(5))
def test_whatever_the_gallery_crowding_lowers_no_threshold_of_somebody_alone_and_makes_no_stranger(seed):
    random = np.random.default_rng(seed)
    vectors, qualities = photos(random, people(random, 4, 1).repeat(3, axis=0)), random.random(12, np.float32)
    faces = photos(random, people(random, 200, 1)), random.random(200, np.float32)
    both = GRADED, replace(GRADED, crowding=CHILDHOOD)
    plain, wary = (gate_of(each, vectors, np.zeros(12, np.int64), qualities).excess(*faces) for each in both)
    assert (wary <= plain).all()
    assert (wary < plain - 0.1).any()
    plain, wary = (gate_of(each, vectors, np.arange(12) // 3, qualities).is_near(*faces) for each in both)
    assert 0 < plain.sum() < plain.size
    assert wary[plain].all()


def test_crowding_and_poor_samples_are_not_both_held_against_a_face():
    def asked(childhood):
        sample = face(childhood, rest=1)[None]
        gate = gate_of(replace(GRADED, crowding=CHILDHOOD), sample, np.arange(1), np.float32([0.5]))
        return 1 - gate.excess(sample, np.float32([0.5]))[0, 0]

    assert [asked(0), asked(0.35), asked(0.5)] == pytest.approx([0.55, 0.55, 0.61], abs=1e-6)


@pytest.mark.parametrize(("count", "named"), [(10, [1]), (11, [])])
def test_a_lookalike_raises_a_threshold_only_among_more_people_than_a_household(count, named):
    vectors = np.array([AXES[1], face(0, 0.6, rest=2), *AXES[10 : 8 + count]])
    gate = gate_of(replace(CROWDED, lookalike=0.06, growth=0), vectors, np.arange(1, count + 1))
    assert [passes(gate, face(0, cosine, -0.3)) for cosine in (0.53, 0.57)] == [named, [1]]


def test_crowding_and_a_lookalike_are_not_both_held_against_a_face():
    def slack(childhood, lookalike):
        own = face(childhood, rest=1)
        twin, seen = 0.85 * own + (1 - 0.85**2) ** 0.5 * AXES[2], 0.9 * own - 0.19**0.5 * AXES[2]
        vectors = np.array([own, twin, *AXES[10:20]])
        calibration = replace(CROWDED, lookalike=lookalike, floor=0.7, growth=0, margin=0, usual=1, spread=1)
        return 2 * np.arctanh(2 * gate_of(calibration, vectors, np.arange(12)).scores(seen[None])[0, 0] - 1)

    rises = [slack(childhood, 0) - slack(childhood, 0.06) for childhood in (0, 0.35, 0.5)]
    assert rises == pytest.approx([0.06, 0.06 - (0.64 * 0.9 * 0.35**2 - 0.05), 0], abs=1e-4)


def test_children_who_are_alike_only_as_children_are_no_lookalikes():
    own, other = face(0.8, rest=1), face(0.8, rest=2)
    vectors, adult = np.array([own, other, *AXES[10:20]]), face(0, 0.9, -0.3)
    gate = gate_of(replace(CROWDED, lookalike=0.06, growth=0), vectors, np.arange(12))
    assert (own @ other, own @ adult) == pytest.approx((0.64, 0.54))
    assert passes(gate, adult) == [0]


def test_the_lead_over_a_rival_is_counted_after_crowding():
    child, adult, seen = face(0.8, rest=1), AXES[2], face(0.5, 0.5, 0.68)
    assert (seen @ child, seen @ adult) == pytest.approx((0.7, 0.68))
    lax = replace(CROWDED, floor=0.3)
    gates = (gate_of(each, np.array([child, adult]), np.arange(2)) for each in (lax.without_crowding(), lax))
    assert [passes(gate, seen) for gate in gates] == [[], [1]]


def test_a_child_keeps_their_name_once_another_child_was_refused_it():
    own, other = face(0.7, rest=1), face(0.7, rest=2)
    gate = gate_of(CROWDED, own[None], np.arange(1), impostors=[(0, unit(other + 0.7 * AXES[1])[None])])
    assert [passes(gate, each) for each in (own, unit(other + 0.7 * AXES[1]))] == [[0], []]


def test_a_face_that_reaches_the_threshold_of_a_whole_family_is_near_them_all():
    family = unit(AXES[0] + 0.3 * AXES[1:7])
    gate, (relative, stranger) = gate_of(CALIBRATION, family, np.arange(6)), (face(0.6), face(0.5))
    assert gate.excess(relative[None]).max() < -0.1
    assert gate.is_near(np.array([relative, stranger])).tolist() == [[True] * 6, [False] * 6]
