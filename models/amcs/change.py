"""Change detection: whether a block is worth an update of the swarm."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from facelearn.models.amcs.amcs import Evolution
from facelearn.models.amcs.ensemble import Ensemble
from facelearn.models.arrays import Labels

Change = Literal["new_person", "new_data", "rising_error", "many_waiting"]

NEW = 0.25
"""The share of a block that the swarm's ensemble may misname and still be said to know it."""
RISE = 0.03
MOST_WAITING = 200
"""The most rows that may be stored without an update of the swarm.

Each such row costs the serving ensemble a node until the swarm has merged them.
"""


def change_in(evolution: Evolution, serving: Ensemble, X: ArrayLike, y: Labels, waiting: int) -> Change | None:
    """The reason why a block calls for an update of the swarm, or None if the block is known.

    `serving` has learned the block already. `waiting` is the number of rows that `evolution` has yet to learn in all.
    """
    if not np.isin(y, evolution.people).all():
        return "new_person"
    if len(y) and np.mean(evolution.ensemble.predict(X) != y) > NEW:
        return "new_data"
    if evolution.memory_error(serving) > evolution.memory_error(evolution.ensemble) + RISE:
        return "rising_error"
    return "many_waiting" if waiting > MOST_WAITING else None
