"""A recognizer that keeps its decisions on tracks decides as one that does not."""

import random
from dataclasses import replace

import numpy as np
import pytest

from facelearn.models.amcs.ensemble import Ensemble
from facelearn.models.openset.index import SampleTable
from facelearn.models.projection import unit
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.recognition.recognizer import MOST_REMEMBERED, Recognizer

ADA, BOB, STRANGER = unit(np.random.default_rng(0).normal(size=(3, 256))).astype(np.float32)


@pytest.fixture(scope="module")
def space():
    return load_front_end("classic").space


@pytest.fixture
def plain(space):
    vectors = np.array([ADA, BOB])
    return Recognizer.of(space, Ensemble().partial_fit(space.learner_input(vectors), [1, 2]), vectors, [1, 2])


def test_no_change_of_the_gallery_or_the_question_gets_an_old_answer(plain):
    chance, remembered, names = random.Random(0), {}, set()
    for _ in range(200):
        if chance.random() < 0.1:
            own = SampleTable.of(ADA[None], [1])._replace(is_approved=np.array([chance.random() < 0.5]))
            plain.index.replace([1], own.take(np.array([chance.random() < 0.7])))
        asking = replace(plain, strictness=chance.choice([0, 1]), only_approved=chance.random() < 0.3)
        face = chance.choice([ADA, STRANGER, unit(ADA + STRANGER)])
        track = [face] * 3, [chance.choice([0.55, 0.9])] * 3, [False] * 3, chance.random()
        decision = replace(asking, remembered=remembered).decide(*track)
        assert decision == asking.decide(*track)
        names.add(decision.label)
    assert names == {1, None}


def test_the_same_shots_are_weighed_once_and_few_decisions_are_kept(plain, monkeypatch):
    asked, nearest = [], plain.index.nearest
    monkeypatch.setattr(plain.index, "nearest", lambda face: asked.append(face) or nearest(face))
    recognizer = replace(plain, remembered={})
    assert [recognizer.decide([ADA] * 3, [0.9] * 3).label for _ in range(3)] == [1, 1, 1]
    assert len(asked) == 1
    for number in range(MOST_REMEMBERED + 5):
        recognizer.decide([BOB] * 2, [0.7 + number / 1000] * 2)
    assert len(recognizer.remembered) == 6
