"""Joins tracks into visits: the same person on the same camera, with no long gap, is one recognition."""

from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from facelearn.pipeline.frontends import FeatureSpace
from facelearn.pipeline.quality import GOOD
from facelearn.pipeline.recognizer import Decision
from facelearn.pipeline.shots import likeness
from facelearn.pipeline.tracking import BEST
from facelearn.pipeline.watcher import Sighting
from facelearn.service.store import visits
from facelearn.service.store.pages import Record

UNKNOWN_AFTER_FRAMES = 5
UNKNOWN_AFTER_SECONDS = 1.0
"""A name may still come, so "unknown" waits for this many good frames and this long, or for the track's end."""
SETTLED_SCORE = 0.6
"""A name that reached this on full evidence is not withdrawn when the person then looks away."""
REFRESH_SECONDS = 1.0


@dataclass(frozen=True)
class VisitLog:
    """One camera's visits, within one transaction."""

    connection: Connection
    camera_id: str
    space: FeatureSpace
    gap: float
    keeps_strangers: bool = True
    _merged: list[str] = field(default_factory=list)

    def record(self, sequence: int, sighting: Sighting, decision: Decision) -> None:
        track = visits.track(self.connection, sighting.track_id)
        if track is not None and sequence <= track.sequence:
            return
        is_full = len(sighting.qualities) >= BEST
        if decision.label is not None and not is_full and self._continues_a_stranger(track, sighting):
            decision = decision.refused()  # A few lucky frames do not outweigh a visit's worth of unknown ones.
        label, score = decision.label, decision.score
        settled = label is not None and score >= SETTLED_SCORE and is_full
        if track is None:
            visit_id = self._place(sighting, label)
        else:
            if track.settled and label in (None, track.label):
                label, score, settled = track.label, max(score, track.score), True
            visit_id = track.recognition_id if label == track.label else self._reconsider(track, sighting, label)
            fresh = sighting.last_seen - track.last_seen < REFRESH_SECONDS and not sighting.ended
            if fresh and (label, settled) == (track.label, track.settled):
                return
        if visit_id is not None:
            state = {"sequence": sequence, "label": label, "score": score, "settled": settled, "space": self.space.id}
            if not self.keeps_strangers and visits.get(self.connection, visit_id).label is None:
                sighting = replace(sighting, crops=[])
                visits.drop_crops(self.connection, visit_id)
            visits.put_track(self.connection, visit_id, sighting, **state)
            visits.sum_up(self.connection, visit_id, self._merged)
            self._merged.clear()

    def _continues_a_stranger(self, track: Record | None, sighting: Sighting) -> bool:
        if track is None:
            visit = self._resembled(self._recent(sighting.first_seen), sighting)
            return visit is not None and visit.label is None
        visit = visits.get(self.connection, track.recognition_id)
        return visit.label is None and len(visits.tracks_of(self.connection, visit.id)) > 1

    def _place(self, sighting: Sighting, label: int | None, *, due: bool = False) -> str | None:
        """The visit for a track that has none, or None if there is nothing to say about it yet."""
        good = sum(quality >= GOOD for quality in sighting.qualities)
        seen_well = good >= UNKNOWN_AFTER_FRAMES and sighting.last_seen - sighting.first_seen >= UNKNOWN_AFTER_SECONDS
        if label is None and not (due or seen_well or sighting.ended):
            return None
        recent = self._recent(sighting.first_seen)
        if label is not None:
            if nameless := self._resembled(
                [visit for visit in recent if visit.label is None and not visit.confirmed], sighting
            ):
                return self._name(nameless, label)
            if same := [visit for visit in recent if visit.label == label]:
                return str(same[0].id)
        elif visit := self._resembled(recent, sighting):
            return str(visit.id)
        elif not due and good < UNKNOWN_AFTER_FRAMES and self._glimpse_in_place(recent, sighting):
            return None
        return visits.start(self.connection, self.camera_id, label, sighting.first_seen)

    def _reconsider(self, track: Record, sighting: Sighting, label: int | None) -> str | None:
        """The visit for a track whose name has changed."""
        visit = visits.get(self.connection, track.recognition_id)
        if visit.confirmed or visit.label == label:
            return str(visit.id)
        others = [other for other in visits.tracks_of(self.connection, visit.id) if other.id != track.id]
        if any(other.label is not None for other in others):
            visits.take_out(self.connection, track)
            return self._place(sighting, label, due=True)
        return self._name(visit, label)

    def _name(self, visit: Record, label: int | None) -> str:
        """Returns the visit, or the one of the same person that it now turns out to be part of."""
        visits.relabel(self.connection, visit.id, label)
        if label is None:
            return str(visit.id)
        same = [other for other in self._recent(visit.first_seen) if other.label == label]
        kept = next((other for other in same if other.confirmed), same[0])
        for other in same:
            if other.id != kept.id:
                visits.merge(self.connection, other.id, into=kept.id)
                self._merged.append(other.id)
        return str(kept.id)

    def _recent(self, time: float) -> list[Record]:
        return visits.recent(self.connection, self.camera_id, time - self.gap)

    def _resembled(self, candidates: list[Record], sighting: Sighting) -> Record | None:
        scored = [(self._resemblance(visit, sighting), visit) for visit in candidates]
        resemblance, visit = max(scored, key=lambda pair: pair[0], default=(-1, None))
        return visit if resemblance >= self.space.same_visit else None

    def _resemblance(self, visit: Record, sighting: Sighting) -> float:
        tracks = [track for track in visits.tracks_of(self.connection, visit.id) if track.space == self.space.id]
        if any(_side_by_side(track, sighting) for track in tracks):
            return -1
        width = sighting.vectors.shape[1]
        # Only tracks that earned the visit's name vouch for others, so a name cannot drift along look-alikes.
        vouching = [track for track in tracks if track.label == visit.label or visit.confirmed]
        return max((likeness(track.vectors.reshape(-1, width), sighting.vectors) for track in vouching), default=-1)

    def _glimpse_in_place(self, recent: list[Record], sighting: Sighting) -> bool:
        """Whether a few poor frames lie where a visit was last seen: most likely that person, looking away."""
        tracks = (track for visit in recent for track in visits.tracks_of(self.connection, visit.id))
        return any(track.box.overlap(sighting.box) > 0.3 for track in tracks)


def _side_by_side(track: Record, sighting: Sighting) -> bool:
    together = min(track.last_seen, sighting.last_seen) - max(track.first_seen, sighting.first_seen)
    return bool(together > 0 and not track.box.overlap(sighting.box))
