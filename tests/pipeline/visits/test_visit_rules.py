"""Which tracks make one visit, on invented reports."""

import random
from dataclasses import replace

import pytest

from tests.support.reports import ELSEWHERE, RULES, SPOT, History, report


@pytest.fixture
def history():
    return History()


@pytest.mark.parametrize("label", [1, None])
def test_the_gap_decides_between_one_visit_and_two(history, label):
    for track, span in enumerate([(0, 5), (35, 40), (70.1, 75)]):
        history.see(str(track), span, label)
    assert history.visits == [(label, 0, 40), (label, 70.1, 75)]
    assert history.news == [label, label]
    assert [RULES.is_over(history.open[0], now) for now in (70, 70.1)] == [False, True]


@pytest.mark.parametrize("too_little", [{"frames": 3}, {"quality": 0.3}, {"span": (0, 0.9)}])
def test_unknown_waits_for_enough_good_frames_or_the_end_but_a_name_does_not(too_little):
    details = {"span": (0, 2), **too_little}
    assert History(report("a", **details)).news == []
    assert History(report("a", **details, ended=True)).news == [None]
    assert History(report("a", **details, label=1)).news == [1]
    assert History(report("a", (0, 1), frames=4)).news == [None]


@pytest.mark.parametrize(
    ("details", "kept"),
    [
        ({"score": 0.6}, 1),
        ({"score": 0.59}, None),
        ({"score": 0.69, "frames": 7}, None),
        ({"score": 0.7, "frames": 4}, 1),
        ({"frames": 3}, None),
        ({"frames": 7, "span": (0.4, 1)}, None),
    ],
)
def test_only_a_sure_name_on_full_evidence_or_after_a_second_look_survives_looking_away(history, details, kept):
    details = {"span": (0, 1), **details}
    history.see("a", label=1, **details)
    history.see("a", (0, 2))
    assert [label for label, *_ in history.visits] == [kept]


def test_a_track_is_stored_again_once_a_second_or_when_it_changes(history):
    history.see("a", (0, 1), 1, score=0.55)
    assert history.see("a", (0, 1.2), 1, score=0.55) is None
    assert history.see("a", (0, 1.4), 1).part.settled
    assert history.see("a", (0, 2.4), 1).visit.last_seen == 2.4
    assert history.see("a", (0, 2.5), 1, ended=True).visit.last_seen == 2.5


def test_a_look_alike_beside_somebody_is_no_part_of_their_visit(history):
    history.see("left", (0, 5), 1)
    history.see("right", (1, 5), box=ELSEWHERE, nearest=1)
    history.see("later", (6, 8), box=ELSEWHERE)
    assert history.visits == [(1, 0, 5), (None, 1, 8)]


@pytest.mark.parametrize(
    ("first", "second", "visits"),
    [
        ({}, {}, 1),
        ({}, {"span": (2.8, 5)}, 2),
        ({}, {"first_box": ELSEWHERE}, 2),
        ({}, {"look": [0, 1, 2, 3, 4, 5]}, 2),
        ({"label": 1}, {"nearest": 1}, 2),
    ],
)
def test_a_stranger_s_track_that_breaks_goes_on_if_the_next_begins_there_and_is_fairly_like_it(first, second, visits):
    second = {"span": (2.1, 5), "look": [0, 1, 2, 3], "box": ELSEWHERE, "first_box": SPOT} | second
    assert len(History(report("far", (0, 2), **first), report("near", **second)).visits) == visits


def test_lucky_frames_do_not_name_a_strangers_later_track(history):
    history.see("first", (0, 5))
    history.see("second", (6, 8))
    history.see("second", (6, 10), 1, frames=3)
    assert history.visits == [(None, 0, 10)]


def test_a_refused_face_prolongs_a_named_visit_only_if_that_person_fits_it_best(history):
    history.see("named", (0, 5), 1)
    assert not history.see("looking away", (6, 8), nearest=1).lends_crops
    assert history.see("rather somebody else", (9, 11), nearest=2).lends_crops
    assert history.visits == [(1, 0, 8), (None, 9, 11)]


def test_a_name_does_not_drift_along_look_alikes(history):
    history.see("named", (0, 5), 1)
    history.see("half way", (6, 8), look=[0, 1], nearest=1)
    history.see("far", (9, 11), look=1, nearest=1)
    assert history.visits == [(1, 0, 8), (None, 9, 11)]


def test_no_rule_changes_a_users_word(history):
    history.see("a", (0, 2))
    history.change(confirmed=True, score=0)
    history.see("a", (0, 4), 1)
    history.see("b", (5, 7), 1)
    assert history.visits == [(None, 0, 4), (1, 5, 7)]
    assert history.open[0].score == 0


def test_a_report_that_was_held_up_completes_an_ended_visit_in_silence_and_a_return_reopens_it(history):
    history.see("a", (0, 5), 1)
    history.change(ended=True)
    step = history.see("a", (0, 9), 1, ended=True, now=36)
    assert (step.visit.ended, step.visit.last_seen, history.news) == (True, 9, [1])
    step = history.see("b", (38, 40), 1)
    assert (step.visit.ended, history.visits, history.news) == (False, [(1, 0, 40)], [1, 1])


def test_a_long_visit_remembers_few_tracks_and_keeps_its_span_and_score(history):
    for track in range(500):
        history.see(str(track), (2 * track, 2 * track + 1), 1, score=0.99 if track == 77 else 0.7)
    (visit,) = history.open
    assert (visit.first_seen, visit.last_seen, visit.score) == (0, 999, 0.99)
    assert len(visit.parts) < 30


def test_a_strangers_only_track_may_earn_a_name_from_few_frames(history):
    history.see("a", (0, 2))
    history.see("a", (0, 3), 1, frames=3)
    assert history.visits == [(1, 0, 3)]


def test_a_persons_next_track_has_their_name_from_its_first_frames_and_stays_put(history):
    history.see("a", (0, 2), 1)
    steps = [history.see("b", (3, end), 1, frames=3) for end in (4, 6)]
    assert [(step.part.label, step.left) for step in steps] == [(1, None)] * 2


def test_a_settled_name_gives_way_to_another(history):
    history.see("a", (0, 2), 1)
    history.see("a", (0, 4), 2)
    assert history.visits == [(2, 0, 4)]


def test_a_track_that_loses_its_name_joins_the_stranger_it_resembles_at_once(history):
    history.see("a", (0, 2), 1)
    history.see("b", (3, 4), 1, look=1, score=0.55)
    history.see("stranger", (7, 9), look=1, nearest=2)
    history.see("b", (3, 6), look=1, frames=3, nearest=2)
    assert history.visits == [(1, 0, 2), (None, 3, 9)]


def test_a_visit_that_loses_its_name_does_not_join_another_stranger(history):
    history.see("stranger", (0, 2), look=1)
    history.see("a", (3, 4), 1, score=0.55)
    history.see("a", (3, 6))
    assert history.visits == [(None, 0, 2), (None, 3, 6)]


@pytest.mark.parametrize("ended", [0, 1])
def test_a_track_that_closes_the_gap_joins_a_persons_visits_and_one_that_goes_on_keeps_them_open(history, ended):
    history.see("a", (0, 2), 1)
    history.see("c", (50, 52), 1, look=1)
    history.open[ended] = replace(history.open[ended], ended=True)
    step = history.see("b", (20, 30), 1, look=2, now=60)
    assert (history.visits, step.visit.ended) == ([(1, 0, 52)], False)


@pytest.mark.parametrize("confirmed", [0, 1])
def test_closing_the_gap_joins_no_visit_that_a_user_has_judged(history, confirmed):
    history.see("a", (0, 2), 1)
    history.see("c", (50, 52), 1)
    history.open[confirmed] = replace(history.open[confirmed], confirmed=True)
    history.see("b", (20, 30), 1)
    assert history.visits == [(1, 0, 30), (1, 50, 52)]


def test_a_face_that_a_user_has_named_prolongs_that_visit_whoever_fits_it_best(history):
    history.see("a", (0, 2))
    history.change(label=1, confirmed=True, score=1)
    assert history.see("b", (3, 5), nearest=2).visit.confirmed
    history.see("c", (6, 8), 1)
    assert (history.visits, history.open[0].score) == ([(1, 0, 8)], 1)


@pytest.mark.parametrize("second", [{"span": (6, 8), "box": ELSEWHERE}, {"span": (4, 8)}], ids=["later", "same spot"])
def test_like_faces_that_are_not_side_by_side_are_one_visit(history, second):
    history.see("a", (0, 5))
    history.see("b", **second)
    assert history.visits == [(None, 0, 8)]


def plain_reports(chance):
    """Of two enrolled people and two strangers, who look the same each time."""
    reports, time = [], 0
    for track in range(20):
        who = chance.randrange(4)
        first = time = time + chance.choice([1, 5, 20, 40])
        for left in reversed(range(chance.randint(1, 4))):
            time += chance.choice([1, 10])
            reports.append(report(str(track), (first, time), [1, 2, None, None][who], look=who, ended=not left))
    return reports


@pytest.mark.parametrize("seed", range(30))
def test_order_and_repeats_change_no_visit(seed):
    chance = random.Random(seed)
    reports = plain_reports(chance)
    mixed = reports + chance.sample(reports, 10)
    chance.shuffle(mixed)
    assert History(*mixed).visits == History(*reports).visits
    assert 4 < len(History(*reports).visits) < 20


@pytest.mark.parametrize("seed", range(30))
def test_even_where_decisions_waver_a_superseded_report_changes_nothing_however_late(seed):
    chance, reports, time = random.Random(seed), [], 0
    for track in range(12):
        first = time = time + chance.choice([1, 5, 40])
        for _ in range(chance.randint(1, 4)):
            time += 1
            details = {"look": chance.randrange(3), "score": chance.choice([0.55, 0.9]), "nearest": 1}
            reports.append(report(str(track), (first, time), chance.choice([None, 1, 2]), **details))
    history = History(*reports)
    assert len(history.visits) > 1
    history.change(ended=True)
    assert not any(history.add(late, time + chance.choice([0, 100])) for late in chance.sample(reports, len(reports)))
