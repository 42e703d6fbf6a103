"""Whether a recorder squeezes its picture to half its width or height, and does not say so.

A squeezed face is often still found, but it resembles nobody. The detector is surer of it once it is stretched back.
"""

import math
from collections import deque
from collections.abc import Sequence
from itertools import cycle

from facelearn.pipeline.faces import Box, Face, Image
from facelearn.pipeline.frontends.orientation import is_upright
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import Picture, resized
from facelearn.pipeline.media.aspects import stretched

AS_IT_IS = 1.0
STRETCHES = {2.0: 0.08, 0.5: 0.04}
"""Factors on a picture's width against its height, and how much surer each must make the detector.

One that overshoots a slighter squeeze gains less than that.
"""
PROOF, BEYOND_DOUBT = 0.7, 0.8
"""Confidences: of a face that counts, and of one that is hardly ever squeezed."""
VOTES, VOTERS = 3, 5
"""So many of the latest faces decide."""
EAGER_LOOKS, EAGER_PERIOD = 40, 0.2
"""The first looks at faces come so many seconds apart, since a clip may be short."""


class Squeezing:
    def __init__(self, front_end: FrontEnd, *, min_face: int) -> None:
        self._front_end, self._min_face = front_end, min_face
        self._votes = deque[float | None](maxlen=VOTERS)
        self._clue: Box | None = None
        """Where the last look found a face."""
        self._searches = cycle(STRETCHES)
        self._looks = 0
        self._looked_at = self._searched_at = -math.inf
        self.suggestion: float | None = None
        """The picture's true width, as a multiple of its height."""

    def see(self, picture: Picture, time: float, changed: Sequence[Box], faces: Sequence[Face], period: float) -> None:
        """`period` is the seconds between two searches of what has changed. Faces of the right shape end it all."""
        is_eager = self._looks < EAGER_LOOKS
        is_due = time - self._looked_at >= (EAGER_PERIOD if is_eager else period) and (is_eager or bool(changed))
        if not is_due or self._votes.count(AS_IT_IS) >= VOTES:
            return
        face = max(faces, key=lambda face: face.confidence, default=None)
        box = face.box if face else self._clue
        if box is None and changed and time - self._searched_at >= period:
            self._searched_at = time
            region = max(changed, key=lambda box: box.area).grown(0.25)
            box = self._surest(picture.image, region, next(self._searches), self._min_face)[1]
        if box is None:
            return
        self._looks, self._looked_at = self._looks + 1, time
        if face and face.confidence >= BEYOND_DOUBT:
            self._votes.append(AS_IT_IS)
        else:
            self._vote(picture.image, box)
        height, width = picture.luma.shape
        self.suggestion = next((each * width / height for each in STRETCHES if self._votes.count(each) >= VOTES), None)

    def _vote(self, image: Image, box: Box) -> None:
        """For the shape in which the face is clearest: None if that is a close thing, and not at all if it is poor."""
        region, smallest = box.grown(1), round(0.6 * box.width)
        found = {stretch: self._surest(image, region, stretch, smallest) for stretch in (AS_IT_IS, *STRETCHES)}
        best = max(found, key=lambda stretch: found[stretch][0])
        confidence, self._clue = found[best]
        if confidence >= PROOF:
            self._votes.append(best if confidence >= found[AS_IT_IS][0] + STRETCHES.get(best, 0) else None)

    def _surest(self, image: Image, region: Box, stretch: float, min_size: int) -> tuple[float, Box | None]:
        """The confidence of the surest upright face in the stretched region, and a square at its place in the image."""
        region = region.within(image)
        if not region.area:
            return 0, None
        window = resized(image[region.slices], *stretched(region.width, region.height, stretch))
        face = max(self._front_end.detect(window, min_size=min_size), key=lambda face: face.confidence, default=None)
        if face is None or not is_upright(self._front_end, window, face):
            return 0, None
        across, down = region.width / window.shape[1], region.height / window.shape[0]
        (x, y), side = face.box.center, round(face.box.width * math.sqrt(across * down))
        square = Box(round(x * across - side / 2), round(y * down - side / 2), side, side)
        return face.confidence, square.moved(region.x, region.y)
