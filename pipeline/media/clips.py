"""Reads an uploaded clip as evenly spaced frames."""

from collections.abc import Iterator
from typing import BinaryIO

from facelearn.pipeline.faces import Image
from facelearn.pipeline.media.frames import FrameConverter
from facelearn.pipeline.media.timing import without_gaps
from facelearn.pipeline.media.uploads import UploadLimits, check_size
from facelearn.pipeline.media.videos import Video
from facelearn.pipeline.rejections import Reason, Rejected

MAX_SIDE = 1920
SHORTEST_STEP = 1 / 15


def step_for(seconds: float, limits: UploadLimits) -> float:
    """The seconds between examined frames at which the allowed number of frames covers a whole clip or recording."""
    return max(SHORTEST_STEP, seconds / limits.clip_frames)


def read_clip(
    file: BinaryIO, limits: UploadLimits, *, reduced: bool = True, aspect: str | None = None
) -> Iterator[Image]:
    """Yield frames that are spread evenly over a clip's footage.

    The gaps of a clip that was recorded on motion count for nothing.
    """
    check_size(file, "clip", limits.clip_mb)
    step = step_for(_measure(file, limits), limits)
    convert = FrameConverter(max_side=MAX_SIDE if reduced else None, aspect=aspect)
    due, examined = -float("inf"), 0
    with open_clip(file, limits) as video:
        for time, frame in without_gaps(video.frames()):
            _check_side(frame.width, frame.height, limits)
            if time >= due - 0.002:  # Matroska rounds times to milliseconds.
                yield convert(frame, video.pixel_aspect)
                due, examined = max(due + step, time + step / 2) if examined else time + step, examined + 1
                if examined == limits.clip_frames:
                    return
    _check_whole(video)


def is_reduced(file: BinaryIO, limits: UploadLimits) -> bool:
    """Whether the clip is so large that `read_clip` shrinks its frames. Call it only for a clip that has been read."""
    with open_clip(file, limits) as video:
        return max(video.size) > MAX_SIDE


def open_clip(file: BinaryIO, limits: UploadLimits) -> Video:
    return Video(file, threads=None, longest_side=limits.clip_side)


def _measure(file: BinaryIO, limits: UploadLimits) -> float:
    """Check the clip against the limits, and return its seconds of footage.

    The seconds are counted from its packets, since a header may give no duration, or a wrong one.
    """
    seconds = 0.0
    with open_clip(file, limits) as video:
        _check_side(*video.size, limits)
        for seconds in video.lengths():
            if round(seconds, 2) > limits.clip_seconds:
                raise Rejected(
                    Reason.TOO_LARGE, f"The clip is longer than the limit of {limits.clip_seconds:g} seconds."
                )
    _check_whole(video)
    return seconds


def _check_whole(video: Video) -> None:
    if video.fault:
        raise Rejected(Reason.UNREADABLE, video.fault)


def _check_side(width: int, height: int, limits: UploadLimits) -> None:
    if max(width, height) > limits.clip_side:
        detail = f"The clip has {width}×{height} pixels; the limit is {limits.clip_side} pixels a side."
        raise Rejected(Reason.TOO_LARGE, detail)
