"""Invented faces whose cosines to each other can be read off a test."""

import numpy as np

from facelearn.models.openset.index import SampleTable
from facelearn.models.projection import unit


class Faces:
    """Each face that it makes has a direction of its own, at right angles to all others."""

    def __init__(self, dimensions=256):
        self._axes = iter(np.eye(dimensions, dtype=np.float32))

    def new(self):
        return next(self._axes)

    def like(self, *pairs):
        """A new face with these cosines to these faces, which must be at right angles to each other."""
        rest = 1 - sum(cosine**2 for _, cosine in pairs)
        return unit(sum(cosine * face for face, cosine in pairs) + rest**0.5 * self.new())

    def photos(self, face, count, cosine=0.85):
        return [self.like((face, cosine)) for _ in range(count)]


def table_of(people, qualities=None):
    """From each person's samples, by label. Serials count the samples in that order."""
    labels = [label for label, own in people.items() for _ in own]
    return SampleTable.of(np.array([vector for own in people.values() for vector in own]), labels, qualities)
