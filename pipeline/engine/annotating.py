"""Writes a copy of a recording with boxes and names.

The copy is drawn after the scan, so that a name shows from a face's first frame.
"""

import json
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import IO

import av
import cv2
import numpy as np

from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.media.frames import FrameConverter
from facelearn.pipeline.media.videos import Video
from facelearn.pipeline.tracking.reporter import Outline
from facelearn.pipeline.visits.loop import Entry

NAMED, UNKNOWN, INK = (198, 220, 79), (255, 255, 255), (31, 35, 6)
TICKS = 1000
LONGEST_FRAME = 2**31 - 2
"""The longest that MP4 can show one frame, in ticks. It is 24 days."""


class Annotator:
    def __init__(self, spool: IO[str]) -> None:
        """Keep each frame's boxes in the `spool` file, so that memory does not grow with the frames."""
        self._spool, self._font = spool, cv2.FontFace("sans")
        self._visits: dict[str, str] = {}
        """The id of the visit that each track belongs to, and of the visit that each merged visit became part of."""

    def note_frame(self, time: float, outlines: list[Outline]) -> None:
        print(json.dumps([time, {each.track_id: list(each.box) for each in outlines}]), file=self._spool)

    def note_entries(self, entries: list[Entry]) -> None:
        for step in filter(None, (entry.step for entry in entries)):
            self._visits |= dict.fromkeys((step.part.id, *step.replaced), step.visit.id)

    def write(self, video: Video, names: Mapping[str, str | None], path: Path, aspect: str | None) -> None:
        """Write the annotated copy to `path`. `names` gives the name for each visit's id.

        The copy is H.264 in MP4, without sound. It holds the last frame through a gap.
        """
        self._spool.seek(0)
        notes, convert = map(json.loads, self._spool), FrameConverter(aspect=aspect)
        shown, coming = dict[str, list[int]](), next(notes, None)
        tick, skipped = -1, 0
        with av.open(path, "w", "mp4", options={"video_track_timescale": str(TICKS)}) as container:
            # Around a gap, B-frames would give the file a wrong duration.
            stream = container.add_stream("libx264", video.rate, {"preset": "veryfast", "bf": "0"})
            assert isinstance(stream, av.VideoStream)
            for time, frame in video.frames():
                image = convert(frame, video.pixel_aspect).copy()
                if tick < 0:
                    stream.codec_context.height, stream.codec_context.width = (
                        side + side % 2 for side in image.shape[:2]
                    )
                    stream.codec_context.time_base = Fraction(1, TICKS)
                while coming and coming[0] <= time:
                    shown, coming = coming[1], next(notes, None)
                for id, box in shown.items():
                    while id in self._visits:
                        id = self._visits[id]
                    if id in names:
                        self._draw(image, Box(*box), names[id])
                drawn = av.VideoFrame.from_ndarray(image, "bgr24")
                skipped = max(skipped, round(time * TICKS) - tick - LONGEST_FRAME)
                drawn.pts = tick = max(round(time * TICKS) - skipped, tick + 1)
                drawn.time_base = Fraction(1, TICKS)
                container.mux(stream.encode(drawn))
            container.mux(stream.encode(None))

    def _draw(self, image: Image, box: Box, name: str | None) -> None:
        text, color = name or "(unknown)", NAMED if name else UNKNOWN
        size = int(np.clip(box.width / 5, 14, 48))
        corner = box.x + 2, min(box.y + box.height + size + 4, len(image) - size // 3)
        x, y, width, height = cv2.getTextSize(image.shape[1::-1], text, corner, self._font, size)
        cv2.rectangle(image, (box.x, box.y), (box.x + box.width, box.y + box.height), color, 2)
        cv2.rectangle(image, (x - 3, y - 2), (x + width + 3, y + height + 2), color, cv2.FILLED)
        cv2.putText(image, text, corner, INK, self._font, size)
