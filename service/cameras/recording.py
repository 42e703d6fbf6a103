"""An enrollment from a live camera, on the capture worker's side."""

import time
from contextlib import suppress

from facelearn.pipeline.cameras.streams import Frame
from facelearn.pipeline.enrollment.samples import Collector, Samples
from facelearn.pipeline.media.clips import step_for
from facelearn.pipeline.rejections import Rejected
from facelearn.service.bus.messages import CameraFailure, RecordingRequest, recording_reply
from facelearn.service.context import Context
from facelearn.service.errors import Unavailable
from facelearn.service.store.cameras import CameraSetup

RECONNECT_SECONDS = 4.0
"""The seconds that an offline camera gets for one more attempt to connect, before the caller is told."""


class Recording:
    """Collects samples from a camera's frames for one request, and sends them to the caller.

    The recording's seconds count from its first frame, so that a camera which is still connecting loses none.
    """

    def __init__(self, context: Context, request: RecordingRequest, setup: CameraSetup) -> None:
        self._context, self._request = context, request
        self._collector = Collector(
            context.front_end, min_face=setup.min_face or context.settings.min_face, zones=setup.zones
        )
        self._step = step_for(request.seconds, context.settings.upload_limits)
        self._accepted = time.time()
        self._started: float | None = None

    def goes_on(self, frame: Frame | None, camera_error: str | None) -> bool:
        now = time.time()
        if frame is not None:
            self._started = self._started or now
            is_due = now - self._started >= self._collector.frames * self._step
            if is_due and self._collector.frames < self._context.settings.max_clip_frames:
                self._collector.add(frame.image)
        if self._started is None:
            if now < self._request.expires and (camera_error is None or now < self._accepted + RECONNECT_SECONDS):
                return True
            self.fail(
                f"The camera is offline. {camera_error}" if camera_error else "The camera has sent no key frame yet."
            )
        elif now < self._started + self._request.seconds:
            return True
        else:
            try:
                self._reply(self._collector.samples(self._context.settings.max_clip_samples))
            except Rejected as rejected:
                self._reply(rejected)
        return False

    def fail(self, detail: str) -> None:
        self._reply(CameraFailure(detail))

    def _reply(self, outcome: Samples | Rejected | CameraFailure) -> None:
        with suppress(Unavailable):  # The caller waits on the same bus, and learns of the outage from it.
            self._context.bus.put(recording_reply(self._request.id), outcome)
