"""When it is time to say that somebody has no name. Until then a better look may still give them one."""

from facelearn.pipeline.recognition.decisions import Decision
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.pipeline.tracking.tracks import LONGEST_HOLD, SHORTEST_HOLD


def is_time_to_tell(report: TrackReport, decision: Decision, since: float) -> bool:
    """Whether a decision without a name should be announced now. It has been held back from the time `since`."""
    held = report.last_seen - since
    if report.ended or not report.has_face or report.visibility == "left" or held >= LONGEST_HOLD:
        return True
    if decision.reason != "stranger":
        return False
    may_be_named = report.is_improving and decision.nearest is not None
    return report.visibility == "hidden" or (decision.evidence.is_ample and held >= SHORTEST_HOLD and not may_be_named)
