"""Naming the faces in one photo."""

from typing import BinaryIO, NamedTuple

import numpy as np

from facelearn.pipeline.faces import Box
from facelearn.pipeline.photos import read_photo
from facelearn.service.context import Context
from facelearn.service.store import people
from facelearn.service.store.pages import Record


class Answer(NamedTuple):
    box: Box
    person: Record | None
    score: float


def recognize(context: Context, file: BinaryIO) -> list[Answer]:
    photo = read_photo(file, context.settings.upload_limits)
    faces = context.front_end.find(photo, min_size=context.settings.min_face)
    if not faces:
        return []
    vectors = np.stack([context.front_end.describe(photo, face) for face in faces])
    with context.database.read() as connection:
        decisions = context.gallery.current(connection).recognizer.identify(vectors)
        named = people.by_label(connection, {decision.label for decision in decisions})
    return [Answer(face.box, named.get(d.label), d.score) for face, d in zip(faces, decisions, strict=True)]
