"""A visit, and the tracks that it is the sum of. rules.py says which those are."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from facelearn.pipeline.faces import Box, Vectors
from facelearn.pipeline.shots.shots import likeness

SUREST, NEWEST = 7, 16
"""Besides its first track a visit remembers so many, so that a day at a desk costs no more than a minute."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Part:
    """A track as its visit remembers it."""

    id: str
    sequence: int
    label: int | None
    score: float
    settled: bool
    first_seen: float
    last_seen: float
    box: Box
    vectors: Vectors | None
    """None if they are from another feature space."""

    def is_beside(self, other: "Part") -> bool:
        together = min(self.last_seen, other.last_seen) - max(self.first_seen, other.first_seen)
        return together > 0 and not self.box.overlap(other.box)


@dataclass(frozen=True, eq=False, kw_only=True)
class VisitState:
    id: str
    label: int | None
    first_seen: float
    last_seen: float
    score: float = 0.0
    parts: tuple[Part, ...] = ()
    confirmed: bool = False
    """A user has said who this is, and no rule may change that."""
    ended: bool = False

    def is_near(self, other: "VisitState | Part", gap: float) -> bool:
        return max(self.first_seen, other.first_seen) - min(self.last_seen, other.last_seen) <= gap

    def resemblance(self, part: Part) -> float:
        """Only tracks that earned the visit's name vouch for others, so a name cannot drift along look-alikes."""
        if part.vectors is None or any(own.is_beside(part) for own in self.parts):
            return -1
        vouching = (own.vectors for own in self.parts if own.label == self.label or self.confirmed)
        return max((likeness(vectors, part.vectors) for vectors in vouching if vectors is not None), default=-1)

    def with_part(self, part: Part) -> Self:
        grown = replace(
            self, first_seen=min(self.first_seen, part.first_seen), last_seen=max(self.last_seen, part.last_seen)
        )
        return grown._of([*(own for own in self.parts if own.id != part.id), part], keeping=part)

    def without(self, part: Part) -> Self:
        """For a visit that has others."""
        rest = [own for own in self.parts if own.id != part.id]
        first_seen, last_seen = min(own.first_seen for own in rest), max(own.last_seen for own in rest)
        return replace(self, first_seen=first_seen, last_seen=last_seen)._of(rest)

    def joined(self, other: "VisitState") -> Self:
        return replace(
            self,
            first_seen=min(self.first_seen, other.first_seen),
            last_seen=max(self.last_seen, other.last_seen),
            ended=self.ended and other.ended,
            parts=self.parts + other.parts,
        )

    def _of(self, parts: Iterable[Part], keeping: Part | None = None) -> Self:
        parts = sorted(parts, key=lambda part: part.last_seen)
        surest = sorted((part for part in parts if part.label == self.label), key=lambda part: -part.score)[:SUREST]
        kept = {min(parts, key=lambda part: part.first_seen), *surest, *parts[-NEWEST:], keeping}
        score = surest[0].score if surest and not self.confirmed else self.score
        return replace(self, parts=tuple(part for part in parts if part in kept), score=score)
