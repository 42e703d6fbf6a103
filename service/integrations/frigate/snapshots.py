"""Gets the very frame that a message's box belongs to, at full size and with nothing drawn on it.

Frigate serves only its best frame so far, and takes up to five seconds to announce a better one. So the picture may be
newer than the box, and by then somebody else may stand in that box.
"""

import io
from contextlib import suppress
from time import monotonic

import httpx
import numpy as np

from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.media.photos import read_photo
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.rejections import Reason, Rejected
from facelearn.service.integrations.frigate.client import Frigate
from facelearn.service.integrations.frigate.messages import TrackedObject

PLAIN = {"bbox": 0, "timestamp": 0, "crop": 0, "height": 0, "quality": 95}
"""The query that asks Frigate for the whole frame, with nothing drawn on it.

Frigate 0.18 takes any option that is left out from the camera's settings. A height of 0 keeps the frame's own.
"""
CLEAN_COPIES = ("snapshot-clean.webp", "snapshot-clean.png")
"""The file names of an event's clean copy, in the order in which they are tried. Frigate 0.16 has the second."""
SAME_FRAME_SECONDS = 0.001
ANNOUNCED_SECONDS = 7.0
"""How long a new picture can go unannounced: Frigate's five seconds, and two for the message to arrive."""
LINE_CONTRAST = 16
"""By how much, out of 255, a pixel must change to count as drawn on. JPEG's ripples beside a line stay below it."""
LINE_REACH = 2
"""Pixels by which a line may miss the side of its box."""


class EventSnapshots:
    """Fetches Frigate's pictures of one event."""

    def __init__(self, frigate: Frigate, limits: UploadLimits) -> None:
        self._frigate = frigate
        self._limits = limits
        self._seen: tuple[int, float] | None = None
        """The hash of a picture that nothing has vouched for, and when it was first served."""

    def frame_of(self, person: TrackedObject, *, is_latest: bool) -> Image | None:
        """Returns the frame that the message names, or None if it is not yet certain which frame Frigate serves.

        `is_latest` says that no later message can have been lost. Raises Rejected if the frame cannot be had at all.
        """
        if person.has_ended and (clean := self._clean_copy(person)) is not None:
            return clean
        if (plain := self._snapshot(person)) is None:
            return None
        if frame_time := _frame_time(plain):
            is_that_frame = abs(frame_time - person.snapshot.frame_time) < SAME_FRAME_SECONDS
            return self._read(plain) if is_that_frame else None
        return self._without_frame_time(person, plain, is_latest=is_latest)

    def _without_frame_time(self, person: TrackedObject, plain: httpx.Response, *, is_latest: bool) -> Image | None:
        """Returns the frame if it is the message's, for a reply that does not say which frame it holds.

        It has Frigate draw the person's box, and checks whether that is the box of the message.
        """
        if (marked := self._snapshot(person, bbox=1)) is None:
            return None
        is_drawn = marked.content != plain.content
        is_over = person.has_ended or "max-age" in plain.headers.get("cache-control", "")
        if is_over and not is_drawn:
            return self._instead_of_stored(person)
        # Frigate never goes back to an earlier frame, so one that is served before and after was also served between.
        if (again := self._snapshot(person)) is None or again.content != plain.content:
            return None
        frame = self._read(plain)
        if is_drawn and (drawing := self._readable(marked)) is not None:
            return frame if _is_outlined(person.snapshot.place, frame, drawing) else None
        # The server shows no box. After the last message no other frame comes, and until then only time can tell.
        return frame if person.has_ended or (self._has_lasted(plain) and is_latest) else None

    def _instead_of_stored(self, person: TrackedObject) -> Image | None:
        """Fetches the clean copy of an event that is over.

        By then Frigate ignores the query and sends its stored file, which may be drawn on or cut.
        """
        if not person.has_ended:
            return None  # The last message, with the box of that frame, is on its way.
        if (clean := self._clean_copy(person)) is None:
            raise Rejected(Reason.UNREADABLE, "It has no clean copy: turn on snapshots.clean_copy in Frigate.")
        return clean

    def _has_lasted(self, plain: httpx.Response) -> bool:
        """Whether this picture has been served for so long that Frigate must have announced it."""
        if self._seen is None or self._seen[0] != hash(plain.content):
            self._seen = hash(plain.content), monotonic()
        return monotonic() - self._seen[1] >= ANNOUNCED_SECONDS

    def _clean_copy(self, person: TrackedObject) -> Image | None:
        for file in CLEAN_COPIES:
            if reply := self._frigate.picture(person.id, file):
                return self._readable(reply)
        return None

    def _snapshot(self, person: TrackedObject, **query: int) -> httpx.Response | None:
        return self._frigate.picture(person.id, "snapshot.jpg", **PLAIN | query)

    def _read(self, reply: httpx.Response) -> Image:
        return read_photo(io.BytesIO(reply.content), self._limits)

    def _readable(self, reply: httpx.Response) -> Image | None:
        with suppress(Rejected):
            return self._read(reply)
        return None


def _frame_time(reply: httpx.Response) -> float:
    """The time of the frame that a reply names, or 0."""
    try:
        return float(reply.headers.get("x-frame-time", 0))
    except ValueError:
        return 0


def _is_outlined(box: Box, frame: Image, drawing: Image) -> bool:
    """Whether the drawing differs from the frame along most of each of the box's four sides."""
    if drawing.shape != frame.shape or not (box := box.within(frame)).area:
        return False
    drawn = np.abs(drawing.astype(np.int16) - frame).max(axis=2) > LINE_CONTRAST
    rows, columns = box.slices
    sides = [drawn[_around(y), columns].any(axis=0) for y in (rows.start, rows.stop)]
    sides += [drawn[rows, _around(x)].any(axis=1) for x in (columns.start, columns.stop)]
    return all(side.mean() > 0.5 for side in sides)


def _around(line: int) -> slice:
    return slice(max(line - LINE_REACH, 0), line + LINE_REACH + 1)
