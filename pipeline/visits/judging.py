"""Decides on the tracks of one message together, since the decisions depend on each other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from facelearn.pipeline.faces import Box, Vectors
from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.pipeline.recognition.closed_set import with_votes
from facelearn.pipeline.recognition.decisions import Decision, nobody_twice
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.shots import likeness
from facelearn.pipeline.tracking.reports import TrackReport

Silenced = tuple[Box, Vectors]
"""Something that a user has said is not a face: where it is, and what it looked like."""


@dataclass(frozen=True)
class Judged:
    """A track's report, with what the recognizer made of it."""

    sequence: int
    report: TrackReport
    decision: Decision


def judge(
    recognizer: Recognizer,
    sequence: int,
    reports: Sequence[TrackReport],
    silenced: Sequence[Silenced] = (),
    *,
    closed_set: bool = False,
) -> list[Judged]:
    """Decide on one frame's reports.

    Reports of a reflection, or of something that a user has silenced, are left out.
    """
    reports = [report for report in reports if not any(_shows(recognizer, report, *thing) for thing in silenced)]
    decisions = [_decision(recognizer, report) for report in reports]
    decisions = nobody_twice(decisions, [report.face_seen_at for report in reports])
    decided = [Judged(sequence, report, decision) for report, decision in zip(reports, decisions, strict=True)]
    decided = [each for each in decided if not any(_reflects(each, other, recognizer.space) for other in decided)]
    return _with_votes(recognizer, decided) if closed_set else decided


def surely_named_among(decided: Iterable[Judged]) -> list[str]:
    """The ids of the tracks that go on and are named beyond doubt, for `TrackReporter.name`."""
    return [each.report.track_id for each in decided if each.decision.is_beyond_doubt and not each.report.ended]


def firm_among(decided: Iterable[Judged]) -> list[str]:
    """The ids of the other tracks that go on and whose next shot can wait, for `TrackReporter.spare`."""
    firm = (each for each in decided if each.decision.is_firm and not each.decision.is_beyond_doubt)
    return [each.report.track_id for each in firm if not each.report.ended]


def _decision(recognizer: Recognizer, report: TrackReport) -> Decision:
    if report.is_photo:
        return recognizer.identify(report.vectors, report.qualities, report.turned)[0]
    return recognizer.decide(report.vectors, report.qualities, report.turned, report.face_seen_at - report.first_seen)


def _with_votes(recognizer: Recognizer, decided: Sequence[Judged]) -> list[Judged]:
    faces = [(each.report.vectors, each.report.qualities) for each in decided]
    pictures = [each.report.face_seen_at for each in decided]
    decisions = with_votes(recognizer, [each.decision for each in decided], faces, pictures)
    return [replace(each, decision=decision) for each, decision in zip(decided, decisions, strict=True)]


def _reflects(second: Judged, first: Judged, space: FeatureSpace) -> bool:
    """Whether the second face, which has no name, is the first one again, in a mirror or a pane of glass.

    It must have been in view with the first, and resemble it as two views of one person do. A poor face needs less
    resemblance, since glass gives a dim picture.
    """
    own, other = second.report, first.report
    if second.decision.label is not None or own.is_photo or not (own.has_face and other.has_face):
        return False
    is_beside = min(own.face_seen_at, other.face_seen_at) > max(own.first_seen, other.first_seen)
    if not is_beside or own.box.overlap(other.box):
        return False
    is_poor = not second.decision.evidence.is_clear
    is_alike = likeness(own.vectors, other.vectors) >= (space.same_track if is_poor else space.same_visit)
    if first.decision.label is not None:
        return first.decision.label in second.decision.candidates and (is_alike or is_poor)
    if first.decision.evidence.is_clear == is_poor:  # Only one of them is clear.
        return is_alike and is_poor
    return is_alike and (other.first_seen, other.track_id) < (own.first_seen, own.track_id)


def _shows(recognizer: Recognizer, report: TrackReport, place: Box, vectors: Vectors) -> bool:
    """Whether a report shows the thing that a user has silenced.

    It must look alike and be in the same place too, or silencing somebody's poster would silence the person.
    """
    space, is_there = recognizer.space, report.has_face and place.overlap(report.box) > 0.5
    return is_there and likeness(vectors.reshape(-1, space.dimensions), report.vectors) >= space.same_visit
