"""The frames through which a face has been followed since its last shot, each linked to the one before by its picture.

Somebody who walks changes size, light and pose, so two shots a second apart may no longer resemble each other. The
chain says whether they still show one person, without a shot in every frame.
"""

from typing import NamedTuple

from facelearn.pipeline.faces import Box, Face, Image, Reading
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import Picture
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.shots.shots import UNLIKE, Shot
from facelearn.pipeline.tracking.face_tracks import Tie
from facelearn.pipeline.tracking.templates import NEXT_FRAME, Template

JUMP = 0.2
"""The fall in the frame-to-frame correlation that may mean that the face is somebody else's."""
WHOLE = 0.85
"""The least ratio of a box's shorter side to its longer. A box that is less square was cut by the picture's edge."""
STEP, CLEARLY = 0.04, 0.005
"""The margin by which a face may grow from frame to frame, and how much better the larger face must then fit."""
WALKED = 0.5
"""A face has walked some way if its box overlaps that of the last shot by less than this."""


class _Sight(NamedTuple):
    source: Picture | Reading
    """The frame, or the reading of its face. A frame is large, so it is kept only while its face has not been read."""
    box: Box

    def read(self, front_end: FrontEnd) -> Reading:
        return self.source if isinstance(self.source, Reading) else front_end.read(self.source.image, Face(self.box))


class _Link(NamedTuple):
    correlation: float
    before: _Sight
    after: _Sight


class Chain:
    def __init__(self, picture: Picture, box: Box) -> None:
        self._first_box = box
        self._last = _Sight(picture, box)
        self._template = Template.cut(picture.luma, box)
        self._weakest: _Link | None = None
        self._latest = 1.0
        self._found: tuple[Image, Box, float] | None = None
        """The result of `match` for the frame that is not added yet.

        It spares a second match when that frame is linked.
        """

    def match(self, luma: Image, near: Box) -> tuple[Box, float]:
        """Find the last frame's face in this frame, as large as it was or a step closer.

        Returns the face's box and its correlation.
        """
        as_it_was, closer = (
            self._template.match(luma, near),
            self._template.match(luma, near.grown(STEP), rescaled=True),
        )
        box, correlation = closer if closer[1] > as_it_was[1] + CLEARLY else as_it_was
        self._found = luma, box, correlation
        return box, correlation

    def tie_to(self, luma: Image, box: Box) -> Tie:
        """How surely the face in this box is the last frame's."""
        correlation = self._correlation(luma, box)
        if correlation < self._latest - JUMP and not self._has_walked(self._last.box):
            return "broken"
        is_leaving = min(box.width, box.height) < WHOLE * max(box.width, box.height)
        return (
            "firm"
            if (correlation >= NEXT_FRAME or is_leaving) and box.overlap(self._last.box) > WALKED / 2
            else "loose"
        )

    def extend(self, picture: Picture, box: Box, shot: Shot | None = None) -> None:
        """Add a frame to the chain. If the frame gave a shot, the chain begins anew from it."""
        link = self._link_to(picture, box)
        self._weakest = None if shot else self._weakest_with(link)
        self._first_box = box if shot else self._first_box
        self._last = _Sight(shot.reading, box) if shot else link.after
        self._latest, self._found = link.correlation, None
        self._template = Template.cut(picture.luma, box)

    def leads_to(self, front_end: FrontEnd, picture: Picture, box: Box, shot: Shot, resemblance: float) -> bool:
        """Whether this shot still shows the same person, although its `resemblance` to the earlier shots is low."""
        weakest, same_track = self._weakest_with(self._link_to(picture, box)), front_end.space.same_track
        if self._has_walked(box) and resemblance >= UNLIKE and weakest.correlation >= NEXT_FRAME:
            return True
        if resemblance < same_track / 2 or shot.quality < USABLE:
            return False
        # If somebody else took their place, it was at the weakest link. So both its ends are read.
        before = weakest.before.read(front_end)
        after = shot.reading if weakest.after.source is picture else weakest.after.read(front_end)
        return min(before.quality, after.quality) >= USABLE and float(before.vector @ after.vector) >= same_track

    def _has_walked(self, box: Box) -> bool:
        return box.overlap(self._first_box) < WALKED

    def _correlation(self, luma: Image, box: Box) -> float:
        if self._found and self._found[0] is luma and self._found[1] == box:
            return self._found[2]
        return max(
            self._template.match(luma, box, rescaled=each)[1] for each in {False, box.width != self._last.box.width}
        )

    def _link_to(self, picture: Picture, box: Box) -> _Link:
        return _Link(self._correlation(picture.luma, box), self._last, _Sight(picture, box))

    def _weakest_with(self, link: _Link) -> _Link:
        return self._weakest if self._weakest and self._weakest.correlation < link.correlation else link
