"""Whether a camera hangs the right way up, and its picture has the right shape."""

import math
from collections import Counter
from collections.abc import Sequence

from facelearn.pipeline.faces import Box, Face, Image
from facelearn.pipeline.frontends.orientation import TURNS, is_upright, surest
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import Picture, turned
from facelearn.pipeline.tracking.squeezing import Squeezing


class Mounting:
    """Finds out that a camera is mounted upside down or sideways, by searching some of what changes in other turns."""

    EAGER_SECONDS = 600
    """The first seconds, in which other turns are tried every 3 seconds, and not every 30 as later.

    Somebody is probably setting the camera up at that time.
    """
    VOTES = 3
    PROOF = 0.7
    """The confidence from which a face counts, whether it is upright or turned. One upright face ends the search."""

    def __init__(self, front_end: FrontEnd, *, min_face: int) -> None:
        self._front_end, self._min_face = front_end, min_face
        self._votes: Counter[int] = Counter()
        self._clue: tuple[Box, int] | None = None
        """Where and in which turn the last look found a face."""
        self._began_at, self._due = math.inf, -math.inf
        self._is_upright = False
        self.suggestion: int | None = None
        """The degrees clockwise that would make the camera's faces upright, once that is known."""
        self.squeezing = Squeezing(front_end, min_face=min_face)

    def see(self, picture: Picture, time: float, changed: Sequence[Box], upright: Sequence[Face]) -> None:
        self._began_at = min(self._began_at, time)
        period = 3 if time - self._began_at < self.EAGER_SECONDS else 30
        self.squeezing.see(picture, time, changed, upright, period)
        if surest(upright) >= self.PROOF:
            self._is_upright, self.suggestion = True, None
        if self._is_upright or self.suggestion or upright:
            return
        looks = [self._clue] if self._clue else []
        if not looks and changed and time >= self._due:
            self._due = time + period
            looks = [(max(changed, key=lambda box: box.area).grown(0.25), degrees) for degrees in TURNS]
        self._clue = next((look for look in looks if self._shows_a_face(picture.image, *look)), None)
        if self._clue:
            self._votes[degrees := self._clue[1]] += 1
            self.suggestion = degrees if self._votes[degrees] >= self.VOTES else None

    def _shows_a_face(self, image: Image, region: Box, degrees: int) -> bool:
        window = turned(image[region.within(image).slices], degrees)
        faces = self._front_end.detect(window, min_size=self._min_face)
        return any(face.confidence >= self.PROOF and is_upright(self._front_end, window, face) for face in faces)
