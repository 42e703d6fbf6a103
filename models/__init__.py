"""The learners and the gate. They take arrays and return arrays."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facelearn.models.learners import Amcs, FuzzyArtmap, IncrementalSvm, IsvmLearnPP, LearnPP

__all__ = ["Amcs", "FuzzyArtmap", "IncrementalSvm", "IsvmLearnPP", "LearnPP"]


def __getattr__(name: str) -> object:
    """Import a learner when it is first asked for.

    The command line imports this package, and starts without NumPy.
    """
    if name not in __all__:
        raise AttributeError(f"module 'facelearn.models' has no attribute {name!r}")
    from facelearn.models import learners

    return getattr(learners, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
