from contextlib import nullcontext
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from facelearn.pipeline.checkup import trials
from facelearn.pipeline.checkup.footage import FACES, Film
from facelearn.pipeline.checkup.trials import DeviceTrial, run_trial
from facelearn.pipeline.checkup.verdicts import cameras, cosine, wrong_answer

RIGHT = DeviceTrial(boxes=list(FACES), vectors=np.eye(2, dtype=np.float32), scan_seconds=0, read_seconds=0, costs=None)


def turned(by_cosine):
    return replace(RIGHT, vectors=np.array([[1, 0], [(1 - by_cosine**2) ** 0.5, by_cosine]]))


def test_one_vector_that_is_a_little_off_is_wrong():
    assert wrong_answer(turned(0.9995), RIGHT) is None
    assert "their cosine is 0.9985" in wrong_answer(turned(0.9985), RIGHT)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_values_that_are_no_numbers_are_wrong(value):
    trial = replace(RIGHT, vectors=np.array([[value, 0], [0, 1]]))
    assert cosine(trial, RIGHT) == 0
    assert "not the CPU's" in wrong_answer(trial, RIGHT)


@pytest.mark.parametrize(
    ("boxes", "words"),
    [
        ([], "finds 0 of the picture's 2 faces, and 0 in"),
        ([FACES[0], FACES[1].moved(40, 0)], "finds 1 of the picture's 2 faces, and 1 in"),
        ([*FACES, FACES[0].moved(0, 200)], "finds 2 of the picture's 2 faces, and 1 in"),
    ],
)
def test_a_face_that_is_missed_or_made_up_is_wrong(boxes, words):
    assert words in wrong_answer(replace(RIGHT, boxes=boxes), RIGHT)


def test_cameras_fill_seven_tenths_of_the_cores_and_none_takes_more_than_one():
    assert [cameras(cores, 0.2) for cores in (1, 2, 16)] == [3, 6, 48]
    assert [cameras(16, cost) for cost in (0.86, 0.88)] == [11, 0]


def test_each_part_of_the_film_is_charged_only_for_its_own_time(monkeypatch):
    spent = [0.0]

    def visits(_, on_frame):
        for second, cost in enumerate([9, 9, 0.5, 0.5, 9, 9, 0.125, 0.125, 9]):
            spent.append(spent[-1] + cost)
            on_frame(second, [])
        return []

    monkeypatch.setattr(trials, "Video", lambda *_, **__: nullcontext())
    costs = trials._costs(Film(b"", busy=(1, 3), still=(5, 7)), SimpleNamespace(visits=visits), lambda: spent[-1])
    assert costs._asdict() == {"still": 0.125, "busy": 0.5}


def test_each_front_end_finds_the_two_built_in_faces_and_tells_them_apart(finder):
    trial = run_trial(finder, None, count(step=0.25).__next__)
    assert wrong_answer(trial, trial) is None
    assert trial.vectors[0] @ trial.vectors[1] < finder.space.same_visit
    assert (trial.scan_seconds, trial.read_seconds, trial.costs) == (0.25, 0.25, None)
