"""Finds out whether a recorder squeezes its picture to half its width or height, without saying so.

A squeezed face is often still found, but it resembles nobody. The sign of squeezing is that the detector is surer of
the same face once it is stretched.
"""

import math
from collections import deque
from collections.abc import Sequence
from itertools import cycle

from facelearn.pipeline.faces import Box, Face, Image
from facelearn.pipeline.frontends.orientation import is_upright
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import Picture, resized

AS_IT_IS = 1.0
"""The stretch that changes nothing. A stretch is a factor on a picture's width against its height."""
PROOF = 0.7
"""The confidence from which a face counts."""
VOTES, VOTERS = 3, 5
"""A stretch is suggested once VOTES of the latest VOTERS faces have voted for it."""
EAGER_LOOKS, EAGER_PERIOD = 30, 0.2
"""While the shape is undecided, the first EAGER_LOOKS looks at faces come EAGER_PERIOD seconds apart.

They come so fast because a clip may be short.
"""
RECHECK_PERIOD = 30.0
"""The seconds between looks once faces have had the right shape. Looks go on in case those were a poster's."""
MARGIN, SIDE, SMALLEST = 0.8, 80, 56
"""A look shows MARGIN around a face, scales the face to SIDE pixels, and seeks no face smaller than SMALLEST."""


class Squeezing:
    def __init__(self, front_end: FrontEnd, *, min_face: int) -> None:
        self._front_end, self._min_face = front_end, min_face
        self._votes = deque[float](maxlen=VOTERS)
        self._clue: Box | None = None
        """Where the last look found a face."""
        self._searches = cycle(front_end.stretch_leads)
        self._looks = 0
        self._looked_at = self._searched_at = -math.inf
        self.suggestion: float | None = None
        """The picture's true width, as a multiple of its height."""

    def see(self, picture: Picture, time: float, changed: Sequence[Box], faces: Sequence[Face], period: float) -> None:
        """Take the next frame, look at one face in it if that is due, and update `suggestion`.

        `period` is the seconds between two searches of what has changed, for a face that is too squeezed to find.
        """
        is_settled = self._votes.count(AS_IT_IS) >= VOTES and self._votes[-1] == AS_IT_IS
        is_eager = not is_settled and self._looks < EAGER_LOOKS
        wait = EAGER_PERIOD if is_eager else RECHECK_PERIOD if is_settled else period
        if time - self._looked_at < wait or not (is_eager or changed):
            return
        box = max(faces, key=lambda face: face.confidence).box if faces else self._clue if is_eager else None
        if box is None and changed and not is_settled and time - self._searched_at >= period:
            self._searched_at = time
            region = max(changed, key=lambda box: box.area).grown(0.25)
            box = self._surest(picture.image, region, next(self._searches), math.sqrt(2), self._min_face)[1]
        if box is not None:
            self._looks, self._looked_at = self._looks + 1, time
            self._vote(picture.image, box)
            stretch = next((each for each in self._front_end.stretch_leads if self._votes.count(each) >= VOTES), None)
            self.suggestion = stretch and stretch * picture.luma.shape[1] / picture.luma.shape[0]

    def _vote(self, image: Image, box: Box) -> None:
        """Cast a vote for the shape in which the face is clearest, unless it is poor in all shapes."""
        leads = {AS_IT_IS: 0.0, **self._front_end.stretch_leads}
        found = {each: self._surest(image, box.grown(MARGIN), each, SIDE / box.width, SMALLEST) for each in leads}
        self._clue = max(found.values(), key=lambda each: each[0])[1]
        if clear := {each: confidence - leads[each] for each, (confidence, _) in found.items() if confidence >= PROOF}:
            best = max(clear, key=clear.__getitem__)
            if clear[best] >= found[AS_IT_IS][0]:
                self._votes.append(best)

    def _surest(
        self, image: Image, region: Box, stretch: float, scale: float, smallest: int
    ) -> tuple[float, Box | None]:
        """Search a stretched region for its surest upright face.

        Returns the face's confidence and a square at its place in the image, or 0 and None.
        """
        region = region.within(image)
        across, down = scale * math.sqrt(stretch), scale / math.sqrt(stretch)
        if min(size := (round(region.width * across), round(region.height * down))) < smallest:
            return 0, None
        window = resized(image[region.slices], *size)
        face = max(self._front_end.detect(window, min_size=smallest), key=lambda face: face.confidence, default=None)
        if face is None or not is_upright(self._front_end, window, face):
            return 0, None
        (x, y), side = face.box.center, round(face.box.width / scale)
        square = Box(round(x / across - side / 2), round(y / down - side / 2), side, side)
        return face.confidence, square.moved(region.x, region.y)
