"""Arrays to arrays: the learners and the gate."""

from facelearn.models.learners import Amcs, FuzzyArtmap, IncrementalSvm, IsvmLearnPP, LearnPP

__all__ = ["Amcs", "FuzzyArtmap", "IncrementalSvm", "IsvmLearnPP", "LearnPP"]
