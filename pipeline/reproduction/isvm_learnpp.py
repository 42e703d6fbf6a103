"""The experiment of Chefrour and others on three UCI tables, scored by true accuracy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facelearn.models import IncrementalSvm, IsvmLearnPP, LearnPP
from facelearn.pipeline.reproduction.adnpso import interval
from facelearn.pipeline.reproduction.tables import CannotReproduce, Table, read_table

SUFFIXES = (".data", ".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class DataSet:
    name: str
    features: int
    rows: int
    labels: tuple[str, str]
    batch: int
    """The rows in a batch. Two batches are learned in the file's order, and the third is the test."""
    published: tuple[float, float, float]
    """The paper's accuracies for the SVM, Learn++ and their combination."""

    def read(self, folder: Path) -> Table:
        names = [self.name + suffix for suffix in SUFFIXES]
        paths = [path for path in folder.iterdir() if path.name.lower() in names]
        if len(paths) != 1:
            raise CannotReproduce(f"{folder} must hold one of {', '.join(names)}, and it holds {len(paths)}.")
        table = read_table(paths[0], features=self.features)
        if odd := sorted(set(table.labels.tolist()) - set(self.labels)):
            raise CannotReproduce(f"{paths[0]} has {odd[0]!r} in its last column, not {' or '.join(self.labels)}.")
        if len(table.labels) != self.rows:
            raise CannotReproduce(f"{paths[0]} has {len(table.labels)} rows of numbers, not UCI's {self.rows}.")
        return table


DATA_SETS = (
    DataSet("ionosphere", 34, 351, ("b", "g"), 117, (83, 90.68, 93)),
    DataSet("transfusion", 4, 748, ("0", "1"), 88, (78, 73.33, 87)),
    DataSet("haberman", 3, 306, ("1", "2"), 102, (80, 56.67, 88)),
)


def measure(data_set: DataSet, table: Table, runs: int) -> dict[str, Any]:
    """Each learner's accuracy on a data set, in percent, with 90% intervals over the seeds.

    Features are used as they are in the file.
    """
    first, second, test = (table.take(slice(n * data_set.batch, (n + 1) * data_set.batch)) for n in range(3))

    def accuracy(model: IncrementalSvm | LearnPP | IsvmLearnPP) -> float:
        return 100 * float(np.mean(model.partial_fit(*first).partial_fit(*second).predict(test.rows) == test.labels))

    svm, larger = IncrementalSvm(), max(data_set.labels, key=[*first.labels, *second.labels].count)
    return {
        "larger_class": 100 * float(max(np.mean(test.labels == label) for label in data_set.labels)),
        "larger_training_class": 100 * float(np.mean(test.labels == larger)),
        "isvm": accuracy(svm),
        "isvm_leave_one_out": 100 * (1 - svm.leave_one_out_error()),
        "learnpp": interval([accuracy(LearnPP(seed=seed)) for seed in range(runs)]),
        "fusion": interval([accuracy(IsvmLearnPP(seed=seed)) for seed in range(runs)]),
        "published": dict(zip(("isvm", "learnpp", "fusion"), data_set.published, strict=True)),
    }
