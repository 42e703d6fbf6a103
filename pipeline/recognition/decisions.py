"""What the evidence on somebody comes to: a name or the reason for none, a score, and how far that is settled."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal, NamedTuple, Self, get_args

from facelearn.pipeline.shots.quality import GOOD
from facelearn.pipeline.tracking.face_tracks import BEST, CONFIRMED, SECOND_LOOK

THRESHOLD = 0.5
"""The score from which a face is named."""
SETTLED = 0.6
"""The score at which a name becomes settled, on full evidence.

A settled name is not withdrawn when the person then looks away.
"""
BEYOND_DOUBT = 0.7
"""The score from which a track needs fewer shots, and may be learned from."""

WhyNameless = Literal["no_face", "poor_face", "unsure", "stranger"]
REASONS: tuple[WhyNameless, ...] = get_args(WhyNameless)
"""The reasons for having no name, from the one that says least about somebody to the one that says most."""

Votes = tuple[tuple[int, float], ...]
"""Labels, each with the weight of the ensemble's votes for it; see closed_set.py."""


def ranked(votes: Mapping[int, float]) -> Votes:
    return tuple(sorted(votes.items(), key=lambda vote: -vote[1]))


class GivenName(NamedTuple):
    """The name that users are told: the gate's name, or else the ensemble's guess."""

    label: int | None
    score: float
    verified: bool | None
    """True for the gate's name, False for a guess, and None without a name."""

    @classmethod
    def of(cls, label: int | None, score: float, guess: int | None) -> Self:
        if label is not None:
            return cls(label, score, True)
        return cls(None, score, None) if guess is None else cls(guess, THRESHOLD, False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """How much has been seen of a face."""

    frames: int = 0
    """The number of usable frames."""
    good_frames: int = 0
    facing_frames: int = 0
    """The number of good frames in which the head is not turned far aside."""
    seconds: float = 0.0
    is_photo: bool = False
    """Whether the face is from a photo, whose one frame is all that there will be."""

    @classmethod
    def of(
        cls, qualities: Sequence[float], turned: Sequence[bool] = (), *, seconds: float = 0.0, is_photo: bool = False
    ) -> Self:
        good = [quality >= GOOD for quality in qualities]
        facing = sum(good) - sum(compress(good, turned))
        return cls(frames=len(good), good_frames=sum(good), facing_frames=facing, seconds=seconds, is_photo=is_photo)

    @property
    def is_scant(self) -> bool:
        """Whether so little was seen that it may be a poor moment of somebody who is already known to be there."""
        return not self.good_frames if self.is_photo else self.good_frames <= CONFIRMED

    @property
    def is_clear(self) -> bool:
        """Whether the face was seen well enough that an enrolled person would have come close to their name."""
        return self.facing_frames >= (1 if self.is_photo else CONFIRMED)

    @property
    def is_ample(self) -> bool:
        """Whether the face was seen well once more, a while after it first was. In a photo, once is enough."""
        return self.is_clear if self.is_photo else self.facing_frames > CONFIRMED and self.seconds >= SECOND_LOOK

    @property
    def is_full(self) -> bool:
        return self.is_photo or self.frames >= BEST


@dataclass(frozen=True, slots=True)
class Decision:
    label: int | None
    """The person's label, or None if the face is unknown."""
    score: float
    """The score, from 0 to 1. It is at least 0.5 exactly when there is a label."""
    nearest: int | None
    """The best candidate, even for an unknown face. None if a user has said that this face is not theirs."""
    candidates: tuple[int, ...] = ()
    """The people whose threshold the face comes close to, likeliest first."""
    evidence: Evidence = Evidence()
    votes: Votes = ()
    """The ensemble's votes, with the winner first. Only a face without a label, in a closed set, has any."""

    @property
    def given(self) -> GivenName:
        return GivenName.of(self.label, self.score, self.votes[0][0] if self.votes else None)

    @property
    def given_reason(self) -> WhyNameless | None:
        """The reason that users are told. A face with a guess has a name, and so has no reason."""
        return None if self.votes else self.reason

    @property
    def reason(self) -> WhyNameless | None:
        if self.label is not None:
            return None
        if self.candidates:
            return "unsure"
        if not self.evidence.frames:
            return "no_face"
        return "stranger" if self.evidence.is_clear else "poor_face"

    @property
    def is_beyond_doubt(self) -> bool:
        return self.score >= BEYOND_DOUBT

    @property
    def is_firm(self) -> bool:
        """Whether more of the same frames would leave the decision as it is."""
        return self.score >= SETTLED or self.reason == "stranger"

    @property
    def is_settled(self) -> bool:
        has_lasted = self.evidence.frames > CONFIRMED and self.evidence.seconds >= SECOND_LOOK
        return (self.score >= SETTLED and self.evidence.is_full) or (self.is_beyond_doubt and has_lasted)

    def refused(self) -> Self:
        """The decision with its name taken away, as a near miss.

        The surer the name was, the lower the new score, since less is then known about who this is instead.
        """
        if self.label is None:
            return self
        score = min(1 - self.score, THRESHOLD - 0.01)
        return replace(self, label=None, score=score, candidates=self.candidates or (self.label,))

    def without(self, label: int | None) -> Self:
        """The decision as it stands once this person is ruled out, or gone."""
        decision = self.refused() if label == self.label else self
        candidates = tuple(each for each in decision.candidates if each != label)
        # A face that is most like them is not the runner-up's either.
        votes = () if label == self.given.label else tuple(vote for vote in self.votes if vote[0] != label)
        return replace(decision, candidates=candidates, votes=votes)


NOBODY = Decision(None, 0.0, None)
"""The decision when there is no evidence at all."""


def nobody_twice(decisions: Sequence[Decision], pictures: Sequence[Hashable] | None = None) -> list[Decision]:
    """The decisions, with each name left only to its likeliest face in a picture. The other faces are refused.

    If the faces are from several pictures, `pictures` says which picture each is in.
    """
    kept, taken = list(decisions), set()
    for index in sorted(range(len(kept)), key=lambda index: -kept[index].score):
        if (claim := (kept[index].label, pictures and pictures[index])) in taken:
            kept[index] = kept[index].refused()
        taken.add(claim)
    return kept
