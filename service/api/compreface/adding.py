"""Adding one face, so that it is recognized by the time of the reply."""

import time
from typing import BinaryIO

from facelearn.pipeline.enrollment.samples import POOR, Samples
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.shots.shots import Shot
from facelearn.service.api.compreface.faults import Code, Fault
from facelearn.service.api.compreface.finding import only_face_in
from facelearn.service.context import Context
from facelearn.service.errors import Conflict, Refusal, Unavailable
from facelearn.service.gallery.enrollees import Enrollee
from facelearn.service.gallery.enrolling import enroll
from facelearn.service.gallery.submissions import Submission
from facelearn.service.store import enrollments, examples, leases, samples
from facelearn.service.store.enrollments import Status
from facelearn.service.store.samples import SampleRow

LEARN_SECONDS = 30.0


def take(context: Context, file: BinaryIO, least_probability: float) -> Shot:
    shot = only_face_in(context, file, least_probability).take()
    if shot.quality < USABLE:
        raise Fault(Code.NO_FACE, POOR)
    return shot


def add(context: Context, person: Enrollee, shot: Shot) -> SampleRow:
    """Enrolls one face for a person, waits until it is learned, and returns its sample.

    A face that the person has already is not stored again, so a client may repeat the call.
    """
    digest = samples.digest(shot)

    def look() -> tuple[SampleRow | None, bool]:
        with context.database.read() as connection:
            example = examples.find(connection, person.label, person.name, digest)
            return example, bool(leases.living(connection, "learn"))

    example, has_learner = look()
    if example is None:
        if not has_learner:
            raise Unavailable("No learn worker is running, so the face was not added.")
        try:
            enroll(context, person, [Submission("file", "photo", Samples([shot], is_photo=True))])
        except Refusal:
            if look()[0] is None:  # Otherwise a request beside this one has just added it.
                raise
    deadline = time.monotonic() + LEARN_SECONDS
    while True:
        example, has_learner = look()
        if example is None:
            raise Conflict("The face was deleted or moved while it was being added.")
        with context.database.read() as connection:
            status = enrollments.get(connection, example.enrollment_id).status
        if status != Status.QUEUED:
            return example
        if not has_learner or time.monotonic() > deadline:
            raise Unavailable("The face is stored, but no learn worker has learned it yet. Send it again later.")
        time.sleep(0.02)
