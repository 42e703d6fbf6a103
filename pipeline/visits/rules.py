"""Which tracks make one visit: the same person on the same camera, with no long gap. These functions store nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from facelearn.pipeline.visits.judging import Judged
from facelearn.pipeline.visits.states import Part, VisitState

UNKNOWN_AFTER_SECONDS = 1.0
"""A name may still come, so "unknown" waits for a clear view and this long, or for the track's end."""
REFRESH_SECONDS = 1.0
IN_PLACE = 0.3
"""The overlap at which two boxes are in one spot."""


@dataclass(frozen=True, kw_only=True)
class Step:
    """What one report has changed."""

    visit: VisitState
    """The one that the track is part of now."""
    part: Part
    is_news: bool
    """Whether the visit is new, has another name, or goes on after all."""
    replaced: tuple[str, ...] = ()
    """Visits that have turned out to be part of this one."""
    left: VisitState | None = None
    """The visit that the track was taken out of, as it was then."""

    @property
    def lends_crops(self) -> bool:
        """A named visit shows only faces that earned its name."""
        return self.visit.label in (None, self.part.label)

    def only_refreshes(self, before: VisitState | None) -> bool:
        """Whether the visit is as it was, but for times and scores."""
        is_same = before is not None and (before.id, len(before.parts)) == (self.visit.id, len(self.visit.parts))
        return is_same and not (self.is_news or self.replaced or self.left)

    def applied_to(self, visits: Sequence[VisitState]) -> list[VisitState]:
        changed = {visit.id: visit for visit in (*visits, self.left, self.visit) if visit}
        return [visit for visit in changed.values() if visit.id not in self.replaced]


@dataclass(frozen=True, kw_only=True)
class VisitRules:
    gap: float
    same_visit: float

    def is_over(self, visit: VisitState, now: float) -> bool:
        return visit.last_seen < now - self.gap

    def step(self, visits: Sequence[VisitState], judged: Judged, now: float, *, new_id: str) -> Step | None:
        """`visits` are one camera's. None if the report is superseded, adds nothing, or is too early to tell."""
        report = judged.report
        own, before = next(((v, p) for v in visits for p in v.parts if p.id == report.track_id), (None, None))
        if before and judged.sequence <= before.sequence:
            return None
        part = self._part(visits, judged, own, before)
        is_fresh = before and part.last_seen - before.last_seen < REFRESH_SECONDS and not report.ended
        if before and is_fresh and (part.label, part.settled) == (before.label, before.settled):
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
        return self._settled_in(visits, home, part, now, left)

    def _part(self, visits: Sequence[VisitState], judged: Judged, own: VisitState | None, before: Part | None) -> Part:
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
        )
        if part.label is not None and not decision.is_full and self._continues_a_stranger(visits, part, own):
            # A few lucky frames do not outweigh a visit's worth of unknown ones.
            part = replace(part, label=None, score=decision.refused().score)
        if before and before.settled and part.label in (None, before.label):
            part = replace(part, label=before.label, score=max(part.score, before.score), settled=True)
        return part

    def _continues_a_stranger(self, visits: Sequence[VisitState], part: Part, own: VisitState | None) -> bool:
        if own is not None:
            return own.label is None and len(own.parts) > 1
        visit = self._resembled(visits, part)
        return visit is not None and visit.label is None

    def _home(
        self, visits: Sequence[VisitState], part: Part, judged: Judged, new_id: str, *, is_due: bool = False
    ) -> VisitState | None:
        """The visit for a track that has none, or None if there is nothing to say about it yet."""
        near = sorted((visit for visit in visits if visit.is_near(part, self.gap)), key=lambda visit: visit.first_seen)
        if part.label is not None:
            if nameless := self._resembled([v for v in near if v.label is None and not v.confirmed], part):
                return replace(nameless, label=part.label)
            return next((visit for visit in near if visit.label == part.label), _begun(new_id, part))

        is_clear = judged.decision.is_clear
        is_seen_well = is_clear and part.last_seen - part.first_seen >= UNKNOWN_AFTER_SECONDS
        if not (is_due or is_seen_well or judged.report.ended):
            return None
        # A refused face prolongs a named visit only as that person looking away: nobody else may fit it better.
        if visit := self._resembled(
            [v for v in near if v.label in (None, judged.decision.nearest) or v.confirmed], part
        ):
            return visit
        if not is_clear and any(own.box.overlap(part.box) > IN_PLACE for visit in near for own in visit.parts):
            return None  # A few poor frames where somebody was just seen are most likely that person.
        return _begun(new_id, part)

    def _settled_in(
        self, visits: Sequence[VisitState], home: VisitState, part: Part, now: float, left: VisitState | None
    ) -> Step:
        """With the visits that the track shows to be one: by giving its name, or by closing the gap between them."""
        stored = {visit.id: visit for visit in visits}
        was, grown = stored.get(home.id), home.with_part(part)
        is_renamed = was is not None and was.label != home.label

        def belongs(other: VisitState) -> bool:
            if other.id == home.id or other.label != home.label or not other.is_near(grown, self.gap):
                return False
            if home.label is not None and is_renamed:
                return True
            is_bridged = not (other.is_near(home, self.gap) or other.confirmed or home.confirmed)
            return is_bridged and (home.label is not None or other.resemblance(part) >= self.same_visit)

        visit, *others = sorted([grown, *filter(belongs, visits)], key=lambda v: (not v.confirmed, v.first_seen))
        was = stored.get(visit.id)
        for other in others:
            visit = visit.joined(other)
        # Only somebody who is there now reopens a visit. A report that was held up completes it in silence.
        goes_on = was is not None and part.last_seen > max(was.last_seen, now - self.gap / 2)
        visit = replace(visit.with_part(part), ended=visit.ended and not goes_on)
        is_news = was is None or (was.label, was.ended) != (visit.label, visit.ended)
        return Step(visit=visit, part=part, is_news=is_news, replaced=tuple(other.id for other in others), left=left)

    def _resembled(self, visits: Sequence[VisitState], part: Part) -> VisitState | None:
        scored = [(visit.resemblance(part), visit) for visit in visits if visit.is_near(part, self.gap)]
        resemblance, visit = max(scored, key=lambda pair: pair[0], default=(-1, None))
        return visit if resemblance >= self.same_visit else None


def _begun(id: str, part: Part) -> VisitState:
    return VisitState(id=id, label=part.label, first_seen=part.first_seen, last_seen=part.last_seen)
