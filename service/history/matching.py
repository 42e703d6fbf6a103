"""Turns the cameras' messages into visits."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from sqlalchemy import Connection

from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.recognition.decisions import Decision
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.visits.judging import Judged, judge
from facelearn.service.bus.messages import CameraReport
from facelearn.service.context import Context
from facelearn.service.errors import Unavailable
from facelearn.service.history.visits import VisitLog
from facelearn.service.model.translating import translated
from facelearn.service.store import cameras, changes, corrections, erasure, people, scenes, snapshots, visits
from facelearn.service.store.passes import is_active
from facelearn.service.store.retention import TRACK_SECONDS


class Decided(NamedTuple):
    message: CameraReport
    judged: Judged
    learning: Recognizer
    """The recognizer that says what may be learned: the stricter of the camera's and the service's.

    A lenient camera may name more, but what is learned serves all cameras.
    """


def read_by(front_end: FrontEnd, message: CameraReport) -> CameraReport:
    """Returns the message with its reports translated into this front end's feature space."""
    if message.space == front_end.space.id:
        return message
    reports = (translated(report, front_end) for report in message.reports)
    return replace(message, space=front_end.space.id, reports=list(filter(None, reports)))


def match(context: Context, messages: Sequence[CameraReport]) -> list[tuple[Recognizer, str, Judged]]:
    """Decides on the reports and stores their visits, in one transaction. Returns each decision with its camera."""
    if not (messages := [read_by(context.front_end, message) for message in messages]):
        return []
    try:
        with context.database.read() as connection:
            revision = snapshots.revision(connection)
            decided = _decide(context, connection, messages)
        if not decided:
            return []
        with context.database.write(*{message.camera_id for message in messages}) as connection:
            labels = {each.judged.decision.given.label for each in decided} - {None}
            if labels and not labels.isdisjoint(changes.since(connection, revision)):
                # Or a name would be written just after an undo or a correction has taken it back.
                decided = _decide(context, connection, messages)
            now = time.time()
            VisitLog.of(context).record(connection, _storable(connection, decided, now), now)
    except Unavailable:
        return []  # Better no entry than "unknown" for everybody while the gallery is rebuilt.
    return [(each.learning, each.message.camera_id, each.judged) for each in decided]


def _decide(context: Context, connection: Connection, messages: Sequence[CameraReport]) -> list[Decided]:
    camera_ids, edition = {message.camera_id for message in messages}, context.model.current(connection)
    recognizer = edition.recognizer
    silenced = corrections.silenced(connection, camera_ids, context.front_end.space.id)
    manners = cameras.manners(connection, camera_ids, recognizer.strictness)
    decided = []
    for message in messages:
        manner, things = manners[message.camera_id], silenced.get(message.camera_id, ())
        remembered = edition.remembered.setdefault(message.camera_id, {})
        deciding = replace(recognizer, strictness=manner.strictness, remembered=remembered)
        learning = max(deciding, recognizer, key=lambda each: each.strictness)
        for judged in judge(deciding, message.sequence, message.reports, things, closed_set=manner.closed_set):
            decided.append(Decided(message, judged, learning))
    return decided


def _storable(connection: Connection, decided: Sequence[Decided], now: float) -> list[tuple[str, Judged]]:
    """Returns the reports that may be stored, each with its camera.

    A report is left out if it may bring back somebody who was erased, is too old, or names somebody who is inactive.
    """
    voted_for = {label for each in decided for label, _ in each.judged.decision.votes}
    existing = people.by_label(connection, voted_for | {each.judged.decision.label for each in decided})
    active = {label for label, person in existing.items() if is_active(person, now)}
    barred = erasure.barred_among(connection, {each.judged.report.track_id for each in decided})
    forgotten_at, kept = snapshots.forgotten_at(connection), []
    for message, judged, _ in decided:
        report, label = judged.report, judged.decision.label
        # A face that has no name and no visit may be that of somebody who was erased after its track began.
        is_doubtful = label is None and message.predates(report, forgotten_at)
        is_erased = report.track_id in barred or (
            is_doubtful and not visits.tracks_by_id(connection, [report.track_id])
        )
        # From a worker that was paused for so long that its track, if it was stored, has been cleared away.
        is_stale = report.last_seen < now - TRACK_SECONDS
        if not (is_erased or is_stale) and (label is None or label in active):
            decision = reduce(Decision.without, voted_for - active, judged.decision)
            kept.append((message.camera_id, replace(judged, decision=decision)))
    if haunted := {each.message.camera_id for each in decided if barred.get(each.judged.report.track_id)}:
        scenes.bar_earlier(connection, haunted)  # Somebody who was erased is still in view there.
    return _with_fit_scenes(connection, kept)


def _with_fit_scenes(connection: Connection, reports: list[tuple[str, Judged]]) -> list[tuple[str, Judged]]:
    """Takes out the scenes that a camera no longer keeps, or that may show somebody who was erased since."""
    if not (camera_ids := {camera_id for camera_id, judged in reports if judged.report.scene}):
        return reports
    after = scenes.admitted_after(connection, camera_ids)

    def fitting(camera_id: str, judged: Judged) -> Judged:
        is_fit = judged.report.scene is None or judged.report.scene.since > after.get(camera_id, math.inf)
        return judged if is_fit else replace(judged, report=replace(judged.report, scene=None))

    return [(camera_id, fitting(camera_id, judged)) for camera_id, judged in reports]
