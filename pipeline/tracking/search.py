"""Runs the detector on the parts of a frame that matter: near known faces, and where something has changed."""

from collections.abc import Iterable, Sequence

from facelearn.pipeline.faces import Box, Face, Image
from facelearn.pipeline.frontends.orientation import is_upright
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.tracking.motion import Region
from facelearn.pipeline.tracking.zones import Zone, is_watched

NEAR, STEP = 0.5, 1.2
"""The margins within which a known face is looked for, in its widths: at first, and if it is not found there.

Someone who walks across moves by almost one width in a tenth of a second.
"""


class Search:
    def __init__(self, front_end: FrontEnd, *, min_face: int) -> None:
        self._front_end = front_end
        self._min_face = min_face
        self.has_ignored = False
        """Whether the search has found a face outside the zones."""

    def scan(
        self,
        image: Image,
        expected: Sequence[Box],
        changed: Sequence[Region],
        zones: Sequence[Zone],
        *,
        confirmed: Sequence[Box],
        fresh: Sequence[Box] = (),
        known: Sequence[Box] = (),
        hastily: bool = False,
    ) -> list[Face]:
        """Find the faces near the `expected` boxes and in the `changed` regions, within the zones.

        `fresh` are the expected faces that the last frame showed. They can be no more than a step away. `confirmed` are
        those that have been found upright often enough to be spared that check. `known` faces have been found in
        another way, and are left out.
        """
        faces = list(map(Face, known))
        for box in expected:
            if not any(box.overlap(face.box) > 0.5 for face in faces):
                smallest, count = max(round(box.width * 0.75), self._min_face), len(faces)
                largest = max(round(box.width * 1.55), smallest + 8)
                self._look(image, box.grown(NEAR), smallest, largest, faces, hastily=bool(fresh))
                if len(faces) == count and box in fresh:
                    self._look(image, box.grown(STEP), smallest, largest, faces)
        for region, smallest in changed:
            self._look(image, region, max(smallest, self._min_face), None, faces, hastily=hastily)
        del faces[: len(known)]
        watched = [face for face in faces if is_watched(zones, face.box, image)]
        self.has_ignored |= len(watched) < len(faces)
        return [face for face in watched if is_among(face.box, confirmed) or is_upright(self._front_end, image, face)]

    def _look(
        self,
        image: Image,
        region: Box,
        min_size: int,
        max_size: int | None,
        faces: list[Face],
        *,
        hastily: bool = False,
    ) -> None:
        """Add the faces in the region that are not in the list yet."""
        region = region.within(image)
        if min(region.width, region.height) < min_size:
            return
        besides = tuple(face.box.moved(-region.x, -region.y) for face in faces if face.box.shared_area(region))
        for found in self._front_end.detect(
            image[region.slices], min_size=min_size, max_size=max_size, hastily=hastily, besides=besides
        ):
            face = found.moved(region.x, region.y)
            if not is_among(face.box, (other.box for other in faces)):
                faces.append(face)


def is_among(box: Box, others: Iterable[Box]) -> bool:
    """Whether one of the other boxes is around the same face as this box."""
    return any(box.shared_area(other) >= min(box.area, other.area) / 2 for other in others)
