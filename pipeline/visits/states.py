"""A visit, and the tracks that it is made of. rules.py decides which tracks those are."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from facelearn.pipeline.faces import Box, Vectors
from facelearn.pipeline.recognition.decisions import REASONS, GivenName, Votes, WhyNameless
from facelearn.pipeline.shots.shots import likeness

SUREST, NEWEST = 7, 16
"""How many of its surest tracks and of its newest a visit remembers, besides its first track.

With these limits, a day at a desk costs no more than a minute does.
"""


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
    """The face's vectors. They are None if they are from another feature space, and empty if no face was seen."""
    body_id: str | None = None

    @property
    def has_face(self) -> bool:
        return self.vectors is None or bool(self.vectors.size)

    def likeness(self, other: "Part") -> float:
        """How alike the two tracks' faces are, or −1 if they cannot be compared."""
        if self.vectors is None or other.vectors is None or not (self.has_face and other.has_face):
            return -1
        return likeness(self.vectors, other.vectors)

    def is_on_the_body_of(self, other: "Part") -> bool:
        return self.body_id is not None and self.body_id == other.body_id

    def is_beside(self, other: "Part") -> bool:
        together = min(self.last_seen, other.last_seen) - max(self.first_seen, other.first_seen)
        is_apart = not self.box.overlap(other.box) and not self.is_on_the_body_of(other)
        return together > 0 and is_apart and self.has_face and other.has_face


@dataclass(frozen=True, eq=False, kw_only=True)
class VisitState:
    id: str
    label: int | None
    first_seen: float
    last_seen: float
    score: float = 0.0
    parts: tuple[Part, ...] = ()
    confirmed: bool = False
    """Whether a user has said who this is. No rule may then change the name."""
    ended: bool = False
    reason: WhyNameless | None = None
    """Why the visit has no name. A reason only ever gives way to one that says more."""
    candidates: tuple[int, ...] | None = None
    """The people whom the visit may show, while its reason is `unsure`. None leaves the stored ones as they are."""
    guess: int | None = None
    """In a closed set, the name that the visit is given while it has no label. Only guessing.py goes by it."""
    votes: Votes = ()
    """The votes of all the visit's reports, for as long as it has a guess."""

    @property
    def given(self) -> GivenName:
        return GivenName.of(self.label, self.score, self.guess)

    def is_near(self, other: "VisitState | Part", gap: float) -> bool:
        return max(self.first_seen, other.first_seen) - min(self.last_seen, other.last_seen) <= gap

    def resemblance(self, part: Part) -> float:
        """How much a track resembles this visit's tracks, or −1 if it was in view beside one of them.

        Only tracks that earned the visit's name vouch for others, so that a name cannot drift along look-alikes.
        """
        if any(own.is_beside(part) for own in self.parts):
            return -1
        return max((own.likeness(part) for own in self.parts if own.label == self.label or self.confirmed), default=-1)

    def with_part(self, part: Part) -> Self:
        grown = replace(
            self, first_seen=min(self.first_seen, part.first_seen), last_seen=max(self.last_seen, part.last_seen)
        )
        return grown._of([*(own for own in self.parts if own.id != part.id), part], keeping=part)

    def without(self, part: Part) -> Self:
        """The visit without one of its tracks. It must have others."""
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
            votes=self.votes + other.votes,
            reason=max(filter(None, (self.reason, other.reason)), key=REASONS.index, default=None),
        )

    def _of(self, parts: Iterable[Part], keeping: Part | None = None) -> Self:
        parts = sorted(parts, key=lambda part: part.last_seen)
        surest = sorted((part for part in parts if part.label == self.label), key=lambda part: -part.score)[:SUREST]
        kept = {min(parts, key=lambda part: part.first_seen), *surest, *parts[-NEWEST:], keeping}
        score = surest[0].score if surest and not self.confirmed else self.score
        return replace(self, parts=tuple(part for part in parts if part in kept), score=score)
