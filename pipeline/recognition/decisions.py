"""What the evidence on one face comes to: a name or none, a score, and how far that is settled."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from facelearn.pipeline.shots.quality import GOOD
from facelearn.pipeline.tracking.face_tracks import BEST

THRESHOLD = 0.5
"""The score from which a face is named."""
SETTLED = 0.6
"""A name that reached this on full evidence is not withdrawn when the person then looks away."""
BEYOND_DOUBT = 0.7
"""From here up a track needs fewer shots, and may be learned from."""
CLEAR_FRAMES = 5
"""So many good frames are a clear view of a track."""


@dataclass(frozen=True, slots=True)
class Decision:
    label: int | None
    """None for unknown."""
    score: float
    """In [0, 1], and at least 0.5 exactly when there is a label."""
    nearest: int | None
    """The best candidate, even for an unknown face. None if a user has said that this face is not theirs."""
    is_clear: bool = False
    """Whether the face was seen well enough that it would have been known."""
    is_full: bool = False
    """Whether it rests on as much evidence as a track gathers, or on a photo, which gives no more."""

    @property
    def is_settled(self) -> bool:
        return self.label is not None and self.score >= SETTLED and self.is_full

    @property
    def is_beyond_doubt(self) -> bool:
        return self.score >= BEYOND_DOUBT

    def resting_on(self, qualities: Sequence[float], *, is_photo: bool = False) -> Self:
        """The same, with what the qualities of its frames say of it."""
        good = sum(quality >= GOOD for quality in qualities)
        is_clear = good >= (1 if is_photo else CLEAR_FRAMES)
        return replace(self, is_clear=is_clear, is_full=is_photo or len(qualities) >= BEST)

    def refused(self) -> Self:
        """As unknown. The surer the name was, the less is known about who this is instead."""
        return self if self.label is None else replace(self, label=None, score=min(1 - self.score, THRESHOLD - 0.01))


NOBODY = Decision(None, 0.0, None)


def nobody_twice(decisions: Sequence[Decision], pictures: Sequence[Hashable] | None = None) -> list[Decision]:
    """Leaves each name to the likeliest face of a picture. `pictures` tell them apart, if there are several."""
    kept, taken = list(decisions), set()
    for index in sorted(range(len(kept)), key=lambda index: -kept[index].score):
        if (claim := (kept[index].label, pictures and pictures[index])) in taken:
            kept[index] = kept[index].refused()
        taken.add(claim)
    return kept
