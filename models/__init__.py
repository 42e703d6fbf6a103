"""Arrays to arrays: the learners and the gate."""

from facelearn.models.learners import Amcs, FuzzyArtmap

__all__ = ["Amcs", "FuzzyArtmap"]
