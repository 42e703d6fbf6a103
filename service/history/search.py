"""Finds the visits that show a given face."""

from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

import numpy as np

from facelearn.models.openset.calibration import Calibration
from facelearn.models.openset.gate import Gate
from facelearn.models.openset.index import SampleTable
from facelearn.models.openset.looks import Candidates
from facelearn.pipeline.enrollment.samples import from_photo
from facelearn.pipeline.faces import Box
from facelearn.pipeline.media.photos import read_photo
from facelearn.pipeline.recognition.decisions import SETTLED, THRESHOLD
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.shots.shots import Shot
from facelearn.service.context import Context
from facelearn.service.errors import Refusal
from facelearn.service.history import describing
from facelearn.service.store import faces, people, samples
from facelearn.service.store.faces import FaceTable
from facelearn.service.store.recognitions import Filter
from facelearn.service.store.scopes import CameraScope

STRONG = SETTLED
"""The likeness below which a hit is weak.

Among many visits, look-alikes reach the likenesses just above the threshold.
"""


class Hits(NamedTuple):
    likenesses: list[tuple[str, float]]
    """Each visit's id with its likeness, best first."""
    unread: int
    """The number of visits that could not be compared yet."""


def face_of_person(context: Context, scope: CameraScope, id: str) -> SampleTable:
    """A person's samples, to search by.

    Only those that the scope sees are taken, or the likenesses would move whenever another camera added one.
    """
    with context.database.read() as connection:
        label = people.get(connection, id).label
        every = samples.table(connection, context.front_end.space, [label], even_inactive=True)
        own = every.take(np.isin(every.serials, [each.serial for each in samples.of_person(connection, scope, label)]))
    if not len(own.labels):
        raise Refusal("This person has no sample to search by.")
    return own


def face_in(context: Context, file: BinaryIO, box: Box | None) -> Shot:
    """The face in a photo, to search by. The box picks one of several."""
    photo = read_photo(file, context.settings.upload_limits)
    (shot,) = from_photo(photo, context.front_end, min_face=context.settings.min_face, box=box).shots
    return shot


def search(context: Context, scope: CameraScope, face: SampleTable, wanted: Filter) -> Hits:
    space, unread = context.front_end.space, describing.catch_up(context, scope, wanted)
    with context.database.read() as connection:
        tables = faces.tables(connection, scope, space, wanted)
        found = passing_for(face, tables, space.calibration, context.settings.strictness)
    return Hits(sorted(found, key=lambda hit: (-hit[1], hit[0])), unread)


def passing_for(
    face: SampleTable, tables: Iterable[FaceTable], calibration: Calibration, strictness: float
) -> list[tuple[str, float]]:
    """Returns the visits that would be named if only this face were enrolled, with their scores."""
    candidates, found = Candidates.of(face.vectors, face.labels, face.qualities), []
    gate = Gate(calibration, candidates, strictness=strictness)
    for visits in tables:
        scores = gate.scores(visits.vectors, visits.qualities)[:, 0]
        passing = np.flatnonzero((scores >= THRESHOLD) & (visits.qualities >= USABLE))
        found += [(visits.ids[row], float(scores[row])) for row in passing]
    return found
