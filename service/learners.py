"""The table of all learners, by name.

The settings read this table, so a learner's module is imported only when that learner is made.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facelearn.models.protocols import ServingLearner

SEED = 0


@dataclass(frozen=True, kw_only=True)
class LearnerKind:
    empty: Callable[[], "ServingLearner"]
    warm_up: Callable[[], None]
    """Loads the learner's kernels, or compiles them."""
    has_swarm: bool = False
    """Whether ADNPSO looks for a better ensemble in the background."""


def _amcs() -> "ServingLearner":
    from facelearn.models.amcs.ensemble import Ensemble

    return Ensemble()


def _artmap_kernels() -> None:
    from facelearn.models.artmap import kernels

    kernels.warm_up()


def _isvm_learnpp() -> "ServingLearner":
    from facelearn.models.isvm_learnpp.fusion import Fusion

    return Fusion(seed=SEED)


def _svm_kernels() -> None:
    from facelearn.models.isvm_learnpp import svm_kernels

    svm_kernels.warm_up()


LEARNERS = {
    "amcs": LearnerKind(empty=_amcs, warm_up=_artmap_kernels, has_swarm=True),
    "isvm-learnpp": LearnerKind(empty=_isvm_learnpp, warm_up=_svm_kernels),
}
