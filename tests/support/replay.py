"""Frames to history through the real watcher and match worker, on a clock of the test's own."""

import time

from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.service.bus.messages import CameraReport
from facelearn.service.workers.match import MatchWorker


class Camera:
    def __init__(self, api, id="door", *, bodies=False):
        self.api, self.id, self.time, self.sent = api, id, time.time(), []
        self.watcher, self.matcher = (
            TrackReporter(api.context.front_end, min_face=48, bodies=api.context.body_detector() if bodies else None),
            MatchWorker(api.context),
        )
        self.announced = set()
        """Every name that someone who polled the history would have seen."""

    def play(self, images, step=0.1):
        for image in images:
            self.time += step
            self._send(self.watcher.see(image, self.time))

    def leave(self, seconds):
        self.time += seconds
        self._send(self.watcher.end(self.time))

    def _send(self, sightings):
        if sightings:
            self.sent.append(CameraReport(self.id, len(self.sent), self.api.context.front_end.space.id, sightings))
            self.matcher.match(self.sent[-1])
            self.announced.update(self.api.seen(camera_id=self.id))
