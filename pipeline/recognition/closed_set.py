"""Where everybody is enrolled, the ensemble votes on each face that the gate leaves without a name.

The gate's decision is never changed. The votes stand beside it, so whatever rests on a name rests on the gate alone.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

import numpy as np

from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.recognition.decisions import Decision, Votes, ranked
from facelearn.pipeline.recognition.naming import Naming
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.shots.shots import likeness, together

SHORTLIST = 10
"""The number of people that a vote is among if the ensemble does not know everybody.

They are the people with the nearest samples.
"""

Frames = tuple[Vectors, Sequence[float]]
"""The vectors of one face, and their qualities."""


def with_votes(
    recognizer: Recognizer,
    decisions: Sequence[Decision],
    faces: Sequence[Frames],
    pictures: Sequence[Hashable] | None = None,
) -> list[Decision]:
    """The gate's decisions, with the ensemble's votes added to those that have no name.

    If the faces are from several pictures, `pictures` says which picture each is in. Nobody is in a picture twice. So a
    name that the gate has given is not voted for, and the face that came closest to a name is voted on first.
    """
    pictures, voted = pictures or [None] * len(decisions), list(decisions)
    taken = defaultdict[Hashable, set[int | None]](set)
    for n in sorted(range(len(voted)), key=lambda n: -voted[n].score):
        if _is_put_to_the_vote(voted[n], faces[n]):
            voted[n] = replace(voted[n], votes=votes_on(recognizer, faces[n], besides=taken[pictures[n]]))
        taken[pictures[n]].add(voted[n].given.label)
    return voted


def votes_on(recognizer: Recognizer, face: Frames, *, besides: Collection[int | None]) -> Votes:
    """The ensemble's votes on one face, with the winner first. The people in `besides` get none.

    Each frame gives its quality, as a weight, to the person whom the ensemble names in it. There are no votes if the
    winner would repeat an error that a user has corrected, because the next name would be as wrong.
    """
    frames, qualities = face
    if not (people := _eligible(recognizer, face, besides)):
        return ()
    inputs, votes = recognizer.space.learner_input(frames), dict[int, float]()
    for label, quality in zip(recognizer.learner.predict(inputs, np.array(people)).tolist(), qualities, strict=False):
        votes[label] = votes.get(label, 0) + quality
    if len(votes) == 1 and (others := [label for label in people if label not in votes]):
        # A runner-up, so that a visit has a name to fall back on if somebody beside it earns this one.
        votes |= dict.fromkeys(recognizer.learner.predict(inputs[:1], np.array(others)).tolist(), 0.0)
    kept = tuple((label, weight) for label, weight in ranked(votes) if not _is_denied(recognizer, label, frames))
    return kept if kept[:1] == ranked(votes)[:1] else ()


def _is_put_to_the_vote(decision: Decision, face: Frames) -> bool:
    """Whether the ensemble votes on this face. It votes only on faces without a name.

    A face that is too poor to use is voted on only if the gate has found it close to somebody even so.
    """
    _, qualities = face
    return decision.label is None and (max(qualities, default=0) >= USABLE or bool(decision.candidates))


def _eligible(recognizer: Recognizer, face: Frames, besides: Collection[int | None]) -> list[int]:
    """The people whom the ensemble may vote for, without those in `besides`.

    They are all whom the index lists for the face if the ensemble knows them all, and otherwise a shortlist.
    """
    frames, learner = face[0], recognizer.learner
    if (near := recognizer.index.nearest(together(*face).vector)) is None:
        return []
    people = [label for label in near.labels.tolist() if label not in besides]
    samples = recognizer.index.samples_of(people)
    if not isinstance(learner, Naming) or learner.knows(samples):
        return people
    nearest_first = samples.labels[np.argsort(-(samples.vectors @ frames.T).max(axis=1))]
    return list(dict.fromkeys(nearest_first.tolist()))[:SHORTLIST]


def _is_denied(recognizer: Recognizer, label: int, frames: Vectors) -> bool:
    """Whether the face is more like one that a user has said is not this person's than like the person."""
    impostors = [faces.reshape(-1, frames.shape[1]) for faces in recognizer.impostors.get(label, ())]
    if not impostors or not len(own := recognizer.index.samples_of([label]).vectors):
        return False
    return max(likeness(faces, frames) for faces in impostors) > likeness(own, frames)
