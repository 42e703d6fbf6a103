"""Decides which name the ensemble's votes give a visit that the gate has not named.

The rules make the visits first, from the gate's decisions alone. So a guess never joins two visits, and never costs a
visit its name.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from facelearn.pipeline.recognition.decisions import Votes, ranked
from facelearn.pipeline.visits.states import VisitState

LEAD = 1.25
"""A guess gives way only to a name with this many times its votes.

That keeps a close race from being announced again and again.
"""
REMEMBERED = 8
"""The number of people whose votes a visit keeps."""


def with_guesses(visit: VisitState, votes: Votes, others: Sequence[VisitState]) -> tuple[VisitState, list[VisitState]]:
    """Add these votes to a visit, and update its guess.

    Returns the visit, and those of the camera's other visits that lose their guess to it.
    """
    visit = _guessed(replace(visit, votes=visit.votes + votes), others, may_take=True)
    if (label := visit.given.label) is None:
        return visit, []
    losers = [other for other in others if other.guess == label and _are_two_people(visit, other)]
    rest, displaced = [visit, *(other for other in others if other not in losers)], list[VisitState]()
    for loser in losers:
        displaced.append(_guessed(loser, [*rest, *displaced], may_take=False))
    return visit, displaced


def _guessed(visit: VisitState, others: Sequence[VisitState], *, may_take: bool) -> VisitState:
    """The visit with its guess set to the name with the most votes, among those that nobody beside it has.

    With `may_take`, it may also take the guess of a visit beside it that has far fewer votes for that name.
    """
    if visit.label is not None or visit.confirmed or not visit.votes:
        return replace(visit, guess=None, votes=())
    tally = _tally(visit)
    free = dict(ranked(tally))
    for other in others:
        label = other.given.label
        if label in free and _are_two_people(visit, other):
            is_outvoted = may_take and other.guess is not None and free[label] > LEAD * _tally(other)[label]
            if not is_outvoted:
                del free[label]
    if not free:
        return replace(visit, guess=None, votes=())
    leader = next(iter(free))
    stays = visit.guess in free and LEAD * free[visit.guess] >= free[leader]
    guess = visit.guess if stays else leader
    kept = tuple(vote for place, vote in enumerate(ranked(tally)) if place < REMEMBERED or vote[0] == guess)
    return replace(visit, guess=guess, votes=kept)


def _tally(visit: VisitState) -> dict[int, float]:
    tally = defaultdict[int, float](float)
    for label, weight in visit.votes:
        tally[label] += weight
    return tally


def _are_two_people(visit: VisitState, other: VisitState) -> bool:
    """Whether two visits were in view at the same moment, and so must be two people."""
    return any(
        max(one.first_seen, two.first_seen) <= min(one.last_seen, two.last_seen)
        for one in visit.parts
        for two in other.parts
    )
