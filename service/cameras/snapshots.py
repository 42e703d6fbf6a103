"""A picture that a doorbell or a recorder sends, logged as a camera's frame would be."""

import time
from typing import NamedTuple

from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.images import turned
from facelearn.pipeline.shots.photos import faces_in
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.pipeline.tracking.zones import is_watched
from facelearn.service.bus.messages import CameraReport
from facelearn.service.context import Context
from facelearn.service.errors import Conflict
from facelearn.service.history import matching
from facelearn.service.ids import new_id
from facelearn.service.store import cameras, recognitions
from facelearn.service.store.cameras import CameraRow
from facelearn.service.store.recognitions import RecognitionRow, TrackName


class Snapped(NamedTuple):
    box: Box
    name: TrackName | None
    visit: RecognitionRow | None
    """Both are None if the face is too poor, or silenced."""


def log_snapshot(
    context: Context, camera: CameraRow, photo: Image, taken_at: float, *, of: tuple[str, Box] | None = None
) -> list[Snapped]:
    """Its faces within the zones, largest first. `of` is a track's id and its person's box, whose face alone counts."""
    if not camera.enabled:
        raise Conflict("The camera is paused.")
    with context.database.read() as connection:
        context.model.current(connection)  # It refuses while the gallery is rebuilt.
    setup, photo = cameras.setup(camera), turned(photo, 0 if of else camera.rotate)
    found = faces_in(context.front_end, photo, min_face=camera.min_face or context.settings.min_face)
    faces = {face.box: face for face in found if is_watched(setup.zones, face.box, photo)}
    if of:
        faces = {box: faces[box] for box in _head_of(of[1], list(faces))}
    shots = {box: face.take() for box, face in faces.items()}
    ids = {box: of[0] if of else new_id() for box in shots}
    reports = [
        TrackReport.of_photo(ids[box], taken_at, box, shot) for box, shot in shots.items() if shot.quality >= USABLE
    ]
    matching.match(context, [CameraReport(camera.id, time.time_ns() // 1000, context.front_end.space.id, reports)])
    with context.database.read() as connection:
        return [
            Snapped(box, recognitions.name_of_track(connection, id), recognitions.of_track(connection, id))
            for box, id in ids.items()
        ]


def note_dropped(context: Context, camera_id: str) -> None:
    with context.database.write(camera_id) as connection:
        cameras.note_dropped(connection, camera_id)


def _head_of(person: Box, faces: list[Box]) -> list[Box]:
    """None if two could be theirs."""
    inside = [box for box in faces if box.shared_area(person) > 0.6 * box.area and box.y < person.center[1]]
    return inside if len(inside) == 1 else []
