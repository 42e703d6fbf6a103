"""The scenarios, which say in which blocks the training rows arrive.

A run's number decides its fold and its order of people.
"""

import numpy as np

from facelearn.models.arrays import Labels

FOLDS, ORDERS = 10, 5


def update(labels: Labels, run: int) -> list[Labels]:
    """The blocks of the paper's scenario: first one fold of everybody, then the rest of each person."""
    folding = np.random.default_rng([0, run // (FOLDS * ORDERS)])
    first = np.zeros(len(labels), bool)
    for person in np.unique(labels):
        own = folding.permutation(np.flatnonzero(labels == person))
        fold = np.array_split(own, FOLDS)[run % FOLDS]
        first[fold if len(fold) else own[run % len(own)]] = True
    return [np.flatnonzero(first), *(rows[~first[rows]] for rows in arrival(labels, run))]


def arrival(labels: Labels, run: int) -> list[Labels]:
    """The blocks as a service meets them: each block holds all rows of one new person."""
    order = np.random.default_rng([1, run // FOLDS]).permutation(np.unique(labels))
    return [np.flatnonzero(labels == person) for person in order]


SCENARIOS = {"update": update, "arrival": arrival}
