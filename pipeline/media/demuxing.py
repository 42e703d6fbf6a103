"""Picks the one video to read from a file or a stream, which may also hold a small one, a thumbnail or a cover."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, islice
from typing import Any, cast

import av
from av.container import InputContainer
from av.stream import Disposition

from facelearn.pipeline.media.timing import GAP, Clock

MOVING = 3
"""The fewest frames of a video. A stream with fewer is a picture."""
MOST_SAMPLED = 500
"""The most packets that are read to choose among several streams."""
USUAL_RATE, HIGHEST_RATE = 25, 240
MPEG_FORMATS, MPEG_PERIOD = ("mpegts", "mpeg", "hls"), 2**33 / 90_000
"""The formats whose stamps have 33 bits, and the seconds after which those stamps wrap, which is 26.5 hours."""


@dataclass(frozen=True)
class MainVideo:
    stream: av.VideoStream
    packets: Iterator["av.Packet[Any]"]
    """The packets of all the container's streams, from its start."""

    @property
    def rate(self) -> Fraction:
        """The frames a second while the recorder runs.

        The stream's average rate would count the gaps, so it is only the second choice.
        """
        rates = self.stream.guessed_rate, self.stream.average_rate
        return next((rate for rate in rates if rate and 1 / GAP <= rate <= HIGHEST_RATE), Fraction(USUAL_RATE))

    @property
    def clock(self) -> Clock:
        is_mpeg = self.stream.container.format.name in MPEG_FORMATS
        return Clock(step=1 / float(self.rate), period=MPEG_PERIOD if is_mpeg else None)


def main_video(container: InputContainer) -> MainVideo | None:
    """The container's main video: the largest that moves, and the first of equals. None if it holds no video.

    The flag that marks a stream as the default is ignored, since it says nothing.
    """
    videos = [
        stream
        for stream in container.streams.video
        if stream.codec_context is not None and not stream.disposition & Disposition.attached_pic
    ]
    if not videos:
        return None
    packets, sampled, candidates = _demuxed(container), [], {stream.index: _Candidate(stream) for stream in videos}
    for packet in islice(packets, MOST_SAMPLED if len(videos) > 1 else 0):
        sampled.append(packet)
        if packet.size and packet.stream_index in candidates:
            candidates[packet.stream_index].note(packet)
        if all(each.area for each in candidates.values()) and max(candidates.values(), key=lambda c: c.area).moves:
            break
    main = max(candidates.values(), key=lambda each: (each.moves, each.area))
    return MainVideo(main.stream, chain(sampled, packets))


def _demuxed(container: InputContainer) -> Iterator["av.Packet[Any]"]:
    # After the last packet, PyAV fails on flushing any stream that began midway, as in joined MPEG-TS files.
    with suppress(IndexError):
        yield from _in_order(container.demux()) if container.format.name == "mpegts" else container.demux()


def _in_order(packets: Iterator["av.Packet[Any]"]) -> Iterator["av.Packet[Any]"]:
    """The packets of an MPEG-TS file, without those that come too late to be decoded.

    In MPEG-TS, a packet ends where the next one with its stream's number begins. So where that number changes, the last
    packet under the old number comes only at the file's end.
    """
    reached = defaultdict[int, int](int)
    for packet in packets:
        if packet.pos is None or packet.pos >= reached[packet.stream_index]:
            reached[packet.stream_index] = packet.pos or reached[packet.stream_index]
            yield packet


class _Candidate:
    def __init__(self, stream: av.VideoStream) -> None:
        self.stream = stream
        self.area = stream.codec_context.width * stream.codec_context.height
        """The pixels in a frame. Over RTSP this is 0 until a key frame has come."""
        self._frames = 0

    @property
    def moves(self) -> bool:
        return self._frames >= MOVING

    def note(self, packet: "av.Packet[Any]") -> None:
        self._frames += 1
        if not self.area and packet.is_keyframe:
            decoder = cast(av.VideoCodecContext, av.CodecContext.create(self.stream.codec_context.name, "r"))
            decoder.extradata, decoder.thread_count = self.stream.codec_context.extradata, 1
            with suppress(av.FFmpegError):
                decoder.decode(packet)
            self.area = decoder.width * decoder.height
