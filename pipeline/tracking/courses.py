"""Where somebody's box has been in the last second, and what that says of where they are going."""

from collections import deque
from statistics import median

from facelearn.pipeline.faces import Box

SECONDS = 1.0
GROWTH = 1.1
"""The factor by which a box must widen within SECONDS to count as coming closer."""
LATELY = 0.3
"""The number of latest seconds over which a speed is measured."""


class Course:
    def __init__(self) -> None:
        self._boxes: deque[tuple[float, Box]] = deque()

    def note(self, time: float, box: Box) -> None:
        self._boxes.append((time, box))
        while len(self._boxes) > 1 and self._boxes[1][0] <= time - SECONDS:
            self._boxes.popleft()

    @property
    def is_approaching(self) -> bool:
        return bool(self._boxes) and self._boxes[-1][1].width >= GROWTH * self._boxes[0][1].width

    @property
    def usual_width(self) -> float:
        return median(box.width for _, box in list(self._boxes)[-3:])

    def ahead(self, seconds: float) -> Box:
        """Where the last box will be after this many seconds, if it keeps its speed."""
        now, box = self._boxes[-1]
        then, before = next((each for each in reversed(self._boxes) if each[0] <= now - LATELY), self._boxes[0])
        factor = seconds / max(now - then, LATELY)
        return box.moved(*(round(factor * (to - since)) for to, since in zip(box.center, before.center, strict=True)))
