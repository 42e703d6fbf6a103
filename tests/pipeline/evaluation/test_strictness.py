"""What the report says about the choice of a strictness, on invented trials."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from facelearn.pipeline.evaluation import report
from facelearn.pipeline.evaluation.running import NEVER, Trial
from facelearn.pipeline.evaluation.strictness import landmarks, margin
from facelearn.pipeline.evaluation.survey import Item
from facelearn.service.cli.printed_evaluation import print_strictness

METHODS = "facelearn", "nearest_neighbour"


def figures(strictness=0.0, *, strangers=5, units=("frame",), false=()):
    """Five people, who are named up to 0.5. `false` has a unit, whether enrolled, and how far p0 gets a false name."""
    people, limits = [f"p{n}" for n in range(5)], {("p0", unit, enrolled): limit for unit, enrolled, limit in false}
    roles = [(person, True) for person in people] + [(person, False) for person in people[:strangers]]
    trials = [
        Trial(unit, method, person, enrolled, 0.5 if enrolled else NEVER, limits.get((person, unit, enrolled), NEVER))
        for unit in units
        for method in METHODS
        for person, enrolled in roles
    ]
    items = (Item(person, Path(person), is_clip="visit" in units) for person in people)
    probes = [SimpleNamespace(item=item, frames=[None], reports=[]) for item in items]
    return report.figures(trials, SimpleNamespace(probes=probes), strictness)


@pytest.fixture
def printed(capsys):
    def printed(strictness=0.0, **how):
        print_strictness({"strictness": strictness, "figures": figures(strictness, **how)})
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines() if line]

    return printed


@pytest.mark.parametrize(("strictness", "shown"), [(0.0, [-1, -0.5, 0, 0.5, 1]), (0.25, [-1, -0.5, 0, 0.25, 0.5, 1])])
def test_the_landmarks_hold_the_run_s_own_strictness_once(strictness, shown):
    assert [point["setting"] for point in landmarks(figures(strictness)["frame"]["facelearn"])] == shown


@pytest.mark.parametrize("unit", ["frame", "visit"])
@pytest.mark.parametrize("enrolled", [True, False])
def test_any_kind_of_false_name_raises_the_lowest_strictness(unit, enrolled):
    assert margin(figures(units=("frame", "visit"), false=[(unit, enrolled, 0.2)])).strictness == 0.3


def test_the_report_shows_the_trade_and_does_not_advise_lowering(printed):
    assert printed(false=[("frame", False, -0.4), ("frame", True, -1)]) == [
        "Strictness, per frame Named Wrongly named Strangers named",
        "-1 80.0% 20.0% 20.0%",
        "-0.5 100.0% 0.0% 20.0%",
        "0 (this run) 100.0% 0.0% 0.0%",
        "0.5 100.0% 0.0% 0.0%",
        "1 0.0% 0.0% 0.0%",
        "The lowest strictness that gave no false name on these files is -0.3.",
        "With 5 strangers tested, the true share of strangers named at that strictness may still be up to 43.4%.",
        "This result alone is no reason to lower the strictness.",
    ]


@pytest.mark.parametrize(("false_up_to", "lowest"), [(-0.1, "0"), (0.9, "1")])
def test_lowering_is_not_mentioned_if_no_lower_strictness_did_well(printed, false_up_to, lowest):
    *_, found, doubt = printed(strangers=1, false=[("frame", False, false_up_to)])
    assert found.endswith(f" is {lowest}.")
    assert (doubt.startswith("With 1 stranger tested,"), doubt.endswith(" 79.3%.")) == (True, True)


def test_it_says_so_if_no_strictness_is_free_of_false_names(printed):
    lines = printed(units=("frame", "visit"), false=[("visit", True, 1)])
    assert lines[6].startswith("Strictness, per visit")
    assert lines[-2] == "1 0.0% 20.0% 0.0%"
    assert lines[-1].startswith("Every strictness, even 1, gave a false name.")


def test_without_strangers_nothing_is_claimed_about_them(printed):
    assert printed(strangers=0)[-4:-1] == [
        "1 0.0% 0.0% -",
        "The lowest strictness that gave no false name on these files is -1.",
        "No stranger was tested, so that says nothing about strangers.",
    ]
