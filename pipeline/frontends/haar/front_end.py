"""The two front ends that need no download. They share Viola-Jones and alignment, and differ in their features."""

from collections.abc import Sequence
from pathlib import Path
from types import MappingProxyType

from facelearn.models.projection import unit
from facelearn.pipeline.faces import Box, Face, Image, Reading
from facelearn.pipeline.frontends.haar.alignment import Aligner
from facelearn.pipeline.frontends.haar.arrays import SHIPPED, digest, read_arrays
from facelearn.pipeline.frontends.haar.classic import ClassicSpace
from facelearn.pipeline.frontends.haar.detection import Detector
from facelearn.pipeline.frontends.haar.paper import PaperSpace
from facelearn.pipeline.frontends.haar.patches import patch_around
from facelearn.pipeline.frontends.haar.quality import quality
from facelearn.pipeline.images import lifted, squared

SPACES: dict[str, type[ClassicSpace | PaperSpace]] = {"classic": ClassicSpace, "paper": PaperSpace}


def space_type(name: str) -> type[ClassicSpace | PaperSpace]:
    if name not in SPACES:
        raise ValueError(f"there is no front end {name!r} with a projection; choose from {', '.join(SPACES)}")
    return SPACES[name]


class HaarFrontEnd:
    surely_upright = 0.85
    # Viola-Jones likes a narrow face as well as a true one, and hardly finds a wide one.
    stretch_leads = MappingProxyType({2.0: -0.1, 0.5: 0.3})
    reads_cheaply = True

    def __init__(self, name: str, projection: Path | None = None) -> None:
        kind = space_type(name)
        arrays = read_arrays(projection or SHIPPED / f"{name}.npz", name, kind.shapes)
        self._aligner = Aligner.load()
        self._detector = Detector(self._aligner)
        content = digest(*arrays.values(), self._aligner.coarse.axes, self._aligner.fine.axes)
        self.name = name
        self.space = kind.from_arrays(f"{name}-{kind.version}-{content}", arrays, is_shipped=projection is None)

    def detect(
        self,
        image: Image,
        *,
        min_size: int,
        max_size: int | None = None,
        hastily: bool = False,
        besides: Sequence[Box] = (),
    ) -> list[Face]:
        return self._detector.detect(lifted(image), min_size, max_size, besides, hastily=hastily)

    def find(self, photo: Image, *, min_size: int) -> list[Face]:
        return self._detector.find(lifted(photo), min_size)

    def relocate(self, image: Image, box: Box) -> Face | None:
        return self._detector.relocate(image, box)

    def read(self, image: Image, face: Face) -> Reading:
        # Aligning again here means that a stored sample needs only its box, whichever detector drew it.
        patch = lifted(patch_around(image, squared(face.box, image)))
        features = self.space.features(patch, self._aligner.pose(patch))
        return Reading(unit(self.space.projection(features)), quality(image, face))
