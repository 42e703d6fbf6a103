"""The decisions on one message's tracks, which depend on each other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from facelearn.pipeline.faces import Box, Vectors
from facelearn.pipeline.recognition.decisions import Decision, nobody_twice
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.shots import likeness
from facelearn.pipeline.tracking.reports import TrackReport

Silenced = tuple[Box, Vectors]
"""Where a user has said that there is no face, and what it looked like."""


@dataclass(frozen=True)
class Judged:
    """A track's report, with what the recognizer made of it."""

    sequence: int
    report: TrackReport
    decision: Decision


def judge(
    recognizer: Recognizer, sequence: int, reports: Sequence[TrackReport], silenced: Sequence[Silenced] = ()
) -> list[Judged]:
    """Of two faces in one frame that pass for the same person, only the likelier gets the name."""
    reports = [report for report in reports if not any(_shows(recognizer, report, *thing) for thing in silenced)]
    decisions = [
        recognizer.identify(each.vectors, each.qualities)[0]
        if each.is_photo
        else recognizer.decide(each.vectors, each.qualities)
        for each in reports
    ]
    decisions = nobody_twice(decisions, [report.last_seen for report in reports])
    return [Judged(sequence, report, decision) for report, decision in zip(reports, decisions, strict=True)]


def surely_named_among(decided: Iterable[Judged]) -> list[str]:
    """The ids of the tracks that go on and need fewer shots, for `TrackReporter.name`."""
    return [each.report.track_id for each in decided if each.decision.is_beyond_doubt and not each.report.ended]


def _shows(recognizer: Recognizer, report: TrackReport, place: Box, vectors: Vectors) -> bool:
    """It must be in the same place too, or silencing somebody's poster would silence them."""
    space, is_there = recognizer.space, place.overlap(report.box) > 0.5
    return is_there and likeness(vectors.reshape(-1, space.dimensions), report.vectors) >= space.same_visit
