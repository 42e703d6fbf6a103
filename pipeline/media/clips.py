"""An uploaded clip to evenly spaced frames."""

from collections.abc import Iterator
from typing import BinaryIO

import av
from av.container import InputContainer

from facelearn.pipeline.faces import Image
from facelearn.pipeline.media.containers import open_container
from facelearn.pipeline.media.frames import FrameConverter
from facelearn.pipeline.media.uploads import UploadLimits, check_size
from facelearn.pipeline.rejections import Reason, Rejected

# Playlists and concatenation scripts name other files and addresses. Only containers that hold their own frames may
# be read, and they may use no protocol at all.
SEALED = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,gif,h264,hevc,dhav",
    "protocol_whitelist": "none",
}
MAX_SIDE = 1920
SHORTEST_STEP = 1 / 15


def step_for(seconds: float, limits: UploadLimits) -> float:
    """The time between examined frames that spreads the allowance over a whole clip or recording."""
    return max(SHORTEST_STEP, seconds / limits.clip_frames)


def read_clip(file: BinaryIO, limits: UploadLimits, *, reduced: bool = True) -> Iterator[Image]:
    check_size(file, "clip", limits.clip_mb)
    try:
        seconds = _measure(file, limits)
        with open_clip(file, limits) as container:
            yield from _frames(container, step_for(seconds, limits), limits, MAX_SIDE if reduced else None)
    except av.FFmpegError as error:
        raise Rejected(Reason.UNREADABLE, f"The clip is damaged or cut off: {error.strerror}.") from None


def is_reduced(file: BinaryIO, limits: UploadLimits) -> bool:
    """For a clip that has been read once."""
    with open_clip(file, limits) as container:
        decoder = container.streams.video[0].codec_context
        return max(decoder.width, decoder.height) > MAX_SIDE


def open_clip(file: BinaryIO, limits: UploadLimits) -> InputContainer:
    """Opens a container whose first video stream can be decoded."""
    file.seek(0)
    options = {**SEALED, "max_pixels": str(min(2 * limits.clip_side**2, 2**31 - 1))}
    try:
        container = open_container(file, options=options)
    except (av.FFmpegError, OSError):
        raise Rejected(
            Reason.UNREADABLE, "This is not a photo or a clip in a known format, or it is cut off."
        ) from None
    if not container.streams.video or container.streams.video[0].codec_context is None:
        container.close()
        raise Rejected(Reason.UNREADABLE, "The file holds no video that can be decoded.")
    return container


def _measure(file: BinaryIO, limits: UploadLimits) -> float:
    """The clip's length from its packets, since a header may give none or promise more than the file holds."""
    with open_clip(file, limits) as container:
        video = container.streams.video[0]
        _check_side(video.codec_context.width, video.codec_context.height, limits)
        promised = (container.duration or 0) / av.time_base
        # Some containers give the time of their end in place of a duration, and need not start at zero.
        _check_length(promised - max(container.start_time or 0, 0) / av.time_base, limits)
        ends: dict[int, float] = {}
        start, frames = float("inf"), 0
        for packet in container.demux():
            frames += packet.stream is video and packet.size > 0
            if packet.pts is not None and packet.time_base is not None:
                end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                ends[packet.stream.index] = max(end, ends.get(packet.stream.index, end))
                if packet.stream is video:
                    start = min(start, float(packet.pts * packet.time_base))
        if ends and (end := max(ends.values())) < promised * 0.9 - 0.2:
            raise Rejected(Reason.UNREADABLE, f"The clip is cut off after {end:.1f} of its {promised:.1f} seconds.")
        seconds = ends[video.index] - start if video.index in ends else frames / _rate(container)
    _check_length(seconds, limits)
    return seconds


def _frames(container: InputContainer, step: float, limits: UploadLimits, max_side: int | None) -> Iterator[Image]:
    video = container.streams.video[0]
    convert = FrameConverter(max_side=max_side)
    due, examined = -float("inf"), 0
    for index, frame in enumerate(container.decode(video)):
        _check_side(frame.width, frame.height, limits)
        time = index / _rate(container) if frame.pts is None else frame.time
        if time >= due - 0.002:  # Matroska rounds times to milliseconds.
            yield convert(frame, video.sample_aspect_ratio or video.codec_context.sample_aspect_ratio)
            due, examined = max(due + step, time + step / 2) if examined else time + step, examined + 1
            if examined == limits.clip_frames:
                return
    if not examined:
        raise Rejected(Reason.UNREADABLE, "The clip holds no frame that can be decoded.")


def _rate(container: InputContainer) -> float:
    return float(container.streams.video[0].average_rate or 25)


def _check_side(width: int, height: int, limits: UploadLimits) -> None:
    if max(width, height) > limits.clip_side:
        detail = f"The clip has {width}×{height} pixels; the limit is {limits.clip_side} pixels a side."
        raise Rejected(Reason.TOO_LARGE, detail)


def _check_length(seconds: float, limits: UploadLimits) -> None:
    if seconds > limits.clip_seconds:
        detail = f"The clip lasts {seconds:.1f} seconds; the limit is {limits.clip_seconds:g} seconds."
        raise Rejected(Reason.TOO_LARGE, detail)
