"""Why a photo, a clip or a recording gave no samples."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The command line reads this module, and starts without NumPy.
    from facelearn.pipeline.faces import Box


class Reason(StrEnum):
    NO_FACE = "no_face"
    SEVERAL_FACES = "several_faces"
    LOW_QUALITY = "low_quality"
    DUPLICATE = "duplicate"
    UNREADABLE = "unreadable"
    TOO_LARGE = "too_large"


class Rejected(ValueError):
    def __init__(self, reason: Reason, detail: str, boxes: Sequence["Box"] = ()) -> None:
        super().__init__(detail)
        self.reason = reason
        self.detail = detail
        self.boxes = list(boxes)

    def __reduce__(self) -> tuple[object, ...]:
        """Make the exception picklable, so that it can pass from one process to another."""
        return type(self), (self.reason, self.detail, self.boxes)
