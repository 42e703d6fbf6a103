"""The shots of a track that self-update could learn from."""

from dataclasses import dataclass, field

import numpy as np

from facelearn.pipeline.shots.quality import GOOD
from facelearn.pipeline.shots.shots import Shot

KEPT = 8


@dataclass
class Trail:
    """A track's most varied good shots, for as long as it has surely shown one person, alone."""

    link: float
    """The least cosine that a shot must have to those just before it.

    A lower cosine spoils the trail, although the track may go on.
    """
    shots: list[Shot] = field(default_factory=list)
    is_spoiled: bool = False

    def add(self, shot: Shot, resemblance: float) -> None:
        if resemblance < self.link:
            self.spoil()
        if self.is_spoiled or shot.quality < GOOD:
            return
        self.shots.append(shot)
        if len(self.shots) > KEPT:
            vectors = np.stack([each.vector for each in self.shots])
            closest = np.unravel_index(np.triu(vectors @ vectors.T + 2, 1).argmax(), (len(vectors),) * 2)
            del self.shots[min(closest, key=lambda n: self.shots[n].quality)]

    def spoil(self) -> None:
        self.shots, self.is_spoiled = [], True
