"""Holds a track's scene until the track has a visit to keep it.

A camera sends each scene only once, since it is large. That may be seconds before the track has a visit.
"""

from dataclasses import replace

from facelearn.pipeline.shots.scenes import Scene
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.pipeline.tracking.tracks import LONGEST_HOLD
from facelearn.service.bus.messages import CameraReport

HELD_SECONDS = 2 * LONGEST_HOLD
"""How long a scene is held. By then the track's visit has been stored, and has taken the scene."""


class HeldScenes:
    """Adds each track's latest scene to its next reports.

    If a scene is lost, the track's last report brings it again.
    """

    def __init__(self) -> None:
        self._held: dict[str, tuple[Scene, float]] = {}
        """Each track's latest scene and the time at which it came, by the track's id."""

    def completed(self, message: CameraReport, now: float) -> CameraReport:
        self._held |= {report.track_id: (report.scene, now) for report in message.reports if report.scene}
        return replace(message, reports=list(map(self._with_scene, message.reports))) if self._held else message

    def forget_old(self, now: float) -> None:
        self._held = {id: held for id, held in self._held.items() if now - held[1] < HELD_SECONDS}

    def _with_scene(self, report: TrackReport) -> TrackReport:
        held = self._held.get(report.track_id)
        return replace(report, scene=held[0]) if held else report
