"""Which way up a picture is, judged by its faces.

Detectors find some upside-down faces too, but the features of such faces are noise, and all alike. If one is enrolled,
strangers get its name. The detector is surer of the same face once it is turned upright, and that is how an upside-down
face is told from an upright one.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from facelearn.pipeline.faces import Box, Face, Image
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.images import resized, squared, turned, window_of

TURNS = (180, 90, 270)
"""The turns to try, in degrees clockwise, likeliest first."""
CERTAIN = 0.76
"""A photo that has an upright face of this confidence is not tried in any other turn."""
CONVINCING = 0.55
LEAD = 0.03
"""To overrule the picture as it came, a turned face needs the confidence CONVINCING, and LEAD more than it had."""
THUMBNAIL, SMALLEST = 960, 32
"""The longer side at which other turns of a photo are tried, and the smallest face looked for there."""
CLOSE_UP, AROUND = 200, 1.5
"""The side of a close-up of one face, and the margin around the face.

The margin matters because an upside-down chin and collar can pass for a smaller face.
"""


@dataclass(frozen=True)
class Upright:
    """A photo that is turned so that its faces are upright, and those faces."""

    photo: Image
    faces: list[Face]
    degrees: int

    def as_sent(self, box: Box) -> Box:
        """Map a box in the upright photo back to the photo as it was sent."""
        height, width = self.photo.shape[:2]
        for _ in range(self.degrees // 90):
            box, height, width = Box(box.y, width - box.x - box.width, box.height, box.width), width, height
        return box


def find_upright(front_end: FrontEnd, photo: Image, *, min_size: int) -> Upright:
    def upright(degrees: int) -> Upright:
        image = turned(photo, degrees)
        faces = front_end.find(image, min_size=min_size)
        return Upright(image, [face for face in faces if is_upright(front_end, image, face)], degrees)

    as_sent = upright(0)
    if degrees := _better_turn(front_end, photo, surest(as_sent.faces), min_size):
        return max(as_sent, upright(degrees), key=lambda each: surest(each.faces))
    return as_sent


def turn_of_clip(front_end: FrontEnd, frames: Sequence[Image], *, min_size: int) -> int:
    """The degrees by which a clip must be turned to be upright, or 0.

    It is judged from a few frames of a clip in which no upright face was found.
    """
    votes = Counter(filter(None, (_better_turn(front_end, frame, 0, min_size) for frame in frames)))
    return next((degrees for degrees, count in votes.most_common(1) if 3 * count > len(frames)), 0)


def is_upright(front_end: FrontEnd, image: Image, face: Face) -> bool:
    if face.confidence >= front_end.surely_upright:
        return True
    close_up, side = window_of(image, squared(face.box, image).grown(AROUND), CLOSE_UP), CLOSE_UP / (1 + 2 * AROUND)
    middle = Box(0, 0, round(side), round(side)).moved(round(AROUND * side), round(AROUND * side))
    for degrees in TURNS:
        found = front_end.detect(turned(close_up, degrees), min_size=round(0.9 * side), max_size=round(2 * side))
        rivals = (rival for rival in found if rival.box.shared_area(middle) > middle.area / 5)
        if surest(rivals) > face.confidence + LEAD:
            return False
    return True


def _better_turn(front_end: FrontEnd, photo: Image, confidence: float, min_size: int) -> int:
    if confidence >= CERTAIN or not photo.size:
        return 0
    scale = min(THUMBNAIL / max(photo.shape), 1)
    small = resized(photo, *(max(round(side * scale), 1) for side in photo.shape[1::-1]))
    best, to_beat = 0, max(confidence + LEAD, CONVINCING)
    for degrees in TURNS:
        found = surest(front_end.find(turned(small, degrees), min_size=max(round(min_size * scale), SMALLEST)))
        if found > to_beat:
            best, to_beat = degrees, found
        if found >= CERTAIN:
            break
    return best


def surest(faces: Iterable[Face]) -> float:
    return max((face.confidence for face in faces), default=0)
