"""The constants that fit the gate to a front end's vectors."""

from dataclasses import dataclass, replace
from typing import Self

from facelearn.models.openset.crowding import Crowding


@dataclass(frozen=True, slots=True, kw_only=True)
class Calibration:
    """A feature space's constants, all in cosines."""

    floor: float
    """The threshold with one sample of one person enrolled, high enough for strangers filmed in the same room."""
    growth: float
    """Added for each doubling of the people, who each give a stranger one more chance."""
    crowd: float = 1.0
    """Growth sets in at about this many people, since the floor is high enough for fewer."""
    maturity: float = 0.0
    """Added as a person's samples grow many: their mean loses its noise, and comes closer to strangers too."""
    lookalike: float = 0.0
    """The most that is added for a person whom another enrolled person nearly passes for.

    Where `crowding` is known, a household does without it.
    """
    chance: float | None = None
    """The threshold for a poor face against clear samples, among few people. None if the floor serves every face."""
    chance_growth: float = 0.0
    """Added to that for each doubling of the people."""
    kinship: float = 0.0
    """Added where the samples are poor, since faces that are spoiled alike resemble each other."""
    pooling: float = 0.0
    """Added for each unit by which averaging a track's frames multiplies their cosines, a look-alike's included."""
    usual: float
    """Between two different people in one room."""
    margin: float
    """By which the person must lead the runner-up."""
    sample_discount: float
    """Taken off the cosine to a single sample, since the best of many matches by chance more often than their mean."""
    frame_allowance: float
    """How far short of the threshold most of a track's frames may fall, when their mean passes it."""
    caution: float
    """Added to the threshold for the poorest usable frames, since blurred faces all look somewhat alike."""
    spread: float
    """A face this far past the threshold scores 0.73, and one this far short of it 0.27."""
    reach: float
    """Added to the threshold at a strictness of 1, and taken off at −1."""
    crowding: Crowding | None = None
    """None if it was not measured on enough people."""

    def without_crowding(self) -> Self:
        return replace(self, crowding=None)
