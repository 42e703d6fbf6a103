"""A real crowd, scored as `benchmarks.doorway` does."""

from collections import Counter
from copy import copy

import pytest

from benchmarks.doorway import Doorman
from benchmarks.doorway_footage import TAKES, Doorway
from facelearn.pipeline.bodies.loading import load_body_detector
from tests.support.datasets import body_model_dir, dataset

pytestmark = pytest.mark.slow


@pytest.fixture
def doorway(tmp_path):
    return Doorway(dataset("doorway"), tmp_path)


def test_the_enrolled_are_named_with_no_alarm_and_the_others_are_announced_once_and_soon(deep, doorway):
    counting, calls = copy(deep), Counter()
    counting.read = lambda *arguments: calls.update(["read"]) or deep.read(*arguments)
    doorman = Doorman(doorway, counting)
    calls.clear()
    outcome = doorman.watch(doorway.film("plain"), doorman.people[::2])
    assert +outcome.counts(doorman.people) == Counter(people=10, once=10, enrolled=5, named=5)
    waits, lates = zip(*outcome.delays(doorman.people[1::2]), strict=True)
    assert (len(waits), sorted(waits)[2] <= 2, max(lates) <= 1) == (5, True, True)
    assert calls["read"] <= 7 * 11


def test_bodies_add_hardly_a_visit_among_bare_heads_and_find_most_covered_ones(deep, doorway):
    doorman = Doorman(doorway, deep, load_body_detector(body_model_dir()))
    bare = doorman.watch(doorway.film("plain"), doorman.people).counts(doorman.people)
    assert (bare["named"], bare["once"], bare["alarmed"], bare["wrong"], bare["no_face"] <= 1) == (10, 10, 0, 0, True)
    films = [doorway.film("covered", take) for take in range(TAKES)]
    covered = sum((doorman.watch(film, doorman.people).counts(doorman.people) for film in films), Counter())
    assert covered["missed"] <= 0.2 * covered["people"]
    assert (covered["no_face"] <= 1.4 * covered["people"], covered["named"]) == (True, 0)
