"""Naming the faces in one photo."""

from typing import BinaryIO, NamedTuple

from facelearn.pipeline.faces import Box
from facelearn.pipeline.media.photos import read_photo
from facelearn.pipeline.recognition.photos import name_faces
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.photos import faces_in
from facelearn.pipeline.shots.shots import Crop
from facelearn.service.context import Context
from facelearn.service.store import people
from facelearn.service.store.people import PersonRow


class Answer(NamedTuple):
    box: Box
    person: PersonRow | None
    score: float
    crop: Crop | None


def recognize(context: Context, file: BinaryIO, *, with_crops: bool = False) -> list[Answer]:
    photo = read_photo(file, context.settings.upload_limits)
    if not (found := faces_in(context.front_end, photo, min_face=context.settings.min_face)):
        return []
    faces = name_faces(serving_recognizer(context), found)
    with context.database.read() as connection:
        named = people.by_label(connection, {face.decision.label for face in faces})
    answers = []
    for box, shot, decision in faces:
        score = (decision if decision.label in named else decision.refused()).score
        answers.append(Answer(box, named.get(decision.label), score, shot.crop if with_crops else None))
    return answers


def serving_recognizer(context: Context) -> Recognizer:
    """The recognizer for the gallery as it is now. Raises Unavailable while that is rebuilt."""
    with context.database.read() as connection:
        return context.model.current(connection).recognizer
