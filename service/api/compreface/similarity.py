"""Our decisions as similarities, placed so that the clients' own thresholds decide as we do."""

from dataclasses import replace

import numpy as np

from facelearn.models.openset.gate import Gate
from facelearn.models.openset.index import SHORTLIST
from facelearn.models.openset.looks import Candidates
from facelearn.pipeline.faces import Reading, Vectors
from facelearn.pipeline.recognition.decisions import THRESHOLD
from facelearn.pipeline.recognition.photos import name_faces
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.photos import PhotoFace
from facelearn.service.context import Context
from facelearn.service.gallery.recognizing import serving_recognizer
from facelearn.service.store import people

NAMED_FROM, UNKNOWN_TO = 0.6, 0.39
"""The lowest similarity of a named face, and the highest of an unknown one.

Double Take matches from 0.60 and says unknown under 0.40. Viseron's threshold lies between.
"""
NOBODY = "unknown"


def rank(context: Context, faces: list[PhotoFace], count: int) -> list[list[tuple[str, float]]]:
    """Returns, for each face, up to `count` names with their similarities, best first.

    A `count` of -1 asks for all names. A face that is not named gets only one entry.
    """
    recognizer, rankings = serving_recognizer(context), []
    for _, shot, decision in name_faces(recognizer, faces):
        is_named = decision.label is not None
        ranking = [(decision.label if is_named else decision.nearest, _similarity(decision.score, is_named))]
        if is_named and count != 1:
            others = [other for other in _nearest(recognizer, shot.reading, count) if other[0] != decision.label]
            ranking += others if count < 0 else others[: count - 1]
        rankings.append(ranking)
    with context.database.read() as connection:
        named = people.by_label(connection, {label for ranking in rankings for label, _ in ranking})
    return [
        [(named[label].name, value) for label, value in ranking if label in named] or [(NOBODY, 0.0)]
        for ranking in rankings
    ]


def compare(context: Context, known: Reading, faces: list[Reading]) -> list[float]:
    """Returns each face's similarity to the `known` face, judged as if that face were the whole gallery."""
    vectors, qualities = _arrays([known])
    alone = Candidates.of(vectors, np.zeros(1, np.int64), qualities)
    gate = Gate(context.front_end.space.calibration, alone, strictness=context.settings.strictness)
    scores = gate.scores(*_arrays(faces))[:, 0]
    return [_similarity(score, score >= THRESHOLD) for score in scores.tolist()]


def _nearest(recognizer: Recognizer, face: Reading, count: int) -> list[tuple[int, float]]:
    candidates = recognizer.index.nearest(face.vector, len(recognizer.index) if count < 0 else max(count, SHORTLIST))
    if candidates is None:
        return []
    # Comparing everybody with everybody would take minutes in a large gallery, and none of these gets a name.
    gate = Gate(replace(recognizer.space.calibration, lookalike=0), candidates, strictness=recognizer.strictness)
    scores = gate.scores(*_arrays([face]))[0]
    return [(int(gate.people[n]), _similarity(float(scores[n]), False)) for n in np.argsort(-scores)]


def _arrays(faces: list[Reading]) -> tuple[Vectors, Vectors]:
    return np.stack([face.vector for face in faces]), np.array([face.quality for face in faces], np.float32)


def _similarity(score: float, is_named: bool) -> float:
    ends = ((THRESHOLD, 1), (NAMED_FROM, 1)) if is_named else ((0, THRESHOLD), (0, UNKNOWN_TO))
    return round(float(np.interp(score, *ends)), 5)
