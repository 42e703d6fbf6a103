"""Runs the rounds, and gathers their figures into the document that is printed, stored and plotted."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from facelearn.pipeline.evaluation.footage import Footage, Probe
from facelearn.pipeline.evaluation.running import Round, Rules, Trial, Unit
from facelearn.pipeline.evaluation.splitting import By, Split
from facelearn.pipeline.evaluation.statistics import Tally, estimate
from facelearn.pipeline.evaluation.survey import CannotEvaluate
from facelearn.pipeline.shots.conditions import Condition

Document: TypeAlias = dict[str, Any]

COSINES = np.arange(201) / 200
LISTED = 5


def levels(strictness: float) -> list[float]:
    return sorted({step / 10 for step in range(-10, 11)} | {strictness})


def check_splits(splits: Sequence[Split]) -> None:
    """Raise CannotEvaluate for the faults that can be told before any face is looked for."""
    if len(splits) < 2:
        who = f"Only {splits[0].person} has" if splits else "Nobody has"
        raise CannotEvaluate(f"{who} a readable photo or clip. It takes two people: one to enroll, and a stranger.")
    if not any(split.enrollment for split in splits):
        raise CannotEvaluate("Everybody has a single photo. Somebody needs two, or a clip: to enroll, and to test.")


def check_footage(footage: Footage) -> None:
    if not footage.samples:
        commonest = Counter(file.detail for file in footage.skipped).most_common(1)[0][0]
        raise CannotEvaluate(f"Nobody could be enrolled. {commonest}")
    if not any(probe.item.person in footage.samples for probe in footage.probes):
        raise CannotEvaluate("Nobody who could be enrolled has a test file that is readable and not a copy.")


def run(rules: Rules, footage: Footage, rounds: Sequence[Sequence[str]], advance: Callable[[], object]) -> list[Trial]:
    """Run every round, and return all their trials. `advance` is called after each test file of each round."""
    trials: list[Trial] = []
    for enrolled in rounds:
        gallery = Round(rules, footage, enrolled)
        for probe in footage.probes:
            trials += gallery.trials(probe)
            advance()
    return trials


def figures(trials: Sequence[Trial], footage: Footage, strictness: float) -> Document:
    """The figures of facelearn and of nearest neighbour, per frame and per visit.

    Those per visit are None if no clip was tested.
    """
    document: Document = {"frame": None, "visit": None}
    for unit, tests, with_face in _tested(footage.probes):
        ours, theirs = (
            Tally([trial for trial in trials if (trial.unit, trial.method) == (unit, method)])
            for method in ("facelearn", "nearest_neighbour")
        )
        cosine = theirs.laxest_setting(ours.means(strictness)["strangers_named"] or 0)
        document[unit] = {
            "tests": tests.total(),
            "with_face": with_face,
            "facelearn": _method(ours, strictness, levels(strictness), tests),
            "nearest_neighbour": _method(theirs, cosine, sorted([*COSINES.tolist(), cosine]), tests),
        }
    return document


def by_condition(trials: Sequence[Trial], footage: Footage, strictness: float) -> Document:
    """facelearn's figures for each condition, over the frames in which a face was found.

    The strangers that they are measured against are in the same condition.
    """
    document: Document = {}
    for condition in Condition:
        frames = ((probe.item.person, frame) for probe in footage.probes for frame in probe.frames)
        if tests := Counter(person for person, frame in frames if frame and frame.condition == condition):
            tally = Tally([trial for trial in trials if trial.condition == condition])
            document[condition.value] = {
                "tests": tests.total(),
                **_method(tally, strictness, levels(strictness), tests),
            }
    return document


def by_group(
    trials: Sequence[Trial], footage: Footage, strictness: float, groups: Mapping[str, Sequence[str]]
) -> Document:
    """facelearn's figures for each group's people, both while they are enrolled and while they are strangers.

    The galleries are those of the whole evaluation, so a false name counts whichever group it comes from.
    """
    document: Document = {}
    for name, members in groups.items():
        own = set(members)
        probes = [probe for probe in footage.probes if probe.item.person in own]
        group: Document = {
            "people": list(members),
            "enrolled": len(own & footage.samples.keys()),
            "frame": None,
            "visit": None,
        }
        ours = [trial for trial in trials if trial.person in own and trial.method == "facelearn"]
        for unit, tests, with_face in _tested(probes):
            tally = Tally([trial for trial in ours if trial.unit == unit])
            group[unit] = {
                "tests": tests.total(),
                "with_face": with_face,
                **_method(tally, strictness, levels(strictness), tests, corrected=True),
            }
        document[name] = group
    return document


def people(splits: Sequence[Split], footage: Footage, root: Path) -> list[Document]:
    return [
        {
            "name": split.person,
            "split_by": split.by,
            "samples": len(footage.samples.get(split.person, ())),
            "enrollment": [str(item.path.relative_to(root)) for item in split.enrollment],
            "test": [str(item.path.relative_to(root)) for item in split.test],
        }
        for split in splits
    ]


def warnings(splits: Sequence[Split], footage: Footage) -> list[str]:
    causes = {
        "A person's only clip is split by time. That flatters, since light, pose and clothes stay the same": [
            split.person for split in splits if split.by == By.TIME
        ],
        "A person with a single photo is only ever a stranger": [
            split.person for split in splits if split.by == By.NOTHING
        ],
        "A person whose enrollment files were all refused is only ever a stranger, and counts as no miss": [
            split.person for split in splits if split.enrollment and split.person not in footage.samples
        ],
        "Where a test file shows several faces, the largest is taken for the person's": sorted(
            {probe.item.person for probe in footage.probes if probe.crowded}
        ),
    }
    found = [f"{cause}: {some(names)}." for cause, names in causes.items() if names]
    if any(split.by == By.PHOTO for split in splits):
        found.append("A split by photo flatters if the photos are from one occasion. Give each occasion a subfolder.")
    return found


def _tested(probes: Sequence[Probe]) -> Iterator[tuple[Unit, Counter[str], int]]:
    """For each unit that was tested: the unit, each person's number of tests, and how many tests show a face."""
    if frames := Counter(probe.item.person for probe in probes for _ in probe.frames):
        yield "frame", frames, sum(frame is not None for probe in probes for frame in probe.frames)
    if visits := Counter(probe.item.person for probe in probes if probe.item.is_clip):
        yield "visit", visits, sum(bool(probe.reports) for probe in probes)


def _method(
    tally: Tally, setting: float, settings: Sequence[float], tests: Counter[str], *, corrected: bool = False
) -> Document:
    by_person = tally.by_person(setting)
    document: Document = {"setting": setting}
    for measure, shares in by_person.items():
        share = estimate(list(shares.values()), sum(tests[person] for person in shares), corrected=corrected)
        document[measure] = share and asdict(share)
    return document | {"by_person": by_person, "curve": [{"setting": s, **tally.means(s)} for s in settings]}


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:LISTED]) + (f" and {len(names) - LISTED} more" if len(names) > LISTED else "")
