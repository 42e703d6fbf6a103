"""Matches unknown visits to returning strangers, and keeps each stranger's summary current."""

import time
from collections.abc import Iterable

from sqlalchemy import Connection

from facelearn.pipeline.frontends.table import FRONT_ENDS
from facelearn.pipeline.recognition.grouping import CLEAR_ENOUGH, Centers, joined_by
from facelearn.service.context import Context
from facelearn.service.ids import new_id
from facelearn.service.store import stranger_list, strangers
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.store.strangers import FaceRow

FACES, NOTES = 25, 200
"""How many faces are placed in one step, and how many notes of changed strangers are worked off in it."""
LATEST = 64
"""How many of a stranger's latest faces make up their mean, so that a regular costs no more than a newcomer."""
REMEMBERED_SECONDS = 3600.0
"""The seconds after which the means are read anew, which frees the memory of strangers who have gone."""


class Grouping:
    """Decides, for each new unknown visit, which stranger it belongs to.

    The means in memory only suggest strangers. Each decision is made on what the store holds, and before writing.
    """

    def __init__(self, context: Context) -> None:
        self._database, self._space = context.database, context.front_end.space
        self._is_on = FRONT_ENDS[context.front_end.name].knows_people_anywhere
        self._centers = Centers(self._space.dimensions)
        self._read_at: float | None = None

    def step(self) -> bool:
        """Places some faces and renews some summaries. Returns whether there was any work."""
        if self._is_on and (self._read_at is None or time.monotonic() - self._read_at > REMEMBERED_SECONDS):
            self._read_centers()
        with self._database.read() as connection:
            due = strangers.to_place(connection, FACES)
        if lone := [face for face in due if not self._may_join(face)]:
            with self._database.write() as connection:
                strangers.place(connection, _unchanged(connection, lone), None)
        for face in filter(self._may_join, due):
            self._place(face.recognition_id)
        return self._summarize() or bool(due)

    def forget(self) -> None:
        """Drops the means from memory. Call it while another worker does this job, since its changes go unseen here."""
        if self._read_at is not None:
            self._centers, self._read_at = Centers(self._space.dimensions), None

    def _read_centers(self) -> None:
        self.forget()
        with self._database.read() as connection:
            self._centers = Centers.of(self._space.dimensions, strangers.grouped(connection, self._space))
        self._read_at = time.monotonic()

    def _may_join(self, face: FaceRow) -> bool:
        return self._is_on and face.label is None and face.space == self._space.id and face.quality >= CLEAR_ENOUGH

    def _place(self, visit_id: str) -> None:
        with self._database.read() as connection:
            # Placing an earlier face may have moved this one.
            if (face := next(filter(self._may_join, strangers.faces_of(connection, [visit_id])), None)) is None:
                return
            near = {*self._centers.closest(face.vector), face.stranger_id or ""}
            groups = self._others(connection, face, near, LATEST)
            is_alone = not groups.get(face.stranger_id or "")
            if joined := self._joined(face, groups):
                apart = strangers.groups_beside(connection, face)
                joined = self._joined(face, {id: own for id, own in groups.items() if id not in apart})
            if len(joined) > 1:  # It takes all their visits to tell whether two were ever side by side.
                groups = self._others(connection, face, joined, None)
                joined = self._joined(face, groups)
        # The id that a user has seen lasts: that of the stranger with most visits, or a visit's own while it is alone.
        id = max(joined, key=lambda id: len(groups[id]), default=(is_alone and face.stranger_id) or new_id())
        with self._database.write() as connection:
            if not _unchanged(connection, [face]):
                return
            strangers.place(connection, [visit_id], id)
            strangers.absorb(connection, id, set(joined) - {id})
            if strangers.is_dismissed(connection, id):
                strangers.dismiss(connection, id)
        self._centers.put(id, [face.vector, *(each.vector for group in joined for each in groups[group])])

    def _others(
        self, connection: Connection, face: FaceRow, ids: Iterable[str], most: int | None
    ) -> dict[str, list[FaceRow]]:
        """Returns the faces of each of these strangers, leaving out `face` itself."""
        groups = {id: self._members(connection, id, most) for id in ids}
        return {id: [each for each in own if each.recognition_id != face.recognition_id] for id, own in groups.items()}

    def _members(self, connection: Connection, id: str, most: int | None) -> list[FaceRow]:
        return [each for each in strangers.members(connection, id, most) if each.space == self._space.id]

    def _joined(self, face: FaceRow, groups: dict[str, list[FaceRow]]) -> list[str]:
        members = {id: [each.member for each in own] for id, own in groups.items()}
        return joined_by(face.member, members, self._space.calibration)

    def _summarize(self) -> bool:
        """Renews the summaries and the means of the strangers who have changed. Returns whether there were any.

        That is how a stranger's mean leaves the memory once their crops have gone.
        """
        with self._database.read() as connection:
            if not (notes := stranger_list.stale(connection, NOTES)):
                return False
            rows = stranger_list.summaries(connection, EVERY_CAMERA, ids := set(notes.values()))
            for id in ids if self._is_on else ():
                self._centers.put(id, [each.vector for each in self._members(connection, id, LATEST)])
        with self._database.write("strangers") as connection:
            stranger_list.put(connection, notes, rows)
        return True


def _unchanged(connection: Connection, faces: list[FaceRow]) -> list[str]:
    """The visits of these faces that have got neither another name nor a better face since they were read."""
    seen = {(face.recognition_id, face.label, face.vector.tobytes()) for face in faces}
    now = strangers.faces_of(connection, (face.recognition_id for face in faces))
    return [face.recognition_id for face in now if (face.recognition_id, face.label, face.vector.tobytes()) in seen]
