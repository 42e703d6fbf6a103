"""What is announced of real faces, and when."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.pipeline.visits.judging import judge
from tests.support.datasets import dataset, hopper
from tests.support.pictures import frames, side_by_side
from tests.support.reports import ELSEWHERE, report
from tests.support.stage import Actor, Stage, head, picture, recognizer_of

ANN = 1


@pytest.fixture
def stage(finder):
    return Stage(finder, picture(Actor(300, None, "hopper")))


def approaching(person, sides):
    for side in np.geomspace(*sides).astype(int):
        image = picture()
        image[160 - side // 2 :, 400 - side // 2 :][:side, :side] = head(person, side)
        yield image


def test_a_clear_stranger_is_announced_after_a_second(stage):
    stage.stay(1, Actor(100, None, "hopper"))
    stage.stay(3, Actor(500, None, "collins"))
    assert stage.said == [ANN, "stranger"]
    assert stage.news[1][0] - stage.visits[1].first_seen == pytest.approx(1)


def test_one_who_is_gone_sooner_is_announced_within_a_second_of_that(stage):
    stage.stay(0.6, Actor(500, None, "collins"))
    stage.stay(1)
    assert stage.said == ["stranger"]


@pytest.mark.slow
def test_a_stranger_from_far_away_is_announced_once_the_face_is_large_enough(stage):
    stage.play(approaching("collins", (76, 200, 45)))
    ((time, reason),) = stage.news
    assert reason == "stranger"
    assert 1.2 < time - stage.visits[0].first_seen < 4


@pytest.mark.parametrize(("x", "step", "is_hidden"), [(300, 0, True), (560, 30, False)], ids=["midway", "at the edge"])
def test_a_face_that_is_lost_where_things_go_on_moving_is_hidden_unless_it_was_on_its_way_out(
    classic, x, step, is_hidden
):
    reporter = TrackReporter(classic, min_face=48)
    seen = [picture(Actor(x + step * n, None, "collins")) for n in range(5)]
    covered = [picture(Actor(x + 4 * step + 24 * (n % 2))) for n in range(60)]
    reports = [(n / 10, each) for n, image in enumerate(seen + covered) for each in reporter.see(image, n / 10)]
    time, last = reports[-1]
    assert last.ended
    assert (last.visibility, round(time)) == (("hidden", 5) if is_hidden else ("left", 2))


@pytest.mark.parametrize("dimming", [1, 0.4])
@pytest.mark.slow
def test_a_reflection_is_no_stranger_and_takes_no_name(finder, dimming):
    stage = Stage(finder, hopper())
    stage.play([side_by_side(image, np.uint8(image[:, ::-1] * dimming)) for image in frames("hopper")[:12] * 5])
    assert stage.end() == stage.said == [ANN]


@pytest.mark.slow
def test_a_stranger_beside_a_mirror_is_one_visit_and_beside_somebody_is_their_own(finder):
    stage = Stage(finder, hopper())
    stage.play([side_by_side(image, image[:, ::-1]) for image in frames("collins")[:15]])
    assert stage.end() == ["stranger"]
    stage = Stage(finder, hopper())
    stage.play(map(side_by_side, frames("hopper")[:15], frames("collins")))
    assert sorted(stage.end(), key=str) == [ANN, "stranger"]


def test_a_dim_reflection_that_comes_first_does_not_make_its_stranger_a_poor_face(classic):
    vectors = np.tile(np.eye(classic.space.dimensions, dtype=np.float32)[0], (5, 1))

    def judged(span):
        glass = replace(report("glass", span, quality=0.3, frames=5, box=ELSEWHERE).report, vectors=vectors)
        face = replace(report("face", (1, 3), frames=5).report, vectors=vectors)
        return [each.report.track_id for each in judge(recognizer_of(classic), 0, [glass, face])]

    assert (judged((0, 3)), judged((0, 0.9))) == (["face"], ["glass", "face"])


@pytest.mark.slow
def test_somebody_who_stands_in_profile_and_then_turns_raises_nothing_and_the_next_stranger_does(deep):
    def shown(person, path, seconds):
        image = cv2.imread(str(dataset("cfp") / person / path))
        image = cv2.resize(image, None, fx=200 / len(image), fy=200 / len(image), interpolation=cv2.INTER_AREA)
        return [cv2.copyMakeBorder(image, 60, 60, 100, 300 - image.shape[1], cv2.BORDER_REPLICATE)] * round(
            10 * seconds
        )

    people, held = [path.name for path in sorted(dataset("cfp").iterdir())[1:17:2]], 0
    for person, stranger in zip(people, people[1:] + people[:1], strict=True):
        stage = Stage(deep, *shown(person, "frontal/01.jpg", 0.1))
        stage.play(shown(person, "profile/01.jpg", 2.5))
        held += not stage.news
        stage.play(shown(person, "frontal/01.jpg", 1))
        stage.play([np.full((320, 400, 3), 150, np.uint8)] * 120 + shown(stranger, "frontal/01.jpg", 1.5))
        assert stage.said == [ANN, "stranger"], person
    assert held >= 2
