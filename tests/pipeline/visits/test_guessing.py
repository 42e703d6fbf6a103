"""Which name the votes give a visit."""

import random
from dataclasses import replace
from itertools import combinations

import pytest

from facelearn.pipeline.visits.guessing import REMEMBERED
from tests.support.reports import ELSEWHERE, History, report

BESIDE = {"look": 1, "box": ELSEWHERE}


def voted(track, span, votes, **details):
    judged = report(track, span, **details)
    return replace(judged, decision=replace(judged.decision, votes=tuple(votes.items())))


def names(history):
    return [visit.given[::2] for visit in sorted(history.open, key=lambda visit: visit.first_seen)]


def test_votes_add_up_and_a_guess_gives_way_only_to_a_clear_lead():
    history, said = History(), []
    for end, votes in enumerate([{1: 4, 2: 3}, {2: 2}, {2: 0.5}, {1: 2.5}], 2):
        step = history.add(voted("a", (0, end), votes))
        said.append((step.visit.given, step.is_news))
    assert said == [
        ((1, 0.5, False), True),
        ((1, 0.5, False), False),
        ((2, 0.5, False), True),
        ((2, 0.5, False), False),
    ]
    assert len(history.open) == 1


def test_a_close_race_of_ten_minutes_is_announced_a_few_times():
    chance, history = random.Random(0), History()
    steps = [history.add(voted("a", (0, end), {chance.choice([1, 2, 3]): 10})) for end in range(2, 600)]
    assert 1 < sum(step.is_news for step in steps) < 10


def test_the_gate_s_name_replaces_a_guess_and_a_guess_a_name_that_is_withdrawn():
    history = History(voted("a", (0, 2), {1: 9}))
    step = history.see("a", (0, 3), 1, score=0.55)
    assert (step.is_news, step.visit.given, step.visit.votes) == (True, (1, 0.55, True), ())
    step = history.add(voted("a", (0, 4), {2: 1}))
    assert (step.is_news, names(history)) == (True, [(2, False)])


def test_a_guess_joins_no_two_people_and_takes_nobody_s_visit():
    history = History(report("a", (0, 2), 1), voted("b", (3, 5), {1: 9}, look=1), voted("c", (6, 8), {1: 9}, look=2))
    history.see("d", (9, 11), 1, look=3)
    assert [(visit.given[::2], len(visit.parts)) for visit in history.open] == [
        ((1, True), 2),
        ((1, False), 1),
        ((1, False), 1),
    ]


def test_two_visits_that_turn_out_to_be_one_pool_their_votes():
    history = History(voted("a", (0, 2), {1: 4}), voted("b", (50, 52), {2: 4}))
    step = history.add(voted("c", (25, 27), {2: 2}), now=52)
    assert (len(step.replaced), step.visit.votes, names(history)) == (1, ((2, 6), (1, 4)), [(2, False)])


def test_another_reason_is_no_news_while_there_is_a_guess():
    history = History(voted("a", (0, 6), {1: 1}, quality=0.3))
    step = history.add(voted("a", (0, 8), {1: 1}))
    assert (step.visit.reason, step.is_news, step.former_reason) == ("stranger", False, None)


def test_a_user_s_word_is_not_guessed_over():
    history = History(report("a", (0, 2)))
    history.change(confirmed=True)
    history.add(voted("a", (0, 4), {1: 9}))
    assert names(history) == [(None, None)]


@pytest.mark.parametrize(("votes", "left_with"), [({1: 9, 2: 0}, (2, False)), ({1: 9}, (None, None))])
def test_a_guess_gives_way_to_somebody_beside_it_who_earns_that_name(votes, left_with):
    history = History(voted("a", (0, 2), votes, ended=True), voted("before", (-9, -7), votes, look=2))
    step = history.see("b", (1, 3), 1, **BESIDE)
    assert (len(step.displaced), names(history)) == (1, [(1, False), left_with, (1, True)])
    history.add(voted("a", (0, 4), votes))
    assert names(history) == [(1, False), left_with, (1, True)]


def test_a_visit_that_only_goes_on_takes_its_name_from_a_guess_that_has_come_meanwhile():
    history = History(report("a", (0, 2), 1), voted("b", (3, 5), {1: 9, 2: 0}, **BESIDE))
    before = history.open[0]
    step = history.see("a", (0, 6), 1)
    assert (step.is_news, step.only_refreshes(before), names(history)) == (False, False, [(1, True), (2, False)])


def test_of_two_in_view_the_one_with_far_more_votes_has_the_name_and_two_mistaken_ones_swap():
    history = History(voted("a", (0, 2), {1: 4, 2: 0}), voted("b", (1, 3), {1: 5, 2: 0}, **BESIDE))
    assert names(history) == [(1, False), (2, False)]
    step = history.add(voted("b", (1, 4), {1: 1}, **BESIDE))
    assert (names(history), len(step.displaced)) == ([(2, False), (1, False)], 1)


def test_a_visit_remembers_few_people_and_always_its_guess():
    others = [report(f"t{label}", (0, 2), label, look=label) for label in range(1, 11)]
    step = History(*others).add(voted("a", (0, 2), {label: 20 - label for label in range(1, 14)}, box=ELSEWHERE))
    assert [label for label, _ in step.visit.votes] == [*range(1, REMEMBERED + 1), 11]


@pytest.mark.parametrize("seed", range(20))
def test_votes_change_no_visit_and_give_nobody_the_name_of_somebody_in_view(seed):
    chance, plain, closed, began, guesses = random.Random(seed), History(), History(), {}, 0
    for now in range(2, 60):
        track = chance.randrange(now // 6, now // 6 + 4)
        details = {"look": track % 5, "box": ELSEWHERE.moved(100 * track, 0), "score": chance.choice([0.55, 0.9])}
        span, label = (began.setdefault(track, now - 2), now), chance.choice([None, None, None, 1 + track % 5])
        votes = {} if label else {each: chance.random() for each in chance.sample(range(1, 6), 2)}
        judged = voted(str(track), span, votes, label=label, **details)
        closed.add(judged)
        plain.add(replace(judged, decision=replace(judged.decision, votes=())))
        assert [(v.id, v.label, v.score, v.last_seen, v.reason) for v in closed.open] == [
            (v.id, v.label, v.score, v.last_seen, v.reason) for v in plain.open
        ]
        for one, two in combinations(closed.open, 2):
            if one.given.label == two.given.label and (one.guess or two.guess):
                assert not any(a.is_beside(b) for a in one.parts for b in two.parts)
        guesses += any(visit.guess for visit in closed.open)
    assert guesses > 10
