"""Computes a visit's vector from its crops, as for a visit that an earlier release or another front end stored."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from facelearn.pipeline.faces import Reading
from facelearn.pipeline.shots.shots import together
from facelearn.service.context import Context
from facelearn.service.errors import Gone, Missing
from facelearn.service.store import faces, recognitions
from facelearn.service.store.recognitions import Filter
from facelearn.service.store.rows import batches
from facelearn.service.store.scopes import EVERY_CAMERA, CameraScope

READ = 2
"""How many of each visit's crops are read."""
AT_ONCE = 50
"""The most visits that are described within a request, which then need not wait for the work in the background."""


def describe(context: Context, visit_ids: Sequence[str]) -> None:
    """Computes and stores the vector of each of these visits.

    A visit in whose crops no face is found gets a vector that resembles nobody.
    """
    space, readings = context.front_end.space, {}
    for id in visit_ids:
        crops = []
        with suppress(Gone, Missing), context.database.read() as connection:
            crops = recognitions.face_crops(connection, EVERY_CAMERA, id)[:READ]
        if found := [reading for crop, _ in crops if (reading := crop.read(context.front_end))]:
            readings[id] = together(np.stack([each.vector for each in found]), [each.quality for each in found])
        else:
            readings[id] = Reading(np.zeros(space.dimensions, np.float32), 0.0)
    if readings:
        with context.database.write() as connection:
            for id, reading in readings.items():
                faces.put(connection, id, space.id, reading)


def catch_up(context: Context, scope: CameraScope, wanted: Filter, most: int | None = AT_ONCE) -> int:
    """Describes the `most` newest of the wanted visits that lack a vector, and returns how many still lack one."""
    with context.database.read() as connection:
        lacking = faces.lacking(connection, scope, context.front_end.space.id, wanted)[::-1]
    for batch in batches(now := lacking[:most]):
        describe(context, batch)
    return len(lacking) - len(now)
