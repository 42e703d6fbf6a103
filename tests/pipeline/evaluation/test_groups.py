"""An evaluation's figures for each group of people."""

from math import comb
from pathlib import Path

import numpy as np
import pytest

from facelearn.pipeline.evaluation import report
from facelearn.pipeline.evaluation.footage import Footage, Glimpse, Probe
from facelearn.pipeline.evaluation.running import NEVER, Trial
from facelearn.pipeline.evaluation.statistics import estimate
from facelearn.pipeline.evaluation.survey import Item
from facelearn.pipeline.shots.conditions import Condition

FACE = Glimpse(np.ones(1), 1.0, Condition.CLEAR)
MEASURES = ("named", "wrongly_named", "strangers_named")


def probe(person, frames, *, is_clip=False):
    return Probe(Item(person, Path(person), is_clip), frames, [], crowded=False)


def trial(person, *, enrolled=True, right=NEVER, wrong=NEVER, unit="frame", method="facelearn"):
    return Trial(unit, method, person, enrolled, right, wrong)


def shares(figures):
    return [figures[measure] and figures[measure]["share"] for measure in MEASURES]


def test_a_group_has_the_figures_of_its_own_people_as_enrolled_and_as_strangers():
    probes = [probe("Ann", [FACE] * 3, is_clip=True), probe("Bo", [FACE]), probe("Cy", [FACE]), probe("Di", [None])]
    footage = Footage({"Ann": [], "Bo": [], "Cy": []}, probes)
    trials = [
        *[trial("Ann", right=1)] * 3,
        *[trial("Ann", enrolled=False)] * 3,
        trial("Ann", unit="visit", right=0.1),
        trial("Ann", unit="visit", enrolled=False, wrong=1),
        trial("Bo", wrong=1),
        trial("Bo", enrolled=False, wrong=0.1),
        trial("Cy", right=1),
        trial("Cy", wrong=1, method="nearest_neighbour"),
        trial("Cy", enrolled=False, wrong=1),
        trial("Di", enrolled=False),
    ]
    groups = report.by_group(trials, footage, 0.25, {"a": ["Ann", "Bo"], "b": ["Cy", "Di"], "c": ["Ed"]})

    assert shares(groups["a"]["frame"]) == [0.5, 0.5, 0]
    assert shares(groups["a"]["visit"]) == [0, 0, 1]
    assert shares(groups["b"]["frame"]) == [1, 0, 0.5]
    assert [groups[name]["enrolled"] for name in "ab"] == [2, 1]
    assert [(groups[name]["frame"]["with_face"], groups[name]["frame"]["tests"]) for name in "ab"] == [(4, 4), (1, 2)]
    assert groups["b"]["frame"]["named"]["low"] == pytest.approx(0.0546, abs=1e-4)
    assert groups["b"]["visit"] is None
    assert groups["c"] == {"people": ["Ed"], "enrolled": 0, "frame": None, "visit": None}


def test_the_groups_add_up_to_the_whole():
    for seed in range(5):
        generator = np.random.default_rng(seed)
        people = list("abcdefg")
        footage = Footage(probes=[probe(person, [FACE] * generator.integers(1, 5)) for person in people])
        trials = [
            Trial("frame", method, each.item.person, enrolled, *generator.uniform(-1, 1, 2))
            for each in footage.probes
            for _ in each.frames
            for method in ("facelearn", "nearest_neighbour")
            for enrolled in (True, False)
        ]
        cut = generator.integers(1, len(people))
        groups = report.by_group(trials, footage, 0, {"first": people[:cut], "rest": people[cut:]}).values()
        together = np.average([shares(group["frame"]) for group in groups], 0, [cut, len(people) - cut])
        assert together == pytest.approx(shares(report.figures(trials, footage, 0)["frame"]["facelearn"]))


@pytest.mark.parametrize(
    ("hits", "people", "interval"), [(81, 263, (0.2535, 0.3682)), (0, 20, (0, 0.2005)), (1, 29, (0.0018, 0.1963))]
)
def test_one_photo_a_person_gives_the_corrected_wilson_interval(hits, people, interval):
    share = estimate([1] * hits + [0] * (people - hits), people, corrected=True)
    assert (share.low, share.high) == pytest.approx(interval, abs=1e-4)


@pytest.mark.parametrize("people", [1, 2, 3, 5, 10])
def test_a_tiny_groups_interval_holds_the_truth_although_all_photos_of_a_person_fare_alike(people):
    found = [estimate([1] * n + [0] * (people - n), 1000 * people, corrected=True) for n in range(people + 1)]
    for truth in np.arange(1, 200) / 200:
        holding = (n for n, share in enumerate(found) if share.low <= truth <= share.high)
        assert sum(comb(people, n) * truth**n * (1 - truth) ** (people - n) for n in holding) >= 0.945
