"""Keeps the history: reads a camera's visits, applies the rules of visits to a report, and writes the result."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.pipeline.recognition.decisions import WhyNameless
from facelearn.pipeline.visits.judging import Judged
from facelearn.pipeline.visits.logbooks import Logbook
from facelearn.pipeline.visits.rules import Step, VisitRules
from facelearn.pipeline.visits.states import VisitState
from facelearn.service.context import Context
from facelearn.service.ids import new_id
from facelearn.service.store import events, faces, recognitions, visits
from facelearn.service.store.events import Happening
from facelearn.service.store.recognitions import RecognitionRow
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.store.wishes import VisitEventType

ENDINGS = 100
"""The most visits that one transaction ends."""
LATELY = 5.0
"""The seconds within which a track must have been stored to be read with the others.

A track that was last stored longer ago is looked up by itself.
"""


@dataclass(frozen=True)
class VisitLog:
    space: FeatureSpace
    gap: float
    keeps_strangers: bool = True
    keeps_named: bool = True
    """Whether named visits keep crops. `keeps_strangers` says the same of the visits with no name."""

    @classmethod
    def of(cls, context: Context) -> Self:
        settings = context.settings
        unknown, named = (settings.crop_days_for(is_named=is_named) > 0 for is_named in (False, True))
        return cls(context.front_end.space, settings.visit_gap, keeps_strangers=unknown, keeps_named=named)

    @property
    def rules(self) -> VisitRules:
        return VisitRules.of(self.space, gap=self.gap)

    def record(self, connection: Connection, reports: Sequence[tuple[str, Judged]], now: float) -> None:
        """Writes judged reports into the history, in their order. Each report comes with its camera's id.

        Most reports only prolong a visit, and all of those are read and written together. Any other report is taken by
        itself, and so is every later report from its camera.
        """
        if not reports:
            return
        since = min(judged.report.last_seen for _, judged in reports) - LATELY
        recent = visits.recent(connection, {camera_id for camera_id, _ in reports}, since - self.gap, self.space)
        shown = visits.shown(connection, (visit.id for own in recent.values() for visit in own))
        refreshing, singly = dict[str, Step](), dict[str, list[Judged]]()
        for camera_id, judged in reports:
            near, report = recent[camera_id], judged.report
            own, before = next(((v, p) for v in near for p in v.parts if p.id == report.track_id), (None, None))
            is_simple = (
                before
                and before.vectors is not None
                and before.last_seen >= since
                and before.label == judged.decision.label
            )
            step = self.rules.step(near, judged, now, new_id="") if is_simple else None
            if camera_id in singly or not is_simple or (step and not step.only_refreshes(own)):
                singly.setdefault(camera_id, []).append(judged)
            elif step:
                refreshing.pop(report.track_id, None)
                refreshing[report.track_id], recent[camera_id] = step, step.applied_to(near)
                if self.keeps_crops(step.visit) and step.lends_crops:
                    if visits.better_crops(shown[step.visit.id], report):
                        visits.add_crops(connection, step.visit.id, report, self.space.id)
                    visits.add_scene(connection, step.visit.id, report)
        visits.refresh(connection, refreshing.values())
        news: list[Happening] = []
        for camera_id, own_reports in singly.items():
            logbook = StoredLogbook(self, connection, camera_id)
            for judged in own_reports:
                logbook.enter(judged, now)
            news += logbook.news
        gone = {each.replaces for each in news}
        events.add(connection, [each for each in news if each.visit.id not in gone], self.space)

    def due_to_end(self, connection: Connection, now: float) -> dict[str, str]:
        """Returns the visits that are due to end, as each visit's camera by the visit's id."""
        unseen = visits.longest_unseen(connection, ENDINGS)
        return {visit.id: camera_id for camera_id, visit in unseen if self.rules.is_over(visit, now)}

    def end_due(
        self, connection: Connection, camera_ids: Collection[str], now: float, also: Collection[str] = ()
    ) -> None:
        """Ends these cameras' visits that are due, and the visits in `also`, and announces that."""
        ids = [id for id, camera_id in self.due_to_end(connection, now).items() if camera_id in camera_ids]
        ids = visits.end(connection, [*ids, *also])
        ended = sorted(recognitions.several(connection, EVERY_CAMERA, ids), key=lambda visit: visit.last_seen)
        events.add(connection, [Happening("ended", visit) for visit in ended], self.space)

    def keeps_crops(self, visit: VisitState) -> bool:
        return self.keeps_strangers if visit.given.label is None else self.keeps_named


class StoredLogbook(Logbook):
    """One camera's visits in the store, for the length of a transaction."""

    def __init__(self, log: VisitLog, connection: Connection, camera_id: str) -> None:
        super().__init__(log.rules)
        self._log, self._connection, self._camera_id = log, connection, camera_id
        self.news: list[Happening] = []
        """The events that the logbook's caller has to add."""

    def _near(self, judged: Judged) -> Sequence[VisitState]:
        return visits.around(self._connection, self._camera_id, judged, self._log.gap, self._log.space)

    def _new_id(self) -> str:
        return new_id()

    def _keep(self, step: Step, judged: Judged) -> None:
        connection, visit, space = self._connection, step.visit, self._log.space.id
        visits.save(connection, self._camera_id, step, space)
        for other in step.displaced:
            self._tell_of_displaced(other)
        if not self._log.keeps_crops(visit):
            visits.drop_crops(connection, visit.id)
        elif step.lends_crops:
            if visit.label is not None and not visit.confirmed and (step.is_news or step.replaced):
                visits.drop_refused_crops(connection, visit)
            visits.add_crops(connection, visit.id, judged.report, space)
            visits.add_scene(connection, visit.id, judged.report)
        if step.part.body_id and step.part.has_face and (step.is_news or step.replaced):
            visits.drop_body_crops(connection, visit.id)
        if step.is_news:
            faces.unplace(connection, visit.id)
        if step.is_news or step.former_reason or step.replaced:
            row = recognitions.get(connection, EVERY_CAMERA, visit.id)
            self.news += [
                Happening(_type_of(row), row, other, former_reason=_former_reason(step, other))
                for other in step.replaced or [None]
            ]

    def _tell_of_displaced(self, visit: VisitState) -> None:
        if not self._log.keeps_crops(visit):
            visits.drop_crops(self._connection, visit.id)
        faces.unplace(self._connection, visit.id)
        row = recognitions.get(self._connection, EVERY_CAMERA, visit.id)
        self.news.append(Happening(_type_of(row), row))


def _former_reason(step: Step, replaced: str | None) -> WhyNameless | None:
    """Returns the `former_reason` for a step's event. `replaced` is the replaced visit that it tells of, if any."""
    if replaced is None:
        return step.former_reason
    return "no_face" if replaced in step.faceless and not (step.is_news or step.former_reason) else None


def _type_of(visit: RecognitionRow) -> VisitEventType:
    if visit.label is not None:
        return "recognized"
    return "no_face" if visit.reason == "no_face" else "unknown"
