"""The match worker: decides on each track and keeps the history."""

import time

from facelearn.pipeline.recognizer import Decision, Recognizer
from facelearn.pipeline.watcher import Sighting
from facelearn.service.context import Context
from facelearn.service.messages import FACES, Faces
from facelearn.service.refusals import Unavailable
from facelearn.service.store import people, retention, snapshots, visits
from facelearn.service.visits import VisitLog
from facelearn.service.workers.worker import IDLE_SECONDS, Worker

END_EVERY = 0.5
RETENTION_EVERY = 20.0


class MatchWorker(Worker):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "match")
        self._ended_at = self._retained_at = -float("inf")

    def step(self) -> None:
        database, settings = self.context.database, self.context.settings
        if time.monotonic() - self._ended_at >= END_EVERY:
            self._ended_at = time.monotonic()
            with database.write() as connection:
                visits.end_silent(connection, time.time() - settings.visit_gap)
        if time.monotonic() - self._retained_at >= RETENTION_EVERY:
            self._retained_at = time.monotonic()
            retention.enforce(database, settings, time.time())
        if faces := self.context.bus.take(FACES, IDLE_SECONDS):
            self.match(faces)

    def match(self, faces: Faces) -> None:
        context, space = self.context, self.context.front_end.space
        if faces.space != space.id:
            return
        try:
            with context.database.read() as connection:
                recognizer = context.gallery.current(connection).recognizer
        except Unavailable:
            return  # Better no entry than "unknown" for everybody while the gallery is rebuilt.
        decisions = _decide(recognizer, faces.sightings)
        with context.database.write() as connection:
            existing = people.by_label(connection, {decision.label for decision in decisions})
            log = VisitLog(connection, faces.camera_id, space, context.settings.visit_gap)
            forgotten_at = snapshots.forgotten_at(connection)
            for sighting, decision in zip(faces.sightings, decisions, strict=True):
                # A deletion took its person's tracks with it, and these crops may be theirs.
                is_erased = sighting.first_seen < forgotten_at and visits.track(connection, sighting.track_id) is None
                if not is_erased and (decision.label is None or decision.label in existing):
                    log.record(faces.sequence, sighting, decision)


def _decide(recognizer: Recognizer, sightings: list[Sighting]) -> list[Decision]:
    """Of two faces in one frame that pass for the same person, only the likelier gets the name."""
    decisions = [recognizer.decide(sighting.vectors, sighting.qualities) for sighting in sightings]
    taken = set()
    for index in sorted(range(len(decisions)), key=lambda index: -decisions[index].score):
        decision = decisions[index]
        if decision.label is not None and (decision.label, sightings[index].last_seen) in taken:
            decisions[index] = decision.refused()
        taken.add((decision.label, sightings[index].last_seen))
    return decisions
