"""The front end for turned heads and changing light: YuNet, five-point alignment, and SFace or another embedder."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Self

import numpy as np

from facelearn.models.openset.calibration import Calibration
from facelearn.pipeline.faces import Box, Face, Image, Reading, Vectors
from facelearn.pipeline.frontends.deep.embedder import Embedder
from facelearn.pipeline.frontends.deep.legibility import Looking
from facelearn.pipeline.frontends.deep.profiles import SHIPPED, Profile, beside
from facelearn.pipeline.frontends.deep.yunet import YuNet
from facelearn.pipeline.images import squared
from facelearn.pipeline.inference.model_files import SFACE, YUNET, sha256_of
from facelearn.pipeline.inference.protocols import Runtime

VERSION = 3
USUAL_LANDMARKS = ((-0.195, -0.11), (0.195, -0.11), (0.0, 0.112), (-0.166, 0.272), (0.166, 0.272))
"""Where the landmarks lie in an average box, in box sides from its center."""


@dataclass(frozen=True, slots=True)
class DeepSpace:
    id: str
    dimensions: int
    same_track: float
    same_visit: float
    calibration: Calibration

    @classmethod
    def of(cls, profile: Profile) -> Self:
        """The feature space that a profile describes.

        Stored vectors and qualities stay valid for as long as the space's id is the same. The thresholds have no part
        in the id.
        """
        reading = profile.model_dump_json(include={"sha256", "feeding", "weak", "legibility"})
        id = f"deep-{VERSION}-{YUNET.sha256[:8]}{hashlib.sha256(reading.encode()).hexdigest()[:8]}"
        return cls(id, profile.dimensions, profile.same_track, profile.same_visit, profile.gate)

    def learner_input(self, vectors: Vectors) -> Vectors:
        # A unit vector's values spread by 1/√d, so this keeps four standard deviations either side.
        return np.asarray(np.clip(0.5 + vectors * (self.dimensions**0.5 / 8), 0, 1), np.float32)


class DeepFrontEnd:
    name = "deep"
    surely_upright = 0.76
    stretch_leads = MappingProxyType({2.0: 0.06, 0.5: 0.04})
    reads_cheaply = False

    def __init__(self, model_dir: Path, embedder: Path | None, runtime: Runtime) -> None:
        self._detector = YuNet(YUNET.checked(model_dir), runtime)
        profile = _calibration_of(embedder) if embedder else Profile.read(SHIPPED)
        network = Embedder(embedder or SFACE.checked(model_dir), runtime)
        self._looking = Looking(embedder=network, feeding=profile.feeding, weak=profile.weak)
        self._legibility = np.array(profile.legibility, np.float32)
        self.space = DeepSpace.of(profile)

    def detect(
        self,
        image: Image,
        *,
        min_size: int,
        max_size: int | None = None,
        hastily: bool = False,
        besides: Sequence[Box] = (),
    ) -> list[Face]:
        return self._detector.detect(image, min_size, max_size, besides)

    def find(self, photo: Image, *, min_size: int) -> list[Face]:
        return self._detector.find(photo, min_size)

    def relocate(self, image: Image, box: Box) -> Face | None:
        return self._detector.examine(image, box, twice=True)

    def read(self, image: Image, face: Face) -> Reading:
        vector, signs = self._looking.look(image, face if face.landmarks else self._marked(image, face.box))
        return Reading(vector, float(np.clip(signs @ self._legibility, 0, 1)))

    def _marked(self, image: Image, box: Box) -> Face:
        """A face with landmarks, for a box that something else drew.

        If the detector finds no face there, the landmarks are put in their usual places.
        """
        if face := self.relocate(image, box):
            return face
        square = squared(box, image)
        x, y = square.center
        return Face(
            box, 0, tuple((x + across * square.width, y + down * square.width) for across, down in USUAL_LANDMARKS)
        )


def _calibration_of(embedder: Path) -> Profile:
    """Read the calibration that lies beside a user's embedder. Raises ValueError unless it was made for that file.

    Another network's cosines mean something else, so SFace's thresholds could name everybody.
    """
    remedy = f"run `facelearn calibrate DIR --embedder {embedder}`"
    try:
        sha256 = sha256_of(embedder)
        if not beside(embedder).exists():
            raise ValueError(f"the embedder {embedder} has no calibration; {remedy}")
        profile = Profile.read(beside(embedder))
    except OSError as error:
        raise ValueError(f"{error.filename} cannot be read: {error.strerror}") from None
    if profile.sha256 != sha256:
        raise ValueError(f"the calibration {beside(embedder)} was made for another network; {remedy}")
    return profile
