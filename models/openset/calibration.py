"""The constants that fit the gate to a front end's vectors."""

from dataclasses import dataclass, replace
from typing import Self

from facelearn.models.openset.crowding import Crowding


@dataclass(frozen=True, slots=True, kw_only=True)
class Calibration:
    """The gate's constants for one feature space. Thresholds, and what is added to them, are in cosines."""

    floor: float
    """The threshold when one sample of one person is enrolled.

    It is high enough for strangers who are filmed in the same room.
    """
    growth: float
    """What is added to the threshold each time the people double, since each gives a stranger one more chance."""
    crowd: float = 1.0
    """The number of people at about which `growth` sets in. For fewer people, the floor is high enough."""
    maturity: float = 0.0
    """What is added to a person's threshold as their samples grow many.

    The mean of many samples loses its noise, and so comes closer to strangers too.
    """
    lookalike: float = 0.0
    """The most that is added to the threshold of a person whom another enrolled person nearly passes for.

    Where `crowding` is known, nothing is added in a gallery as small as a household.
    """
    chance: float | None = None
    """The threshold for a poor face against clear samples, among few people. None if the floor serves every face."""
    chance_growth: float = 0.0
    """What is added to `chance` each time the people double."""
    kinship: float = 0.0
    """What is added to the threshold where the samples are poor.

    Faces that are spoiled in the same way resemble each other.
    """
    pooling: float = 0.0
    """What is added to the threshold for each unit by which averaging a track's frames multiplies their cosines.

    Averaging raises a look-alike's cosines too.
    """
    usual: float
    """The usual cosine between two different people in one room."""
    margin: float
    """The amount by which the best person must lead the runner-up."""
    sample_discount: float
    """What is taken off the cosine to a single sample.

    The best of many samples matches by chance more often than their mean does.
    """
    frame_allowance: float
    """How far short of the threshold most of a track's frames may fall, when their mean passes it."""
    caution: float
    """What is added to the threshold for the poorest usable frames, since blurred faces all look somewhat alike."""
    spread: float
    """The scale of the scores. A face this far past the threshold scores 0.73, and one this far short of it 0.27."""
    reach: float
    """What is added to the threshold at a strictness of 1, and taken off at −1."""
    crowding: Crowding | None = None
    """The directions in which faces crowd together, or None if they were not measured on enough people."""

    def without_crowding(self) -> Self:
        return replace(self, crowding=None)
