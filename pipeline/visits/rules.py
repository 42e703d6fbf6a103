"""Which tracks make one visit: the same person on the same camera, with no long gap. These functions store nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from facelearn.pipeline.faces import Box
from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.pipeline.recognition.decisions import REASONS, Decision, WhyNameless
from facelearn.pipeline.shots.shots import UNLIKE
from facelearn.pipeline.tracking.reports import ANY_BODY
from facelearn.pipeline.tracking.tracks import AWAY, LONGEST_HOLD
from facelearn.pipeline.visits.guessing import with_guesses
from facelearn.pipeline.visits.holding import is_time_to_tell
from facelearn.pipeline.visits.judging import Judged
from facelearn.pipeline.visits.states import Part, VisitState

REFRESH_SECONDS = 1.0
IN_PLACE = 0.3
"""The overlap at which two boxes are in one spot."""


@dataclass(frozen=True, kw_only=True)
class Step:
    """What one report has changed."""

    visit: VisitState
    """The visit that the track is part of now."""
    part: Part
    is_news: bool
    """Whether the visit is new, has another name or guess, has shown a face at last, or goes on after all."""
    former_reason: WhyNameless | None = None
    """The reason that the visit had before, if it has just got another one and the step is not news."""
    replaced: tuple[str, ...] = ()
    """The ids of the visits that have turned out to be part of this one."""
    faceless: tuple[str, ...] = ()
    """The ids of those replaced visits that had shown no face."""
    left: VisitState | None = None
    """The visit that the track was taken out of, as it was then."""
    displaced: tuple[VisitState, ...] = ()
    """The visits beside this one that had its name as their guess. They now have another guess, or none."""

    @property
    def lends_crops(self) -> bool:
        """Whether the visit may show this track's crops.

        A named visit shows only faces that earned its name, and a body is shown only while there is no face.
        """
        return self.visit.label in (None, self.part.label) and (self.part.has_face or self.visit.reason == "no_face")

    def only_refreshes(self, before: VisitState | None) -> bool:
        """Whether the visit is as it was, but for times and scores."""
        is_same = before is not None and (before.id, len(before.parts)) == (self.visit.id, len(self.visit.parts))
        return is_same and not (self.is_news or self.former_reason or self.replaced or self.left or self.displaced)

    def applied_to(self, visits: Sequence[VisitState]) -> list[VisitState]:
        changed = {visit.id: visit for visit in (*visits, self.left, *self.displaced, self.visit) if visit}
        return [visit for visit in changed.values() if visit.id not in self.replaced]


@dataclass(frozen=True, kw_only=True)
class VisitRules:
    gap: float
    same_visit: float
    same_track: float

    @classmethod
    def of(cls, space: FeatureSpace, *, gap: float) -> Self:
        return cls(gap=gap, same_visit=space.same_visit, same_track=space.same_track)

    def is_over(self, visit: VisitState, now: float) -> bool:
        return visit.last_seen < now - self.gap

    def step(self, visits: Sequence[VisitState], judged: Judged, now: float, *, new_id: str) -> Step | None:
        """Work out what a judged report changes in `visits`, which are one camera's.

        Returns None if the report is superseded, adds nothing, or is too early to tell.
        """
        report = judged.report
        own, before = next(((v, p) for v in visits for p in v.parts if p.id == report.track_id), (None, None))
        if before and judged.sequence <= before.sequence:
            return None
        judged = self._weighed(visits, judged, own)
        part = _part(judged, before)
        if own and before and not _adds_anything(own, before, part, judged):
            return None

        left = None
        if own is None or before is None:
            if (home := self._home(visits, part, judged, new_id)) is None:
                return None
        elif part.label in (before.label, own.label) or own.confirmed:
            home = own
        elif any(other.label is not None for other in own.parts if other is not before):
            left = own.without(before)
            visits = [left if visit is own else visit for visit in visits]
            home = self._home(visits, part, judged, new_id, is_due=True) or _begun(new_id, part)
        else:
            home = replace(own, label=part.label)
        return self._settled_in(visits, home, part, judged, now, left)

    def _weighed(self, visits: Sequence[VisitState], judged: Judged, own: VisitState | None) -> Judged:
        """The judged report, without its name if that rests on few frames and the track continues an unknown visit.

        A few lucky frames do not outweigh a visit's worth of unknown ones.
        """
        decision = judged.decision
        if decision.label is None or decision.evidence.is_full or decision.is_settled:
            return judged
        if own is not None:
            continues_a_stranger = own.label is None and sum(part.has_face for part in own.parts) > 1
        else:
            visit = self._resembled(visits, _part(judged, None))
            continues_a_stranger = visit is not None and visit.label is None
        return replace(judged, decision=decision.refused()) if continues_a_stranger else judged

    def _home(
        self, visits: Sequence[VisitState], part: Part, judged: Judged, new_id: str, *, is_due: bool = False
    ) -> VisitState | None:
        """The visit for a track that has none, or None if there is nothing to say about it yet."""
        near = sorted((visit for visit in visits if visit.is_near(part, self.gap)), key=lambda visit: visit.first_seen)
        decision = judged.decision
        if part.label is not None:
            nameless = [visit for visit in near if visit.label is None and not visit.confirmed]
            if visit := self._resembled(nameless, part) or _of_its_body(nameless, part, decision):
                return replace(visit, label=part.label)
            return next((visit for visit in near if visit.label == part.label), _begun(new_id, part))

        if not (is_due or is_time_to_tell(judged.report, decision, part.first_seen)):
            return None
        # A refused face prolongs a named visit only as that person looking away: nobody else may fit it better.
        fitting = [visit for visit in near if visit.label in (None, decision.nearest) or visit.confirmed]
        if visit := self._resembled(fitting, part) or _of_its_body(near, part, decision):
            return visit
        if visit := self._broken_off(near, part, judged.report.first_box or part.box):
            return visit
        if any(_is_a_glimpse_of(visit, part, judged) or self._reflects(visit, part, decision) for visit in near):
            return None
        return _begun(new_id, part)

    def _settled_in(
        self,
        visits: Sequence[VisitState],
        home: VisitState,
        part: Part,
        judged: Judged,
        now: float,
        left: VisitState | None,
    ) -> Step:
        """The step that puts the track into its `home` visit, and merges the visits that the track shows to be one.

        It can show that by its name, by its body, or by closing the gap between them.
        """
        stored = {visit.id: visit for visit in visits}
        was, grown = stored.get(home.id), home.with_part(part)
        is_renamed = was is not None and was.label != home.label

        def belongs(other: VisitState) -> bool:
            if other.id == home.id or not other.is_near(grown, self.gap):
                return False
            if other.reason == "no_face" and part.has_face:
                return not other.confirmed and any(own.is_on_the_body_of(part) for own in other.parts)
            if other.label != home.label:
                return False
            if home.label is not None and is_renamed:
                return True
            is_bridged = not (other.is_near(home, self.gap) or other.confirmed or home.confirmed)
            return is_bridged and (home.label is not None or other.resemblance(part) >= self.same_visit)

        visit, *others = sorted(
            [grown, *filter(belongs, visits)],
            key=lambda v: (not v.confirmed, v is not grown and v.reason == "no_face", v.first_seen),
        )
        was = stored.get(visit.id)
        for other in others:
            visit = visit.joined(other)
        # Only somebody who is there now reopens a visit. A report that was held up completes it in silence.
        goes_on = was is not None and part.last_seen > max(was.last_seen, now - self.gap / 2)
        visit = _explained(replace(visit.with_part(part), ended=visit.ended and not goes_on), judged)
        replaced = tuple(other.id for other in others)
        rest = [other for other in visits if other.id not in (visit.id, *replaced)]
        visit, displaced = with_guesses(visit, judged.decision.votes, rest)
        is_news = was is None or (was.label, was.guess, was.ended) != (visit.label, visit.guess, visit.ended)
        former = was.reason if was and not is_news and visit.guess is None and was.reason != visit.reason else None
        return Step(
            visit=visit,
            part=part,
            is_news=is_news or former == "no_face",
            former_reason=None if former == "no_face" else former,
            replaced=replaced,
            faceless=tuple(other.id for other in others if other.id in stored and stored[other.id].reason == "no_face"),
            left=left,
            displaced=tuple(displaced),
        )

    def _resembled(self, visits: Sequence[VisitState], part: Part) -> VisitState | None:
        scored = [(visit.resemblance(part), visit) for visit in visits if visit.is_near(part, self.gap)]
        resemblance, visit = max(scored, key=lambda pair: pair[0], default=(-1, None))
        return visit if resemblance >= self.same_visit else None

    def _reflects(self, visit: VisitState, part: Part, decision: Decision) -> bool:
        """Whether a face is the reflection of this visit's face.

        While both are in view, judging.py has already left the reflection out.
        """
        is_clear = decision.evidence.is_clear
        if visit.label not in (None, *decision.candidates) or (is_clear and visit.reason == "poor_face"):
            return False
        alike = self.same_visit if is_clear else self.same_track
        return any(own.is_beside(part) and own.likeness(part) >= alike for own in visit.parts)

    def _broken_off(self, visits: Sequence[VisitState], part: Part, first_box: Box) -> VisitState | None:
        """The nameless visit whose track broke off where and when this track began, or None.

        The two tracks must be as alike as the frames of one track are.
        """
        for visit in (visit for visit in visits if visit.label is None):
            for own in visit.parts:
                is_next = 0 <= part.first_seen - own.last_seen < AWAY and own.box.overlap(first_box) > IN_PLACE
                if is_next and own.likeness(part) >= self.same_track:
                    return visit
        return None


def _part(judged: Judged, before: Part | None) -> Part:
    report, decision = judged.report, judged.decision
    part = Part(
        id=report.track_id,
        sequence=judged.sequence,
        label=decision.label,
        score=decision.score,
        settled=decision.is_settled,
        first_seen=report.first_seen,
        last_seen=report.last_seen,
        box=report.box,
        vectors=report.vectors,
        body_id=report.body_id,
    )
    if before and before.settled and part.label in (None, before.label):
        return replace(part, label=before.label, score=max(part.score, before.score), settled=True)
    return part


def _adds_anything(visit: VisitState, before: Part, part: Part, judged: Judged) -> bool:
    """Whether a further report of a track is worth storing now."""
    if part.label is None and before.label in judged.decision.candidates:
        # They still come close to the name that they had, so its withdrawal is held like any "unknown".
        return is_time_to_tell(judged.report, judged.decision, before.last_seen)
    is_fresh = part.last_seen - before.last_seen < REFRESH_SECONDS and not judged.report.ended
    is_same = (part.label, part.settled, part.body_id) == (before.label, before.settled, before.body_id)
    return not (is_fresh and is_same and _explained(visit, judged).reason == visit.reason)


def _explained(visit: VisitState, judged: Judged) -> VisitState:
    """The visit with its reason for having no name, which this report may replace with one that says more."""
    decision = judged.decision
    if visit.confirmed:
        return visit
    if visit.label is not None:
        return replace(visit, reason=None, candidates=None)
    if decision.reason is None:
        return visit
    if visit.reason is not None:
        is_told = decision.reason != "stranger" or is_time_to_tell(judged.report, decision, judged.report.first_seen)
        if not is_told or REASONS.index(decision.reason) < REASONS.index(visit.reason):
            return visit
    return replace(visit, reason=decision.reason, candidates=decision.candidates or None)


def _of_its_body(visits: Sequence[VisitState], part: Part, decision: Decision) -> VisitState | None:
    """The visit of the body that this track is on, unless the track's face says that this is somebody else."""
    for visit in reversed(visits):
        if part.body_id == ANY_BODY and visit.confirmed:
            continue
        if any(own.is_on_the_body_of(part) for own in visit.parts):
            faces = [own for own in visit.parts if own.has_face]
            is_unlike = bool(faces) and max(own.likeness(part) for own in faces) < UNLIKE
            is_other = visit.label is not None and bool(decision.candidates) and visit.label not in decision.candidates
            were_both_seen_well = decision.evidence.is_clear and visit.reason in (None, "stranger")
            if not (is_other or (is_unlike and were_both_seen_well)):
                return visit
    return None


def _is_a_glimpse_of(visit: VisitState, part: Part, judged: Judged) -> bool:
    """Whether a face that was seen too little to be anybody in its own right most likely shows this visit's person."""
    report, evidence = judged.report, judged.decision.evidence
    if not part.has_face or evidence.is_ample:
        return False
    for own in filter(lambda own: own.has_face, visit.parts):
        is_other_body = None not in (own.body_id, part.body_id) and own.body_id != part.body_id
        is_in_place = not is_other_body and all(
            own.box.overlap(box) > IN_PLACE for box in (part.box, report.first_box or part.box)
        )
        follows = 0 <= own.first_seen - part.last_seen <= LONGEST_HOLD
        comes_out = report.visibility == "hidden" and follows and own.likeness(part) >= UNLIKE
        is_soon = max(own.first_seen, part.first_seen) - min(own.last_seen, part.last_seen) <= LONGEST_HOLD
        is_near_miss = is_soon and not report.is_photo and visit.label in judged.decision.candidates
        if is_near_miss or (evidence.is_scant and (is_in_place or comes_out)):
            return True
    return False


def _begun(id: str, part: Part) -> VisitState:
    return VisitState(id=id, label=part.label, first_seen=part.first_seen, last_seen=part.last_seen)
