"""The ensemble's votes on faces that the gate leaves nameless."""

from dataclasses import replace

import numpy as np
import pytest

from facelearn.models.amcs.ensemble import Ensemble
from facelearn.models.openset.index import GalleryIndex, SampleTable
from facelearn.models.projection import unit
from facelearn.pipeline.recognition.closed_set import SHORTLIST, votes_on, with_votes
from facelearn.pipeline.recognition.decisions import NOBODY, Decision
from facelearn.pipeline.recognition.naming import Naming
from facelearn.pipeline.recognition.recognizer import Recognizer
from tests.support.front_ends import shipped

LOOKS = unit(np.random.default_rng(0).normal(size=(200, 256))).astype(np.float32)


def faint(label, share=0.3, own=199):
    """A face that is more like this person than like anybody else, and too little for the gate."""
    return unit(share * LOOKS[label] + np.sqrt(1 - share**2) * LOOKS[own]).astype(np.float32)


def recognizer_of(people, known=None):
    """The ensemble knows the `known` ones; by default all."""
    space, labels = shipped("classic").space, np.arange(people)
    index, known = GalleryIndex.of(SampleTable.of(LOOKS[labels], labels)), labels[:known]
    ensemble = Ensemble().partial_fit(space.learner_input(LOOKS[known]), known)
    return Recognizer(space, Naming(space, index, ensemble, known), index)


def given(recognizer, *faces, quality=0.9, pictures=None):
    decisions = [recognizer.identify([face], [quality])[0] for face in faces]
    voted = with_votes(recognizer, decisions, [(face[None], [quality]) for face in faces], pictures)
    assert [replace(each, votes=()) for each in voted] == decisions
    return [(each.given.label, each.given.verified) for each in voted]


def test_a_face_that_the_gate_misses_is_guessed_with_the_lowest_score_that_a_name_has():
    recognizer = recognizer_of(4)
    faces = [(face[None], [0.9]) for face in (faint(0), LOOKS[1])]
    guessed, named = with_votes(recognizer, recognizer.identify([faint(0), LOOKS[1]]), faces)
    assert (guessed.label, guessed.given) == (None, (0, 0.5, False))
    assert (named.votes, named.given) == ((), (1, named.score, True))


def test_it_is_the_ensemble_that_votes():
    recognizer = recognizer_of(2)
    swapped = Ensemble().partial_fit(recognizer.space.learner_input(LOOKS[:2]), [1, 0])
    for learner in (swapped, replace(recognizer.learner, learner=swapped)):
        assert given(replace(recognizer, learner=learner), faint(0)) == [(1, False)]


def test_each_frame_votes_with_its_quality_and_a_lone_winner_gets_a_runner_up():
    recognizer, frames = recognizer_of(3), np.stack([faint(0), faint(1), faint(1)])
    assert votes_on(recognizer, (frames, [0.875, 0.25, 0.5]), besides=()) == ((0, 0.875), (1, 0.75))
    assert votes_on(recognizer, (frames, [0.5, 0.25, 0.5]), besides=()) == ((1, 0.75), (0, 0.5))
    between = unit(faint(2, 0.5) + 0.25 * LOOKS[1])
    assert votes_on(recognizer, (between[None], [0.5]), besides=()) == ((2, 0.5), (1, 0.0))


def test_nobody_is_twice_in_a_picture_and_the_closest_face_chooses_first():
    recognizer, both = recognizer_of(2), (faint(0, 0.25), faint(0, 0.38, own=198))
    assert given(recognizer, *both) == [(1, False), (0, False)]
    assert given(recognizer, *both, pictures=[1, 2]) == [(0, False), (0, False)]
    assert given(recognizer, *both, LOOKS[0]) == [(None, None), (1, False), (0, True)]


def test_nobody_is_guessed_for_a_body_an_unreadable_face_or_an_empty_gallery():
    recognizer = recognizer_of(2)
    assert with_votes(recognizer, [NOBODY], [(np.zeros((0, 0), np.float32), [])]) == [NOBODY]
    assert [given(recognizer, faint(0), quality=each) for each in (0.19, 0.2)] == [[(None, None)], [(0, False)]]
    close = Decision(None, 0.4, 1, (1,))
    assert with_votes(recognizer, [close], [(faint(1)[None], [0.0])])[0].given == (1, 0.5, False)
    assert given(recognizer_of(0), faint(0)) == [(None, None)]


@pytest.mark.parametrize(("people", "known", "asked"), [(100, 100, 100), (150, 100, SHORTLIST), (30, 29, SHORTLIST)])
def test_a_shortlist_comes_first_unless_the_ensemble_knows_everybody(monkeypatch, people, known, asked):
    recognizer, among, predict = recognizer_of(people, known), [], Naming.predict
    monkeypatch.setattr(Naming, "predict", lambda self, X, some: among.append(len(some)) or predict(self, X, some))
    labels = [0, people // 2, people - 1]
    assert [votes_on(recognizer, (faint(each)[None], [0.9]), besides=())[0][0] for each in labels] == labels
    assert max(among) == asked


def test_a_corrected_face_gets_no_guess_at_all_and_the_real_person_still_does():
    recognizer = replace(recognizer_of(3), impostors={0: [faint(0).ravel()]})
    assert given(recognizer, faint(0)) == [(None, None)]
    assert given(recognizer, faint(0, own=198)) == [(0, False)]
    nearer_another = unit(faint(0) + 0.6 * LOOKS[1])
    assert votes_on(recognizer, (nearer_another[None], [0.5]), besides=()) == ((1, 0.5),)


def test_the_votes_go_with_their_winner_if_that_person_is_ruled_out():
    decision = replace(NOBODY, votes=((1, 2.0), (2, 1.0)))
    assert [decision.without(label).votes for label in (1, 2, 3)] == [(), ((1, 2.0),), decision.votes]
