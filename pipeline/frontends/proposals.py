"""What detectors share in sifting the faces that they propose."""

from collections.abc import Iterable

from facelearn.pipeline.faces import Box, Face

SLACK = 0.85
"""A face's box is known only roughly, so the limits on its size are widened by this factor."""
FIRST_SHARE = 1 / 32
"""The first scan of a photo looks for faces down to this share of its longer side."""


def sure(faces: list[Face]) -> list[Face]:
    return sorted((face for face in faces if face.confidence >= 0.5), key=lambda face: -face.box.area)


def distinct(faces: Iterable[Face]) -> list[Face]:
    """The faces without duplicates, surest first. Of boxes that lie in one another, only the surest is kept."""
    kept: list[Face] = []
    for face in sorted(faces, key=lambda face: -face.confidence):
        if not any(_nested(face.box, other.box) for other in kept):
            kept.append(face)
    return kept


def is_new(proposal: Box, known: Iterable[Box]) -> bool:
    return all(proposal.overlap(box) <= 0.5 for box in known)


def _nested(first: Box, second: Box) -> bool:
    return first.shared_area(second) > 0.4 * min(first.area, second.area)
