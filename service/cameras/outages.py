"""Announces a camera that has gone offline, or is back."""

import math
import time
from contextlib import suppress

from facelearn.service.context import Context
from facelearn.service.errors import Missing
from facelearn.service.store import cameras, events
from facelearn.service.store.cameras import CameraRow
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.store.wishes import CameraEventType

GRACE = 5.0
"""The seconds that a camera must be offline before that is announced. A camera that reconnects at once is no news."""


class Outages:
    def __init__(self, context: Context) -> None:
        self._database = context.database
        self._since: dict[str, float] = {}

    def step(self) -> None:
        with self._database.read() as connection:
            every, now = cameras.every(connection, EVERY_CAMERA), time.monotonic()
        offline = [camera.id for camera in every if cameras.health(camera).status == "offline"]
        self._since = {id: self._since.get(id, now) for id in offline}
        for id in [camera.id for camera in every if self._news(camera)]:
            with suppress(Missing), self._database.write(id) as connection:
                if type := self._news(
                    camera := cameras.get(connection, EVERY_CAMERA, id)
                ):  # Another process may have been first.
                    cameras.set_missed(connection, id, type == "camera_offline")
                    events.add_of_camera(connection, type, id, cameras.health(camera).error)

    def _news(self, camera: CameraRow) -> CameraEventType | None:
        status = cameras.health(camera).status
        if camera.is_missed:
            return "camera_online" if status == "online" else None
        is_lasting = time.monotonic() - self._since.get(camera.id, math.inf) >= GRACE
        return "camera_offline" if status == "offline" and is_lasting else None
