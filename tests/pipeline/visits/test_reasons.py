"""Why a visit has no name and when that is said, on invented reports."""

import random

import pytest

from facelearn.pipeline.faces import Box
from facelearn.pipeline.recognition.decisions import REASONS, Decision, Evidence
from tests.support.reports import ELSEWHERE, SPOT, History, report

NEAR_MISS, POOR, PROFILE = {"close_to": (1,)}, {"quality": 0.3}, {"turned": [True] * 10}
CLOSER = {"is_improving": True, "nearest": 1}


def reasons(history):
    return [visit.reason for visit in sorted(history.open, key=lambda visit: visit.first_seen)]


@pytest.mark.parametrize(
    ("details", "reason"), [(NEAR_MISS, "unsure"), (POOR, "poor_face"), (PROFILE, "poor_face"), (CLOSER, "stranger")]
)
@pytest.mark.parametrize(
    "end", [{"span": (0, 4.8)}, {"span": (0, 2), "visibility": "left"}, {"span": (0, 2), "ended": True}]
)
def test_unknown_is_held_for_five_seconds_or_until_they_leave(details, reason, end):
    history = History(report("a", (0, 4.7), **details))
    assert history.news == []
    history.see("a", **end, **details)
    assert (history.news, reasons(history)) == ([None], [reason])


@pytest.mark.parametrize("details", [NEAR_MISS, POOR, PROFILE, CLOSER])
def test_a_name_that_comes_meanwhile_is_the_first_news(details):
    history = History(report("a", (0, 4), **details), report("a", (0, 4.5), 1))
    assert (history.news, reasons(history)) == ([1], [None])


def test_a_clear_stranger_waits_for_nothing_if_nobody_is_enrolled_or_they_go_behind_somebody():
    assert History(report("a", (0, 1), is_improving=True)).news == [None]
    assert History(report("a", (0, 0.3), frames=3, visibility="hidden", **CLOSER)).news == [None]
    assert History(report("a", (0, 2), visibility="hidden", **NEAR_MISS)).news == []


@pytest.mark.parametrize(("frames", "reason"), [(2, "poor_face"), (3, "stranger")])
def test_three_good_frames_make_a_stranger(frames, reason):
    assert reasons(History(report("a", (0, 1), frames=frames, ended=True))) == [reason]


def test_a_reason_only_gives_way_to_a_more_telling_one_and_that_is_no_news():
    history = History(report("a", (0, 5), **POOR))
    looks = [{"close_to": (2, 1)}, POOR, NEAR_MISS, {}, NEAR_MISS]
    steps = [history.see("a", (0, 6.1 + 1.1 * n), **details) for n, details in enumerate(looks)]
    assert [(step.former_reason, step.visit.reason, step.visit.candidates) for step in steps] == [
        ("poor_face", "unsure", (2, 1)),
        (None, "unsure", (2, 1)),
        (None, "unsure", (1,)),
        ("unsure", "stranger", None),
        (None, "stranger", None),
    ]
    assert history.news == [None]


def test_a_better_reason_is_stored_at_once_but_stranger_waits_as_it_always_does():
    history = History(report("a", (0, 1), visibility="left", **POOR))
    assert history.see("a", (0, 1.1), **CLOSER) is None
    assert history.see("a", (0, 1.2)).former_reason == "poor_face"


def test_the_withdrawal_of_a_name_is_held_while_they_still_come_close_to_it():
    history = History(report("a", (0, 1), 1, score=0.55), report("a", (0, 5.7), **NEAR_MISS))
    assert history.news == [1]
    history.see("a", (0, 5.9), **NEAR_MISS)
    assert (history.news, reasons(history)) == ([1, None], ["unsure"])
    assert History(report("a", (0, 1), 1, score=0.55), report("a", (0, 2), close_to=(2,))).news == [1, None]


GLIMPSE = {"frames": 3, "ended": True, "look": 1}


@pytest.mark.parametrize(
    ("second", "is_logged"),
    [
        ({}, False),
        ({"first_box": ELSEWHERE}, True),
        ({"box": ELSEWHERE, "first_box": SPOT}, True),
        ({"frames": 4}, True),
        ({"frames": 4, "turned": [True] * 4}, True),
        ({"body_id": "another"}, True),
        ({"box": ELSEWHERE, "close_to": (1,)}, False),
        ({"box": ELSEWHERE, "close_to": (1,), "span": (7, 8)}, True),
        ({"box": ELSEWHERE, "close_to": (1,), "frames": 4}, True),
    ],
)
def test_a_glimpse_is_dropped_only_if_it_stays_in_somebody_s_place_or_nearly_has_their_name(second, is_logged):
    history = History(report("a", (0, 2), 1, body_id="hers"), report("b", **{"span": (3, 4), **GLIMPSE, **second}))
    assert history.news == [1, *([None] if is_logged else [])]


@pytest.mark.parametrize(
    ("visibility", "look", "visits"), [("hidden", [0, 1, 2, 3], 1), ("left", [0, 1, 2, 3], 2), ("hidden", 1, 2)]
)
def test_a_hidden_glimpse_is_whoever_comes_out_a_little_like_it(visibility, look, visits):
    glimpse = report("a", (0, 1), **GLIMPSE | {"look": look}, box=ELSEWHERE, visibility=visibility)
    assert len(History(report("b", (2, 4)), glimpse).open) == visits


def test_somebody_who_is_ruled_out_leaves_the_other_candidates():
    decision = Decision(1, 0.8, 1, (1, 2)).without(1)
    assert (decision.label, decision.reason, decision.candidates) == (None, "unsure", (2,))


def test_only_a_sure_name_or_a_clear_stranger_is_firm():
    clear = Evidence.of([0.8] * 3)
    decisions = [
        Decision(1, 0.6, 1),
        Decision(1, 0.59, 1),
        *(Decision(None, 0.2, 1, near, clear) for near in ((), (1,))),
    ]
    assert [decision.is_firm for decision in decisions] == [True, False, True, False]


def body(span, **more):
    return report("body", span, frames=0, body_id="hers", box=Box(80, 90, 160, 400), **more)


def test_a_body_joins_the_visit_that_its_person_already_has():
    history = History(report("a", (0, 2), 1), body((10, 15)))
    step = history.see("b", (16, 17), 1, body_id="hers")
    assert (history.visits, len(step.replaced), step.lends_crops) == ([(1, 0, 17)], 1, True)
    assert not history.add(body((10, 18), ended=True)).lends_crops


def test_a_nameless_face_on_a_body_waits_like_any_other():
    history = History(body((0, 5)), report("a", (6, 8), body_id="hers", **POOR))
    assert reasons(history) == ["no_face"]
    assert history.see("a", (6, 11), body_id="hers", **POOR).is_news
    assert (history.visits, reasons(history)) == ([(None, 0, 11)], ["poor_face"])


@pytest.mark.parametrize(
    ("second", "visits"),
    [
        (POOR, 1),
        (PROFILE, 1),
        ({"look": [0, 1, 2, 3]}, 1),
        ({}, 2),
        ({"look": [0, 1, 2, 3]} | NEAR_MISS, 1),
        (POOR | {"close_to": (2,)}, 2),
        (POOR | {"body_id": "another"}, 2),
    ],
)
def test_a_later_face_on_a_named_body_is_theirs_unless_it_says_otherwise(second, visits):
    details = {"look": 1, "box": ELSEWHERE, "body_id": "hers", **second}
    assert len(History(report("a", (0, 9), 1, body_id="hers"), report("b", (4, 9), **details)).open) == visits


@pytest.mark.parametrize(("first", "labels"), [(POOR, [1]), ({}, [None, 1])])
def test_a_name_reaches_back_along_a_body_but_not_to_a_clear_stranger(first, labels):
    history = History(report("a", (0, 5), look=1, body_id="hers", **first), report("b", (6, 7), 1, body_id="hers"))
    assert [label for label, *_ in history.visits] == labels


def test_a_user_s_word_on_a_body_stands():
    history = History(body((0, 5)))
    history.change(label=2, confirmed=True)
    history.see("a", (6, 7), 1, body_id="hers")
    history.add(body((0, 8)))
    assert (history.visits, reasons(history)) == ([(2, 0, 8), (1, 6, 7)], ["no_face", None])


@pytest.mark.parametrize("seed", range(30))
def test_a_visit_has_a_reason_exactly_when_it_has_no_name(seed):
    chance, history, time = random.Random(seed), History(), 0
    for track in range(15):
        first = time = time + chance.choice([1, 5, 40])
        own = {
            "frames": chance.choice([0, 3, 10]),
            "body_id": chance.choice([None, "a", "b"]),
            "look": chance.randrange(3),
        }
        for left in reversed(range(chance.randint(1, 3))):
            time += chance.choice([1, 5])
            details = (
                chance.choice([{}, NEAR_MISS, POOR, {"label": 1, "score": 0.55}, {"label": 2}]) if own["frames"] else {}
            )
            history.add(report(str(track), (first, time), ended=not left, **own, **details))
            for visit in history.open:
                assert (visit.reason in REASONS) == (visit.label is None)
                assert (visit.reason == "no_face") == (not any(part.has_face for part in visit.parts))
    assert len(history.open) > 2


@pytest.mark.parametrize(
    ("first", "second", "visits"),
    [
        ({}, {}, 1),
        ({}, {"look": [0, 1, 2, 3]}, 2),
        ({}, {"look": [0, 1, 2, 3], **POOR}, 1),
        ({}, {"look": [0, 1, 2, 3, 4, 5], **POOR}, 2),
        (POOR, {}, 2),
        ({"label": 1}, NEAR_MISS, 1),
        ({"label": 1}, {}, 2),
    ],
)
def test_a_reflection_that_outlasts_its_face_makes_no_visit(first, second, visits):
    history = History(report("face", (0, 5), ended=True, **first), report("glass", (1, 8), box=ELSEWHERE, **second))
    assert len(history.open) == visits


def test_a_visit_with_a_face_keeps_its_id_when_the_same_body_s_other_visit_joins_it():
    history = History(body((0, 5)), report("a", (6, 8), 1))
    named = history.open[1].id
    step = history.see("a", (6, 9), 1, body_id="hers")
    assert (step.visit.id, step.is_news, step.faceless, history.visits) == (named, False, step.replaced, [(1, 0, 9)])


def test_a_body_shows_its_picture_only_while_there_is_no_face():
    history = History()
    assert history.add(body((0, 5))).lends_crops
    assert history.see("a", (6, 8), body_id="hers").lends_crops
    assert not history.add(body((0, 9), ended=True)).lends_crops
