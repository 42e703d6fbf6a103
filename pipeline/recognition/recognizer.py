"""From vectors to a name or "unknown": the gate shortlists, the learner names among those, and the gate verifies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facelearn.models.openset.gate import CLOSE, Gate
from facelearn.models.openset.index import GalleryIndex, SampleTable
from facelearn.models.openset.looks import Candidates, given
from facelearn.models.openset.misplaced import misplaced
from facelearn.models.projection import unit
from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.pipeline.recognition.decisions import NOBODY, THRESHOLD, Decision, Evidence, nobody_twice
from facelearn.pipeline.recognition.naming import Namer
from facelearn.pipeline.shots.quality import GOOD, USABLE
from facelearn.pipeline.shots.shots import likeness, together

MOST_CANDIDATES = 3
MOST_REMEMBERED = 100
FEWEST_FRAMES = 2
"""The fewest usable frames with which a track can be named."""
Remembered = dict[tuple[float, ...], Decision]


@dataclass(frozen=True, eq=False)
class Recognizer:
    """Decides who a face or a track is, or that it is unknown. Threads may share it."""

    space: FeatureSpace
    learner: Namer
    index: GalleryIndex
    strictness: float = 0.0
    """How strict the gate is, from −1, for fewer misses, to 1, for fewer false names."""
    impostors: Mapping[int, Sequence[Vectors]] = field(default_factory=dict)
    """For each label, the faces that a user has said are not that person's."""
    only_approved: bool = False
    """Whether to do without the samples that nobody has approved."""
    remembered: Remembered | None = None
    """A cache of decisions on tracks, or None to keep none.

    A camera reports all of its tracks whenever one has news, so most reports repeat an earlier one's shots. A cache
    serves one learner and one index, and the index's version says which decisions are outdated.
    """

    def __post_init__(self) -> None:
        if not -1 <= self.strictness <= 1:
            raise ValueError(f"strictness must be between -1 and 1, not {self.strictness}")

    @classmethod
    def of(
        cls,
        space: FeatureSpace,
        learner: Namer,
        vectors: ArrayLike,
        labels: ArrayLike,
        qualities: ArrayLike | None = None,
        *,
        strictness: float = 0.0,
    ) -> Self:
        """Build a recognizer for samples that never change, with a learner that knows them all."""
        rows = np.asarray(vectors, np.float32).reshape(-1, space.dimensions)
        return cls(space, learner, GalleryIndex.of(SampleTable.of(rows, labels, qualities)), strictness)

    def identify(
        self, vectors: Vectors | Sequence[Vectors], qualities: ArrayLike | None = None, turned: Sequence[bool] = ()
    ) -> list[Decision]:
        """A decision for each face of one photo. Nobody is there twice, so only the best match keeps a name."""
        faces, decisions = self._rows(vectors)[:, None], []
        for n, (face, worth) in enumerate(zip(faces, given(qualities, len(faces))[:, None], strict=True)):
            gate = self._gate(face[0])
            decision = self._decision(gate, gate.scores(face, worth)[0], face, worth) if gate else NOBODY
            evidence = Evidence.of(worth.tolist(), turned[n : n + 1], is_photo=True)
            decisions.append(replace(decision, evidence=evidence))
        return nobody_twice(decisions)

    def decide(
        self,
        vectors: Vectors | Sequence[Vectors],
        qualities: ArrayLike,
        turned: Sequence[bool] = (),
        seconds: float = 0,
    ) -> Decision:
        """One decision for a track, from several of its frames and the seconds that they span."""
        weights = np.asarray(qualities, np.float32)
        usable = weights >= USABLE
        frames, weights = self._rows(vectors)[usable], weights[usable]
        if not len(frames):
            return NOBODY
        evidence = Evidence.of(weights.tolist(), list(compress(turned, usable)), seconds=seconds)
        return replace(self._recalled(frames, weights), evidence=evidence)

    def resembles(
        self, vectors: Vectors | Sequence[Vectors], qualities: ArrayLike | None = None, *, besides: int | None
    ) -> list[int]:
        """The enrolled people, other than `besides`, whom these new samples would pass for, likeliest first.

        Neither the learner nor the margin has a say, because the samples may be learned already, under the new name.
        Crowding has no say either, since erasing a child must reach as many of their faces as erasing an adult does.
        """
        samples = self._rows(vectors)
        if not len(samples) or (gate := self._gate(mean := unit(samples.sum(axis=0)))) is None:
            return []
        # Each sample counts by itself too, since one photo of somebody else among many hardly moves their mean.
        worth = given(qualities, len(samples))
        faces = np.vstack([mean, samples])
        of_mean, *alone = gate.excess(faces, np.append(worth.mean(), worth), allows_for_crowding=False)
        excess = np.maximum(of_mean, np.max(alone, axis=0) - self.space.calibration.frame_allowance)
        return [int(gate.people[n]) for n in np.argsort(-excess) if excess[n] >= 0 and gate.people[n] != besides]

    def close_to(self, face: Vectors, quality: float = 1) -> list[int]:
        """The people whose threshold the face comes close to."""
        gate = self._gate(face)
        return list(gate.people[gate.is_near(face[None], given([quality], 1))[0]].tolist()) if gate else []

    def could_be(self, label: int, faces: Vectors, qualities: ArrayLike | None = None) -> NDArray[np.bool_]:
        """For each face, whether it comes close to this person's threshold, and to nobody else's."""
        pairs = zip(faces, given(qualities, len(faces)), strict=True)
        return np.array([self.close_to(face, quality) == [label] for face, quality in pairs], bool)

    def _recalled(self, frames: Vectors, weights: Vectors) -> Decision:
        if (remembered := self.remembered) is None:
            return self._of_frames(frames, weights)
        key = self.index.version, self.strictness, self.only_approved, hash(frames.tobytes() + weights.tobytes())
        if (decision := remembered.get(key)) is None:
            if len(remembered) >= MOST_REMEMBERED:
                remembered.clear()
            decision = remembered[key] = self._of_frames(frames, weights)
        return decision

    def _of_frames(self, frames: Vectors, weights: Vectors) -> Decision:
        mean, quality = together(frames, weights)
        if (gate := self._gate(mean)) is None:
            return NOBODY
        scores = gate.track_scores(frames, weights, doubt=float(np.interp(quality, (USABLE, GOOD), (1, 0))))
        decision = self._decision(gate, scores, np.vstack([mean, frames]), np.append(quality, weights))
        return decision if len(frames) >= FEWEST_FRAMES else decision.refused()

    def _gate(self, face: Vectors) -> Gate | None:
        candidates = self.index.nearest(face)
        if candidates and self.only_approved:
            own = self.index.samples_of(candidates.labels.tolist())
            if not len((own := own.take(own.is_approved)).labels):
                return None
            approved = Candidates.of(own.vectors, own.labels, own.qualities)
            candidates = approved._replace(others=candidates.others, others_sum=candidates.others_sum)
        if candidates is None:
            return None
        calibration = self.space.calibration
        candidates = candidates.without(misplaced(candidates.samples, candidates.means, calibration) >= 0)
        listed = candidates.labels.tolist() if self.impostors else ()
        impostors = [(label, self._rows(faces)) for label in listed for faces in self.impostors.get(label, ())]
        return Gate(calibration, candidates, strictness=self.strictness, impostors=impostors)

    def _rows(self, vectors: ArrayLike) -> Vectors:
        return np.asarray(vectors, np.float32).reshape(-1, self.space.dimensions)

    def _decision(self, gate: Gate, scores: Vectors, views: Vectors, qualities: Vectors) -> Decision:
        """Turn the gate's scores into a decision.

        At most one person can pass the gate, so the learner is asked only if somebody passes and has rivals. `views`
        are the face, followed by any frames that it is the mean of. It is enough if the learner names the person in one
        of them.
        """
        nearest, score = int(gate.people[scores.argmax()]), float(scores.max())
        excess, is_close = gate.excess_and_nearness(views, qualities)
        shortlist = gate.people[excess[0] >= -CLOSE]
        # A single frame that passes names nobody, but may be the first good look at them.
        is_near = is_close[0] | (excess >= 0).any(axis=0)
        ranked = gate.people[is_near][np.argsort(-scores[is_near])].tolist()
        candidates = tuple(label for label in ranked if not self._is_denied(label, views))[:MOST_CANDIDATES]
        if score < THRESHOLD:
            return Decision(None, score, None if self._is_denied(nearest, views) else nearest, candidates)
        decision = Decision(nearest, score, nearest, candidates)
        if len(shortlist) == 1 or nearest in self.learner.predict(self.space.learner_input(views), among=shortlist):
            return decision
        return decision.refused()

    def _is_denied(self, label: int, views: Vectors) -> bool:
        """Whether a user has said that this face is not that person's."""
        denied = (self._rows(faces) for faces in self.impostors.get(label, ()))
        return any(likeness(faces, views[1:] if len(views) > 1 else views) >= self.space.same_visit for faces in denied)
