"""Following people by their bodies, through the whole loop."""

import random

import numpy as np
import pytest

from facelearn.pipeline.images import Picture
from facelearn.pipeline.tracking import body_search
from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.pipeline.tracking.zones import Zone
from tests.support.stage import BLUE, GREEN, RED, WIDTH, Actor, ColorDetector, Stage, head, picture, swaying

ANN = 1


@pytest.fixture
def detector():
    return ColorDetector()


@pytest.fixture
def stage(classic, detector):
    stage = Stage(classic, picture(Actor(300, face="hopper")), bodies=detector)
    stage.stay(1.5)
    return stage


def walk(start, stop, step=20, *, beside=(), **how):
    return [picture(*beside, Actor(x, **how)) for x in range(start, stop, step if stop > start else -step)]


def test_somebody_who_shows_no_face_is_one_visit_within_a_second_of_leaving(stage):
    stage.play(walk(-100, WIDTH - 40))
    left_at = stage.time
    stage.stay(3)
    ((told_at, reason),), (visit,) = stage.news, stage.visits
    assert (reason, visit.parts[0].has_face) == ("no_face", False)
    assert left_at < told_at <= left_at + 1
    assert visit.last_seen - visit.first_seen > 3.5


def test_one_who_stays_is_told_within_five_seconds_and_keeps_that_visit_while_motionless(stage):
    came_at = stage.time
    stage.play(walk(0, 300))
    stage.stay(45, Actor(300))
    assert stage.news == [(pytest.approx(came_at + 5, abs=0.25), "no_face")]
    assert stage.visits[0].last_seen > stage.time - 1.5


def test_one_who_is_still_coming_closer_is_not_given_up(stage):
    stage.play([picture(Actor(380 - width // 2, width=width)) for width in np.geomspace(48, 160, 70).astype(int)])
    stage.play(swaying(300, 1, face="hopper"))
    assert stage.end() == stage.said == [ANN]


@pytest.mark.parametrize(("face", "outcome"), [("hopper", ANN), ("collins", "stranger")])
def test_a_face_that_shows_at_last_takes_over_the_visit(stage, face, outcome):
    stage.play(swaying(300, 6))
    (before,) = stage.visits
    stage.play(swaying(300, 2, face=face))
    assert (stage.end(), stage.said) == ([outcome], ["no_face", outcome])
    assert (stage.visits[0].id, stage.visits[0].first_seen) == (before.id, before.first_seen)


def test_somebody_who_is_named_and_turns_away_stays_one_visit_and_raises_nothing(stage):
    stage.play(swaying(300, 2, face="hopper"))
    stage.play(swaying(300, 8))
    stage.stay(35, Actor(300))
    stage.play(swaying(300, 1, face="hopper"))
    stage.play(walk(300, WIDTH))
    stage.stay(2)
    assert stage.end() == stage.said == [ANN]
    assert stage.visits[0].last_seen > stage.time - 3


def test_a_stranger_s_face_on_a_named_body_is_a_stranger_s(stage):
    stage.play(swaying(300, 2, face="hopper"))
    stage.play(swaying(300, 2, face="collins"))
    assert stage.end() == [ANN, "stranger"]


def test_a_stranger_whose_body_another_face_takes_over_is_announced_within_a_second(stage):
    stage.play(swaying(300, 1) + swaying(300, 0.8, face="collins"))
    left_at = stage.time
    stage.play(swaying(300, 3, face="hopper"))
    told = {what: time for time, what in stage.news}
    assert (set(told), told["stranger"] <= left_at + 1) == ({ANN, "stranger"}, True)


def test_a_stranger_who_comes_closer_and_turns_away_is_announced_within_a_second(stage):
    for side in np.geomspace(72, 98, 13).astype(int):
        image = picture(Actor(300))
        image[24 : 24 + side, 380 - side // 2 :][:, :side] = head("collins", side)
        stage.play([image])
    turned_at = stage.time
    stage.play(swaying(300, 4))
    assert stage.news == [(pytest.approx(turned_at + 0.7, abs=0.25), "stranger")]


@pytest.mark.parametrize("color", [RED, BLUE], ids=["alike", "unlike"])
@pytest.mark.slow
def test_a_name_does_not_pass_to_a_body_that_crosses_hers(stage, color):
    """She turns away and leaves to the right. The other comes from there, and stays."""
    stage.play(swaying(100, 2, face="hopper"))
    stage.play([picture(Actor(max(700 - 20 * n, 340), color), Actor(100 + 20 * n)) for n in range(40)])
    left_at = stage.time
    stage.play(swaying(340, 10, color=color))
    assert stage.end() == [ANN, "no_face"]
    assert stage.visits[0].last_seen <= left_at < stage.visits[1].last_seen


def test_a_covered_head_beside_a_bare_one_has_a_visit_of_its_own(stage):
    stage.play([picture(Actor(x, face="hopper"), Actor(x - 200, BLUE)) for x in range(200, WIDTH + 200, 20)])
    stage.stay(2)
    assert sorted(stage.end(), key=str) == [ANN, "no_face"]


@pytest.mark.parametrize(("color", "expected"), [(BLUE, [ANN]), (GREEN, [ANN, "no_face"])], ids=["she", "another"])
@pytest.mark.slow
def test_a_distant_body_that_goes_behind_somebody_is_whoever_comes_out_in_its_clothes(
    classic, detector, color, expected
):
    stage = Stage(classic, picture(Actor(300, face="hopper")), bodies=detector)
    stage.stay(1.5)

    def wall(n):
        return Actor(300 + 8 * (n // 2 % 2), RED, "collins", 240, 10)

    stage.play([picture(Actor(x, color, width=140, y=40), wall(n)) for n, x in enumerate(range(60, 340, 20))])
    stage.play([picture(wall(n)) for n in range(22)])
    stage.play([picture(Actor(560 + 8 * (n // 2 % 2), BLUE, "hopper", y=40), wall(n)) for n in range(35)])
    assert sorted(stage.end(), key=str) == sorted([*expected, "stranger"], key=str)


def test_a_coat_on_a_hook_is_nobody_whatever_the_light_does_and_whoever_passes(classic, detector):
    stage, coat = Stage(classic, picture(Actor(300, face="hopper")), bodies=detector), Actor(300, GREEN)
    stage.stay(1, coat)
    stage.play([np.uint8(picture(coat) * (0.6 if n % 4 < 2 else 1)) for n in range(30)])
    stage.play(walk(-100, WIDTH, beside=[coat], face="hopper", y=10))
    stage.stay(7, coat)
    assert stage.end() == [ANN]


def test_a_coat_that_somebody_leaves_ends_their_visit_after_a_while(stage, monkeypatch):
    monkeypatch.setattr(body_search, "LONGEST_STILL", 6)
    stage.play(walk(0, 300))
    left_at = stage.time
    stage.stay(12, Actor(280))
    assert (stage.loop.reporter.is_empty, stage.said) == (True, ["no_face"])
    assert stage.visits[0].last_seen == pytest.approx(left_at + 6, abs=0.5)


def test_a_face_that_another_has_replaced_on_its_body_is_forgotten_in_time(stage):
    stage.play(swaying(300, 1, face="collins") + swaying(300, 2, face="hopper"))
    both = len(stage.loop.reporter.followed_ids)
    stage.play(swaying(300, 3, face="hopper"))
    assert len(stage.loop.reporter.followed_ids) == both - 1


def test_a_still_scene_is_never_looked_at_and_keeps_no_camera_awake(stage, detector):
    stage.play([np.uint8(picture() * (1 - n / 500)) for n in range(80)])
    assert (detector.calls, stage.loop.reporter.is_empty) == (0, True)
    stage.play(walk(0, 400))
    assert (detector.calls, stage.loop.reporter.is_empty) == (10, False)


@pytest.mark.parametrize(("mode", "reports"), [("watch", 1), ("ignore", 0)])
def test_zones_hold_for_bodies(classic, detector, mode, reports):
    reporter, zones = (
        TrackReporter(classic, min_face=48, bodies=detector),
        [Zone(mode, [(0, 0), (0.6, 0), (0.6, 1), (0, 1)])],
    )
    for n, image in enumerate([picture(), *walk(0, 300)]):
        reporter.see(Picture.of(image), n / 10, zones)
    assert (len(reporter.outlines), len(reporter.end(np.inf)), bool(detector.calls)) == (
        reports,
        reports,
        bool(reports),
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_whatever_a_crowd_does_only_her_face_gives_her_name_and_every_track_ends(stage, seed):
    chance = random.Random(seed)
    crowd = [
        (chance.randrange(600), chance.choice([-25, -10, 10, 25]), chance.choice([RED, BLUE, GREEN])) for _ in range(4)
    ]
    faces = ["hopper", "collins", None, None]
    for n in range(50):
        shown = [face if (n // 12 + seed) % 3 else None for face in faces]
        stage.play(
            [
                picture(
                    *(
                        Actor((x + n * step) % 640, color, face)
                        for (x, step, color), face in zip(crowd, shown, strict=True)
                    )
                )
            ]
        )
    stage.stay(6)
    assert stage.loop.reporter.is_empty
    assert stage.visits
    for visit in stage.visits:
        assert (visit.reason is None) == any(part.label == ANN and part.has_face for part in visit.parts)
        assert (visit.reason == "no_face") == (not any(part.has_face for part in visit.parts))
