"""What a model knows of samples whose stored vectors are another front end's."""

from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import Connection

from facelearn.models.openset.index import GalleryIndex, SampleTable
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.service.store import readings, samples


def foreign_samples(
    connection: Connection, front_end: FrontEnd, index: GalleryIndex, labels: Sequence[int]
) -> Iterator[SampleTable]:
    """Yields these people's samples whose stored vectors are in another space, with vectors in this front end's.

    A sample keeps the vector that the index still holds for it. Otherwise the front end reads its crop.
    """
    serials = readings.serials_of(connection, labels, only_active=True)
    unread = {sample.serial: sample for sample in readings.unread_among(connection, front_end.space.id, serials)}
    held = index.samples_of(labels)
    yield held.take(np.isin(held.serials, list(unread)))
    for serial in unread.keys() - set(held.serials.tolist()):
        if reading := samples.crops(connection, [serial])[serial].read(front_end):
            row = SampleTable.of(reading.vector[None], [unread[serial].label], [reading.quality])
            yield row._replace(serials=np.array([serial]), is_approved=np.array([unread[serial].is_approved], bool))
