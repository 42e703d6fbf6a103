"""The faces that corrections hold against people, as a copy in memory."""

from collections.abc import Sequence
from functools import cache

from sqlalchemy import Connection

from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.service.store import corrections


class Impostors:
    def __init__(self, space: str) -> None:
        self._space = space
        self._held: dict[int, dict[str, Vectors]] = {}
        """The corrections' vectors, by label and then by the correction's id."""
        self.by_label: dict[int, list[Vectors]] = {}

    def follow(self, connection: Connection, labels: Sequence[int], reader: FrontEnd | None = None) -> None:
        """Reads these people's corrections anew.

        A correction that another front end has taken over keeps the vectors that it had here, since a crop never reads
        quite as the frames did. If it had no vectors here, the `reader` reads its crop.
        """
        stored = corrections.against_people(connection, self._space, labels)
        crops = cache(lambda: dict(corrections.undescribed(connection, self._space)))
        for label in stored.keys() | (self._held.keys() & labels):
            earlier, faces = self._held.pop(label, {}), {}
            for id, vectors in stored.get(label, {}).items():
                if vectors is not None:
                    faces[id] = vectors
                elif id in earlier:
                    faces[id] = earlier[id]
                elif reader and id in crops() and (reading := crops()[id].read(reader)):
                    faces[id] = reading.vector
            if faces:
                self._held[label] = faces
                self.by_label[label] = list(faces.values())
            else:
                self.by_label.pop(label, None)
