"""Many invented people, stored as enrollments are."""

import time
from dataclasses import replace

import numpy as np
from sqlalchemy import update

from facelearn.models.openset.index import SampleTable
from facelearn.models.projection import unit
from facelearn.pipeline.enrollment.samples import Samples
from facelearn.pipeline.faces import Box
from facelearn.pipeline.recognition.decisions import Decision, Evidence
from facelearn.pipeline.shots.photos import faces_in
from facelearn.pipeline.shots.shots import Crop, Shot
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.pipeline.visits.judging import Judged
from facelearn.service.bus.messages import CameraReport
from facelearn.service.gallery.enrolling import store_submissions
from facelearn.service.gallery.recognizing import serving_recognizer
from facelearn.service.gallery.submissions import Submission
from facelearn.service.history.search import passing_for
from facelearn.service.history.visits import VisitLog
from facelearn.service.ids import new_id
from facelearn.service.store import people, recognitions, retention, schema
from facelearn.service.store.faces import FaceTable
from facelearn.service.workers.match import MatchWorker
from tests.support.pictures import saved

BOX = Box(0, 0, 9, 9)


def face_of(context, seed, view=0):
    """Views of one seed are one person."""
    size = context.front_end.space.dimensions
    return unit(
        np.random.default_rng(seed).normal(size=size) + 0.3 * np.random.default_rng([seed, view + 1]).normal(size=size)
    )


def nearly(vector):
    """A face that just misses this one's name."""
    other = np.random.default_rng(0).normal(size=len(vector))
    return unit(0.45 * vector + 0.89 * unit(other - (other @ vector) * vector))


def weakly_like(context, vector):
    """A face that a search for this one finds, and only just."""
    other = np.random.default_rng(0).normal(size=len(vector))
    away = unit(other - (other @ vector) * vector)
    cosines = np.linspace(0, 1, 200)
    faces = np.stack([unit(cosine * vector + (1 - cosine**2) ** 0.5 * away) for cosine in cosines])
    visits = FaceTable(list(range(len(faces))), faces, np.full(len(faces), 0.9))
    found = passing_for(SampleTable.of(vector[None], [0], [0.9]), [visits], context.front_end.space.calibration, 0)
    return faces[min(found, key=lambda hit: abs(hit[1] - 0.55))[0]]


def near_miss(api, image):
    """A visit with the crop of this face, which just misses the name of whom it is most like. Returns it."""
    shot = faces_in(api.context.front_end, image, min_face=48)[0].take()
    (mean,) = serving_recognizer(api.context).index.nearest(shot.vector, 1).means.vectors
    message = message_of(api.context, nearly(mean), new_id())
    MatchWorker(api.context).match(replace(message, reports=[replace(message.reports[0], crops=[shot.crop])]))
    return api.items("/v1/recognitions", camera_id=message.camera_id)[0]


def submission(*vectors):
    shots = [Shot(Crop(b"crop" + vector.tobytes()[:16], BOX), vector, 0.9) for vector in vectors]
    return Submission("invented.jpg", "clip", Samples(shots))


def enroll_crowd(context, seeds, views=2):
    """Returns their labels."""
    with context.database.write() as connection:
        labels = [people.add(connection, f"Person {seed}") for seed in seeds]
        for seed, label in zip(seeds, labels, strict=True):
            store_submissions(
                connection, context, label, [submission(*(face_of(context, seed, n) for n in range(views)))]
            )
    return labels


def stored_face(
    context, seed, time, *, view=0, camera="door", label=None, quality=0.9, seconds=5, vector=None, box=BOX
):
    """A visit of an invented person, as the match worker stores it. Returns its id."""
    track = new_id()
    vector = face_of(context, seed, view) if vector is None else vector
    crop = Crop(saved(np.full((16, 16, 3), view % 256, np.uint8)), BOX)
    report = TrackReport(track, time, time + seconds, True, box, np.tile(vector, (5, 1)), [quality] * 5, [crop])
    judged = Judged(
        1, report, Decision(label, 0.9 if label else 0.1, label, (), Evidence.of(report.qualities, seconds=1))
    )
    with context.database.write() as connection:
        VisitLog(context.front_end.space, 30).record(connection, [(camera, judged)], time)
        return recognitions.of_track(connection, track).id


def message_of(context, vector, track, *, camera=None, began=None, ended=True, quality=0.9):
    """Of one track that shows this face just now. It is on a camera of its own, unless that is given."""
    crop, now = Crop(saved(np.zeros((16, 16, 3), np.uint8)), BOX), time.time()
    report = TrackReport(track, began or now, now, ended, BOX, np.tile(vector, (5, 1)), [quality] * 5, [crop])
    return CameraReport(camera or track, time.time_ns(), context.front_end.space.id, [report])


def report_face(context, seed, track, **how):
    """Has a match worker judge a track. Returns its visit's id, if it has one."""
    MatchWorker(context).match(message_of(context, face_of(context, seed), track, **how))
    with context.database.read() as connection:
        return (visit := recognitions.of_track(connection, track)) and visit.id


def expire(context):
    """Ends every visit, as a match worker would in time, and then deletes what is past its limit."""
    with context.database.write() as connection:
        connection.execute(update(schema.recognitions).values(ended=True))
    retention.enforce(context.database, context.settings, time.time())
