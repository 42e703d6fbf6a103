"""Scenes: each visit's picture of the whole frame. A scene shows bystanders, so erasing any of them deletes it."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np
from sqlalchemy import ColumnElement, Connection, Label, bindparam, delete, insert, select, update

from facelearn.pipeline.shots.scenes import Scene
from facelearn.service.store.rows import batches, first_of
from facelearn.service.store.schema import cameras, crops, recognitions, scenes
from facelearn.service.store.scopes import CameraScope

CLOCK_SLACK = 60.0
"""A camera's `scenes_after` that lies more seconds ahead than this was set before the clock went back."""

_OWN = scenes.c.recognition_id == bindparam("which")
_BEST = select(scenes.c.serial).where(_OWN).order_by(scenes.c.quality.desc(), scenes.c.serial.desc()).limit(1)
_HAS_CROPS = select(crops.c.serial).where(crops.c.recognition_id == bindparam("which")).exists()
_TRIM = delete(scenes).where(_OWN, scenes.c.serial.not_in(_BEST) | ~_HAS_CROPS)
_STORED = select(scenes.c.track_id, scenes.c.quality, scenes.c.until).where(_OWN)
_SPANS = select(recognitions.c.id, recognitions.c.camera_id, recognitions.c.first_seen, recognitions.c.last_seen)


def column(visit_id: ColumnElement[str]) -> Label[bool]:
    """A column for a query of visits or events: whether the visit has a scene."""
    return select(scenes.c.serial).where(scenes.c.recognition_id == visit_id).exists().label("has_scene")


def of_visit(connection: Connection, scope: CameraScope, visit_id: str) -> Scene | None:
    query = select(scenes).join(recognitions).where(scope.holds(recognitions.c.camera_id))
    return first_of(Scene, connection, query.where(scenes.c.recognition_id == visit_id))


def offer(connection: Connection, visit_id: str, track_id: str, scene: Scene) -> bool:
    """Stores a scene if it is better than the one that the visit has, and returns whether it did.

    At the same quality, a later scene of the same track counts as better. That is how a body's scenes replace each
    other.
    """
    if stored := connection.execute(_STORED, {"which": visit_id}).first():
        is_later = stored.track_id == track_id and scene.until > stored.until + 0.001
        if (scene.quality, is_later) <= (stored.quality, False):
            return False
    row = {name: getattr(scene, name) for name in ("jpeg", "box", "quality", "since", "until")}
    connection.execute(insert(scenes), {"recognition_id": visit_id, "track_id": track_id, **row})
    return True


def trim(connection: Connection, visit_id: str) -> None:
    """Deletes all of a visit's scenes but the best. If the visit has no crops, it deletes the best too."""
    connection.execute(_TRIM, {"which": visit_id})


def showing(connection: Connection, visit_ids: Iterable[str]) -> list[str]:
    """Returns the ids of the visits whose scenes may show the people of these visits.

    They are the visits that were on the same camera at the same time.
    """
    if not (stored := connection.execute(_SPANS.add_columns(scenes.c.since, scenes.c.until).join(scenes)).all()):
        return []
    spans = defaultdict(list)
    for batch in batches(visit_ids):
        for visit in connection.execute(_SPANS.where(recognitions.c.id.in_(batch))):
            spans[visit.camera_id].append((visit.first_seen, visit.last_seen))
    by_camera = {camera_id: np.transpose(own) for camera_id, own in spans.items()}

    def overlaps(camera_id: str, start: float, end: float) -> bool:
        starts, ends = by_camera[camera_id]
        return bool(((starts <= end) & (ends >= start)).any())

    return [
        row.id
        for row in stored
        if row.camera_id in by_camera
        and overlaps(row.camera_id, min(row.first_seen, row.since), max(row.last_seen, row.until))
    ]


def bar_earlier(connection: Connection, camera_ids: Collection[str] | None = None) -> None:
    """Keeps the scenes that were taken until now, and are still on their way, out of the store.

    Without `camera_ids`, it does so for all cameras.
    """
    barring = update(cameras).values(scenes_after=time.time())
    connection.execute(barring if camera_ids is None else barring.where(cameras.c.id.in_(camera_ids)))


def admitted_after(connection: Connection, camera_ids: Collection[str]) -> dict[str, float]:
    """Returns, by camera, the time after which a scene must have been taken if it is to be stored.

    Cameras that keep no scenes are left out.
    """
    query = select(cameras.c.id, cameras.c.scenes_after).where(cameras.c.id.in_(camera_ids), cameras.c.scenes)
    return {id: after if after < time.time() + CLOCK_SLACK else 0 for id, after in connection.execute(query)}
