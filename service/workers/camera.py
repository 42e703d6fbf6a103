"""One camera's thread in the capture worker."""

import math
import time
from collections import deque
from contextlib import suppress
from functools import partial

import cv2

from facelearn.pipeline.bodies.protocols import BodyDetector
from facelearn.pipeline.cameras.streams import CameraStream, Frame
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import resized
from facelearn.pipeline.tracking.dozing import DozingCamera
from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.pipeline.tracking.resting import LOOKS_A_SECOND, RestingCamera
from facelearn.pipeline.tracking.turns import Need, Turns
from facelearn.service.bus.messages import (
    CameraReport,
    Preview,
    PreviewRequest,
    faces_of,
    firmly_decided,
    preview_reply,
    requests,
    surely_named,
)
from facelearn.service.cameras.meter import Meter
from facelearn.service.cameras.recording import Recording
from facelearn.service.context import Context
from facelearn.service.errors import Refusal, Unavailable
from facelearn.service.store.cameras import CameraHealth, CameraSetup
from facelearn.service.store.retention import TRACK_SECONDS
from facelearn.service.workers.masking import secrets_in
from facelearn.service.workers.worker import Worker

QUEUED_SECONDS = 0.25
"""The seconds of waiting for its turn after which a camera decodes no more than it must."""
ANSWER_SECONDS = 1.0
"""The seconds after a report during which the bus is asked whether the report's tracks were named."""
ASK_EVERY, WATCHED_SECONDS = 0.3, 2.0
"""The seconds between two looks for requests on the bus, and the seconds after a preview with a look at each frame."""
PASSING_SECONDS = 3.0
"""The seconds that the faces in view get to pass after a change of front end, before their tracks are cut in two."""
BODIES_RETRY_SECONDS = 60.0


class CameraWorker(Worker):
    def __init__(self, context: Context, camera_id: str, setup: CameraSetup, turns: Turns, load: float = 0.0) -> None:
        super().__init__(context, f"camera {camera_id}")
        self.camera_id, self.setup = camera_id, setup
        self.forgotten_at = 0.0
        """The time of the last erasure. Tracks from before then start anew, without their crops."""
        self.is_heard = True
        """Whether reports are judged as they come. If not they pile up, and only each track's last one is sent."""
        self._piled_up = deque[float](maxlen=faces_of(camera_id).capacity)
        """When each of the reports that have piled up was sent."""
        settings, watch = context.settings, setup.watch_address
        fps, min_face = setup.wanted_fps or settings.fps, setup.min_face or settings.min_face
        stream = partial(CameraStream, rotate=setup.rotate, aspect=setup.aspect)
        main = stream(setup.address, fps=fps)
        small = stream(watch, fps=LOOKS_A_SECOND, roughly=True) if watch else None
        self._source: RestingCamera | DozingCamera = (
            RestingCamera(main, small, economy=setup.economy, min_face=min_face)
            if small or setup.economy
            else DozingCamera(main, min_face=min_face)
        )
        self._turns, self._period = turns, 1 / fps
        self._min_face = min_face
        self._front_end = context.front_end
        """The front end that the watcher uses. After a switch, it lags behind that of the new `context`."""
        self._outdated_at: float | None = None
        self._bodies: BodyDetector | None = None
        self._bodies_fault: str | None = None
        self._bodies_due = 0.0
        self._watcher = TrackReporter(self._front_end, min_face=min_face)
        self._recordings: list[Recording] = []
        self._previews: list[PreviewRequest] = []
        self._meter = Meter(load)
        self._sequence = self._displaced = 0
        self._asked_at = self._previewed_at = self._sent_at = 0.0
        self._waiting_since: float | None = None
        self._is_behind = False
        self._frame: Frame | None = None
        self.frames, self.lag = 0, 0.0

    def health(self) -> CameraHealth:
        (status, error), turn = self._source.main.state, self._watcher.suggested_turn
        return CameraHealth(
            status,
            error,
            round(self._meter.rate, 1) if status == "online" else 0.0,
            self._source.main.dropped + self._displaced,
            suggested_rotate=turn and (self.setup.rotate + turn) % 360,
            suggested_aspect=self._watcher.suggested_aspect(self.setup.rotate),
            watch_error=self._source.watch_error,
            load=self._meter.load,
        )

    def problems(self) -> list[str]:
        return [*super().problems(), *filter(None, [self._bodies_fault])]

    def secrets(self) -> list[str]:
        """Returns the secrets to keep out of the log, including those in the address that this thread uses.

        The store may have another address for this camera by now.
        """
        return [*super().secrets(), *secrets_in(self.setup)]

    def stop(self) -> None:
        self.stopping.set()
        self._source.close()

    def step(self) -> None:
        _, error = self._source.main.state
        self._send(self._watcher.end(math.inf if error else self.forgotten_at))
        self._load_bodies()
        self._follow_front_end()
        self._count_expired()
        looks, frame = self._source.looks, None
        if self._source.wait(0.25, self.setup.zones):
            frame = self._analyse()
        else:
            self._send(self._watcher.wait(time.time()))
        self._meter.note(has_looked=frame is not None or self._source.looks > looks)
        self.lag = time.time() - frame.time if frame else 0
        self._frame = None if self._source.is_resting else frame or self._frame
        if time.monotonic() - self._asked_at >= ASK_EVERY or time.monotonic() - self._previewed_at < WATCHED_SECONDS:
            self._asked_at = time.monotonic()
            self._take_requests()
        if self._frame is not None:
            with suppress(Unavailable):
                while self._previews:
                    self._preview(self._previews.pop(), self._frame)
        self._previews = [request for request in self._previews if request.expires > time.time()]
        self._recordings = [recording for recording in self._recordings if recording.goes_on(frame, error)]
        if frame:
            frame.picture.drop_image()  # A track keeps a few frames, and seldom reads one again.
        if self._recordings or self._previews or not self._watcher.is_empty:
            self._source.wake(WATCHED_SECONDS)

    def finish(self) -> None:
        self._send(self._watcher.end(math.inf))
        for recording in self._recordings:
            recording.fail("The camera was changed, removed or handed to another worker, or the service is stopping.")

    def _follow_front_end(self) -> None:
        """Changes to the context's front end between two frames, and never while a face is too new to be reported."""
        if (front_end := self.context.front_end) is self._front_end:
            return
        self._outdated_at = self._outdated_at or time.monotonic()
        has_waited = time.monotonic() - self._outdated_at >= PASSING_SECONDS
        if self._watcher.is_empty or (has_waited and self._watcher.need is not Need.NEW_FACE):
            self._begin_anew(front_end)
            self._outdated_at = None

    def _load_bodies(self) -> None:
        """Loads the body detector, if the camera wants it and does not have it yet.

        This machine may lack the detector. The camera then goes on with faces alone, and says so.
        """
        if not self.setup.bodies or self._bodies or time.monotonic() < self._bodies_due:
            return
        try:
            self._bodies, self._bodies_fault = self.context.body_detector(), None
        except Refusal as refusal:
            self._bodies_fault = f"The camera “{self.setup.name}” follows only faces. {refusal.detail}"
            self._bodies_due = time.monotonic() + BODIES_RETRY_SECONDS
        else:
            self._begin_anew(self._front_end)

    def _begin_anew(self, front_end: FrontEnd) -> None:
        self._send(self._watcher.end(math.inf))
        self._front_end = front_end
        self._watcher = TrackReporter(front_end, min_face=self._min_face, bodies=self._bodies)

    def _count_expired(self) -> None:
        """Counts as dropped the reports that have waited for longer than a match worker accepts."""
        if self.is_heard:
            self._piled_up.clear()
        while self._piled_up and time.monotonic() - self._piled_up[0] > TRACK_SECONDS:
            self._piled_up.popleft()
            self._displaced += 1

    def _analyse(self) -> Frame | None:
        """Waits for this camera's turn, analyses its next frame and sends the reports. Returns the frame, if any."""
        if time.monotonic() - self._sent_at < ANSWER_SECONDS:
            self._take_answers()
        need, since = self._watcher.need, self._waiting_since or time.monotonic()
        with self._turns.take(need, since=since, timeout=ASK_EVERY) as has_come:
            self._waiting_since = None if has_come else since
            if not has_come:
                return None
            has_queued = time.monotonic() - since > QUEUED_SECONDS
            self._is_behind = has_queued or (self._is_behind and need is Need.NEW_FACE)
            frame = self._source.take(self.setup.zones, need.stride(self._period) if self._is_behind else None)
            self._watcher.keeps_scenes = self.setup.scenes
            reports = self._watcher.see(frame.picture, frame.time, self.setup.zones) if frame else []
        self.frames += frame is not None
        self._send(reports)
        return frame

    def _take_answers(self) -> None:
        """Takes from the bus what the match worker has made of the last report, and tells the watcher."""
        with suppress(Unavailable):
            for channel, note in ((surely_named, self._watcher.name), (firmly_decided, self._watcher.spare)):
                if track_ids := self.context.bus.take(channel(self.camera_id), 0):
                    note(track_ids)
                    self._sent_at = 0.0

    def _take_requests(self) -> None:
        context = self.context
        with suppress(Unavailable):
            while request := context.bus.take(requests(self.camera_id), 0):
                if request.expires < time.time():
                    continue
                if isinstance(request, PreviewRequest):
                    self._previewed_at = time.monotonic()
                    self._previews.append(request)
                    self._source.wake(WATCHED_SECONDS)
                elif request.space == context.front_end.space.id:
                    self._recordings.append(Recording(context, request, self.setup))
                else:
                    Recording(context, request, self.setup).fail(
                        "The front end is being changed. Try again in a moment."
                    )

    def _preview(self, request: PreviewRequest, frame: Frame) -> None:
        image, outlines = frame.image, self._watcher.outlines
        scale = min(request.width / image.shape[1], 1)
        width, height = round(image.shape[1] * scale), max(round(image.shape[0] * scale), 1)
        jpeg = cv2.imencode(".jpg", resized(image, width, height), [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()
        faces = {id: box.scaled(scale) for id, box, is_face, _ in outlines if is_face}
        bodies = {id: box.scaled(scale) for id, box, is_face, _ in outlines if not is_face}
        preview = Preview(jpeg, width, height, list(faces), list(faces.values()), list(bodies), list(bodies.values()))
        self.context.bus.put(preview_reply(request.id), preview)

    def _send(self, reports: list[TrackReport]) -> None:
        if reports := [report for report in reports if report.ended or self.is_heard]:
            self._sequence, self._sent_at = self._sequence + 1, time.monotonic()
            self._piled_up.append(self._sent_at)
            faces = CameraReport(self.camera_id, self._sequence, self._front_end.space.id, reports)
            try:
                self._displaced += self.context.bus.put(faces_of(self.camera_id), faces)
            except Unavailable:
                self._displaced += 1
