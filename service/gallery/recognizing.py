"""Naming the faces in one photo."""

from typing import BinaryIO

from facelearn.pipeline.media.photos import read_photo
from facelearn.pipeline.recognition.photos import name_faces
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.photos import faces_in
from facelearn.service.context import Context
from facelearn.service.model.answers import Answer, answers


def recognize(context: Context, file: BinaryIO, *, closed_set: bool = False) -> list[Answer]:
    photo = read_photo(file, context.settings.upload_limits)
    if not (found := faces_in(context.front_end, photo, min_face=context.settings.min_face)):
        return []
    faces = name_faces(serving_recognizer(context), found, closed_set=closed_set)
    with context.database.read() as connection:
        return answers(connection, faces)


def serving_recognizer(context: Context) -> Recognizer:
    """The recognizer for the gallery as it is now. Raises Unavailable while that is rebuilt."""
    with context.database.read() as connection:
        return context.model.current(connection).recognizer
