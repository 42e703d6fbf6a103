"""The experiment of Connolly, Granger and Sabourin (2013), with this project's learner and simple baselines beside."""

import multiprocessing
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facelearn.models import FuzzyArtmap
from facelearn.models.amcs.amcs import Evolution
from facelearn.models.amcs.archive import error
from facelearn.models.amcs.published import Adnpso, Dnpso, Mopso, paper_settings
from facelearn.models.amcs.settings import AmcsSettings
from facelearn.models.arrays import Labels, Reals
from facelearn.models.artmap.kernels import warm_up
from facelearn.models.cores import core_budget
from facelearn.pipeline.reproduction.galleries import FaceTables
from facelearn.pipeline.reproduction.scenarios import SCENARIOS

VOTE_FRAMES = 30
Z_90 = 1.645

METHODS = {
    "amcs": "Amcs",
    "amcs_still": "Amcs, never moving",
    "adnpso": "ADNPSO",
    "subpopulations": "ADNPSO, three sub-populations",
    "dnpso": "DNPSO",
    "mopso": "MOPSO",
    "still": "A swarm that never moves",
    "fam": "One default FAM",
    "nearest": "Nearest neighbour",
}
MEASURES = ("error", "networks", "nodes_each", "nodes", "swarm_error", "swarm_nodes", "error_spread", "nodes_spread")
PUBLISHED = {
    "adnpso": ((22.4, 0.6), (5.5, 0.4), (170, 9), (900, 100), (35, 2), (100, 3), (22, 1), (110, 5)),
    "dnpso": ((22.7, 0.7), (12.4, 0.8), (108, 5), (1300, 100), (19, 1), (195, 5), (17, 1), (90, 4)),
    "mopso": ((26.9, 0.7), (7.9, 0.6), (52, 3), (420, 50), (45, 2), (20, 1), (32, 1), (10, 1)),
}
"""The paper's Tables 2 and 3: each of the measures, with half of its 90% interval."""


@dataclass(frozen=True)
class Job:
    scenario: str
    method: str
    run: int


@dataclass
class Outcome:
    job: Job
    errors: list[float] = field(default_factory=list)
    """The error after each block, in percent of the test faces of the people learned so far."""
    measures: dict[str, float] = field(default_factory=dict)
    archive: list[dict[str, Any]] = field(default_factory=list)


class _Nearest:
    def __init__(self) -> None:
        self._blocks: list[tuple[Reals, Labels]] = []
        self.n_nodes = 0

    def partial_fit(self, rows: Reals, labels: Labels) -> Self:
        self._blocks.append((rows, labels))
        self.n_nodes += len(labels)
        return self

    def predict(self, queries: Reals) -> Labels:
        rows, labels = (np.concatenate(side) for side in zip(*self._blocks, strict=True))
        return np.asarray(labels[(np.square(rows).sum(axis=1) - 2 * queries @ rows.T).argmin(axis=1)])


def jobs(methods: Iterable[str], runs: int) -> list[Job]:
    return [Job(scenario, method, run) for run, scenario, method in product(range(runs), SCENARIOS, methods)]


def run_all(gallery: FaceTables, todo: Sequence[Job], *, validate: bool, thorough: bool) -> Iterator[Outcome]:
    """Run the jobs on every core, and yield their outcomes in order."""
    galleries = [gallery.validation(third) for third in range(3)] if validate else [gallery]
    warm_up()  # Once, and not in every process.
    pool = ProcessPoolExecutor(core_budget(), multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(
            partial(replicate, thorough=thorough), [galleries[j.run % len(galleries)] for j in todo], todo
        )
    finally:
        pool.shutdown(cancel_futures=True)


def replicate(gallery: FaceTables, job: Job, *, thorough: bool = False) -> Outcome:
    (train, test), outcome = gallery, Outcome(job)
    model = _model(job, train.rows.shape[1], thorough)
    known = np.zeros(len(test.labels), bool)
    for rows in SCENARIOS[job.scenario](train.labels, job.run):
        if isinstance(model, Evolution):
            list(model.update(*train.take(rows)))
            answers = model.ensemble.predict(test.rows)
        else:
            answers = model.partial_fit(*train.take(rows)).predict(test.rows)
        known |= np.isin(test.labels, train.labels[rows])
        outcome.errors.append(100 * float(np.sum((answers != test.labels) & known) / max(known.sum(), 1)))

    sizes = [member.size for member in model.ensemble.members] if isinstance(model, Evolution) else [model.n_nodes]
    values: list[Any] = [outcome.errors[-1], len(sizes), np.mean(sizes), sum(sizes)]
    if isinstance(model, Evolution):
        swarm = np.array([(100 * error(each), each.size) for each in model.starts])
        values += [*swarm.mean(axis=0), *swarm.std(axis=0)]
        outcome.archive = [each | {"error": 100 * each["error"]} for each in model.describe_archive()]
    outcome.measures = dict(zip(MEASURES, map(float, values), strict=False))
    outcome.measures["vote_error"] = vote_error(answers, test.labels)
    return outcome


def vote_error(answers: Labels, truth: Labels) -> float:
    """The error of a vote over 30 frames, in percent of all stretches of 30 frames of one person.

    A stretch is right only if the right name has more frames than any other.
    """
    wrong = []
    for person in np.unique(truth):
        own = answers[truth == person, None] == np.arange(max(answers.max(), truth.max()) + 1)
        counts = sliding_window_view(own, min(VOTE_FRAMES, len(own)), axis=0).sum(axis=2)
        wrong += (counts[:, person] <= np.delete(counts, person, axis=1).max(axis=1)).tolist()
    return 100 * float(np.mean(wrong))


def summary(outcomes: Sequence[Outcome]) -> dict[str, dict[str, dict[str, Any]]]:
    """Sum up the outcomes by scenario and method.

    Each entry has every measure with its interval, the error by block, and the first run's archive.
    """
    document: dict[str, dict[str, dict[str, Any]]] = {}
    for scenario, method in dict.fromkeys((outcome.job.scenario, outcome.job.method) for outcome in outcomes):
        runs = [o for o in outcomes if (o.job.scenario, o.job.method) == (scenario, method)]
        document.setdefault(scenario, {})[method] = {
            **{measure: interval([run.measures[measure] for run in runs]) for measure in runs[0].measures},
            "most_nodes": max(run.measures["nodes"] for run in runs),
            "error_by_block": np.mean([run.errors for run in runs], axis=0).tolist(),
            "archive": runs[0].archive,
        }
    return document


def interval(values: Sequence[float]) -> tuple[float, float | None]:
    """The mean, and half of its 90% interval by the normal approximation."""
    half = Z_90 * float(np.std(values, ddof=1)) / len(values) ** 0.5 if len(values) > 1 else None
    return float(np.mean(values)), half


def _model(job: Job, width: int, thorough: bool) -> Evolution | FuzzyArtmap | _Nearest:
    paper = partial(replace, paper_settings(width))
    match job.method:
        case "amcs":
            return Evolution(seed=job.run)
        case "amcs_still":
            return Evolution(seed=job.run, settings=AmcsSettings(moves=False))
        case "fam":
            return FuzzyArtmap()
        case "nearest":
            return _Nearest()
    kind, settings = {
        "adnpso": (Adnpso, paper()),
        "subpopulations": (Adnpso, paper(subpopulations=True)),
        "dnpso": (Dnpso, paper(objectives=1)),
        "mopso": (Mopso, paper()),
        "still": (Adnpso, paper(moves=False, iterations=1)),
    }[job.method]
    return kind(seed=job.run, settings=settings, validates=thorough)
