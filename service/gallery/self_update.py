"""Learning from use: a visit that is named beyond doubt lends its other good frames as a block."""

from dataclasses import replace

from facelearn.pipeline.frontends.table import FRONT_ENDS
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.recognition.self_update import lent
from facelearn.pipeline.visits.judging import Judged
from facelearn.service.bus.messages import GALLERY_CHANGED
from facelearn.service.context import Context
from facelearn.service.store import choices, enrollments, recognitions, samples

MOST_EACH = 24
"""The most learned samples that one person keeps. Beyond that the oldest go, so the rest follow the person's looks."""


def is_on(context: Context) -> bool:
    chosen = context.settings.self_update
    return FRONT_ENDS[context.front_end.name].knows_people_anywhere if chosen is None else chosen


def learn_from(context: Context, recognizer: Recognizer, judged: Judged) -> None:
    report, label = judged.report, judged.decision.label
    if not report.spare or label is None or not is_on(context):
        return
    own, approved = recognizer.index.samples_of([label]), replace(recognizer, only_approved=True)
    evidence = report.vectors, report.qualities
    if not len(own.labels) or not (shots := lent(approved, label, evidence, report.spare, own.vectors)):
        return
    with context.database.write() as connection:
        visit, known = recognitions.of_track(connection, report.track_id), samples.digests(connection, label)
        shots = [shot for shot in shots if samples.digest(shot) not in known]
        # What vouched for them may have been deleted meanwhile, or a user may have had their say on this visit.
        if not (shots and visit) or (visit.label, visit.verified, visit.confirmed) != (label, True, False):
            return
        if choices.is_learning_paused(connection) or not samples.all_exist(
            connection, own.serials[own.is_approved].tolist()
        ):
            return
        id = enrollments.add(connection, label, accepted=len(shots), kind="learned")
        for shot in shots:
            origin = samples.Provenance(id, "learned", visit.id)
            samples.add(connection, shot, label, origin, space=context.front_end.space.id, held_out=False)
        samples.remove_learned(connection, label, keep=MOST_EACH)
    context.bus.notify(GALLERY_CHANGED)
