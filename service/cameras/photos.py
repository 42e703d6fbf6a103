"""Logs a photo that a doorbell or a recorder sends, as a camera's frame would be logged."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from facelearn.pipeline.bodies.protocols import SURE
from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.images import turned
from facelearn.pipeline.media.photos import reshaped
from facelearn.pipeline.recognition.decisions import NOBODY, Decision, Evidence
from facelearn.pipeline.recognition.photos import DecidedFace
from facelearn.pipeline.shots.photos import faces_in
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.shots.scenes import Backdrop, Scene
from facelearn.pipeline.shots.shots import Crop
from facelearn.pipeline.tracking.body_search import head_of
from facelearn.pipeline.tracking.reports import ANY_BODY, TrackReport
from facelearn.pipeline.tracking.zones import ignored, is_watched
from facelearn.service.bus.messages import CameraReport
from facelearn.service.context import Context
from facelearn.service.errors import Conflict
from facelearn.service.history import matching
from facelearn.service.ids import new_id
from facelearn.service.model.answers import Answer, answers
from facelearn.service.store import cameras, recognitions
from facelearn.service.store.cameras import CameraRow
from facelearn.service.store.recognitions import RecognitionRow, TrackName

UNJUDGED = replace(NOBODY, evidence=Evidence(frames=1))
"""The decision that stands in for a face that is too poor to judge, or that a correction has silenced."""
FRIGATE_SECONDS = 60.0
"""The most seconds that may lie between the logging of two people who are in one of Frigate's frames.

Each person in such a frame is logged separately.
"""


class Snapped(NamedTuple):
    answer: Answer
    """The decision on this face alone."""
    visit: RecognitionRow | None
    """The face's visit, or None if the face is too poor or silenced."""
    is_usable: bool
    """False if the face is too poor or silenced."""


class SnappedBody(NamedTuple):
    box: Box
    visit: RecognitionRow | None


def log_posted(
    context: Context, camera: CameraRow, photo: Image, taken_at: float
) -> tuple[list[Snapped], list[SnappedBody]]:
    """Logs a photo's faces. If none is usable and the camera follows bodies, it logs the largest person's body."""
    photo = turned(reshaped(photo, camera.aspect), camera.rotate)
    faces = log_photo(context, camera, photo, taken_at)
    if not camera.bodies or any(face.is_usable for face in faces):
        return faces, []
    found = (body.box for body in context.body_detector().detect(photo) if body.confidence >= SURE)
    watched = [box for box in found if is_watched(cameras.setup(camera).zones, head_of(box), photo)]
    if (box := max(watched, key=lambda box: box.area, default=None)) is None:
        return faces, []
    span, crop = (taken_at, taken_at), Crop.of_body(photo, box)
    report = TrackReport.of_body(new_id(), span, box, crop, body_id=ANY_BODY, ended=True)
    report = replace(report, scene=body_scene(camera, photo, box, taken_at))
    return faces, [SnappedBody(box, log_body(context, camera, report))]


def log_photo(
    context: Context, camera: CameraRow, photo: Image, taken_at: float, *, of: tuple[str, Box] | None = None
) -> list[Snapped]:
    """Logs the faces of a photo that lie within the camera's zones, and returns them, largest first.

    `of` is a track's id and the box of its person. With it, only that person's face counts.
    """
    if not camera.enabled:
        raise Conflict("The camera is paused.")
    with context.database.read() as connection:
        context.model.current(connection)  # It refuses while the gallery is rebuilt.
    found = faces_in(context.front_end, photo, min_face=camera.min_face or context.settings.min_face)
    faces = {face.box: face for face in found if is_watched(cameras.setup(camera).zones, face.box, photo)}
    if of:
        faces = {box: faces[box] for box in _face_of(of[1], list(faces))}
    shots = {(of[0] if of else new_id(), box): face.take() for box, face in faces.items()}
    reports = [
        TrackReport.of_photo(id, taken_at, box, shot) for (id, box), shot in shots.items() if shot.quality >= USABLE
    ]
    if camera.scenes and reports:
        backdrop, span = _backdrop(camera, photo), _span(camera, taken_at)
        reports = [replace(each, scene=backdrop.scene(each.box, each.qualities[0], span)) for each in reports]
    decisions = _log(context, camera, reports)
    with context.database.read() as connection:
        decided = [
            DecidedFace(box, shot, _as_stored(decisions.get(id, UNJUDGED), recognitions.name_of_track(connection, id)))
            for (id, box), shot in shots.items()
        ]
        return [
            Snapped(answer, recognitions.of_track(connection, id), id in decisions)
            for (id, _), answer in zip(shots, answers(connection, decided), strict=True)
        ]


def log_body(context: Context, camera: CameraRow, report: TrackReport) -> RecognitionRow | None:
    """Logs somebody who has shown no face, and returns their visit."""
    _log(context, camera, [report])
    with context.database.read() as connection:
        return recognitions.of_track(connection, report.track_id)


def body_scene(camera: CameraRow, photo: Image, box: Box, taken_at: float) -> Scene | None:
    """The scene of somebody who shows no face, if the camera keeps scenes."""
    return _backdrop(camera, photo).scene(box, 0.0, _span(camera, taken_at)) if camera.scenes else None


def note_dropped(context: Context, camera_id: str) -> None:
    with context.database.write(camera_id) as connection:
        cameras.note_dropped(connection, camera_id)


def _backdrop(camera: CameraRow, photo: Image) -> Backdrop:
    return Backdrop.of(photo, ignored(cameras.setup(camera).zones))


def _span(camera: CameraRow, taken_at: float) -> tuple[float, float]:
    slack = FRIGATE_SECONDS if camera.frigate_name else 0
    return taken_at - slack, taken_at + slack


def _log(context: Context, camera: CameraRow, reports: Sequence[TrackReport]) -> dict[str, Decision]:
    message = CameraReport(camera.id, time.time_ns() // 1000, context.front_end.space.id, list(reports))
    return {judged.report.track_id: judged.decision for _, _, judged in matching.match(context, [message])}


def _as_stored(decision: Decision, stored: TrackName | None) -> Decision:
    """Returns the decision, but without its name unless the history has a name for the track.

    For example, the name of somebody who has just left the staff is not stored, and so does not count.
    """
    return decision if stored and stored.person_id else decision.refused()


def _face_of(person: Box, faces: list[Box]) -> list[Box]:
    """The face in the upper half of a person's box, unless there are several."""
    inside = [box for box in faces if box.shared_area(person) > 0.6 * box.area and box.y < person.center[1]]
    return inside if len(inside) == 1 else []
