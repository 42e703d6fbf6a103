"""The decisions on a photo's faces, with the people whom they are about."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from sqlalchemy import Connection

from facelearn.pipeline.faces import Box
from facelearn.pipeline.recognition.decisions import Decision, WhyNameless
from facelearn.pipeline.recognition.photos import DecidedFace
from facelearn.pipeline.shots.shots import Crop
from facelearn.service.store import people
from facelearn.service.store.people import PersonRow


class Answer(NamedTuple):
    box: Box
    person: PersonRow | None
    score: float
    crop: Crop
    reason: WhyNameless | None
    candidates: list[PersonRow]
    verified: bool | None


def answers(connection: Connection, faces: Sequence[DecidedFace]) -> list[Answer]:
    """Returns an answer for each face. No answer names somebody who has been erased since the face was decided on."""
    labels = {label for face in faces for label in (face.decision.given.label, *face.decision.candidates)}
    named, found = people.by_label(connection, labels), []
    for box, shot, decided in faces:
        decision = reduce(Decision.without, labels - named.keys(), decided)
        label, score, verified = decision.given
        reason = decision.given_reason
        candidates = [named[each] for each in decision.candidates if reason]
        found.append(Answer(box, named.get(label), score, shot.crop, reason, candidates, verified))
    return found
