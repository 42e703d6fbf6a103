"""Reads a track's report anew, when the camera that made it had another front end."""

from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.shots.shots import Shot
from facelearn.pipeline.tracking.reports import TrackReport


def translated(report: TrackReport, front_end: FrontEnd) -> TrackReport | None:
    """Returns the report as this front end reads its crops, or None if the front end can use none of them."""
    if not report.has_face:
        return report
    read = (Shot(crop, *reading) for crop in report.crops if (reading := crop.read(front_end)))
    shots = sorted((shot for shot in read if shot.quality >= USABLE), key=lambda shot: -shot.quality)
    if not shots:
        return None
    # A report has fewer crops than shots, too few to count as a clear view of a stranger. So each crop stands for its
    # share of the shots, unless it is the only one: a single frame must not earn a name.
    count = len(report.qualities) * len(shots) // len(report.crops) if len(shots) > 1 else 1
    evidence = list(islice(cycle(shots), count))
    return replace(
        report,
        vectors=np.stack([shot.vector for shot in evidence]),
        qualities=[shot.quality for shot in evidence],
        crops=[shot.crop for shot in shots],
        spare=[],
        turned=(),
    )
