"""How much of a person's identity a network can read in one picture: the `deep` front end's quality."""

from dataclasses import dataclass

import numpy as np

from facelearn.models.projection import unit
from facelearn.pipeline.faces import Face, Image, Vectors
from facelearn.pipeline.frontends.deep.embedder import Embedder, Feeding, crop_of

WIDER = 0.93
"""The zoom of a second look at a face.

A mask or a turned head draws the landmarks together, which makes the face too large in the first look.
"""
FULL_SIZE = 100
"""The width of a face, in pixels, beyond which a larger face shows the network no more."""
CUES = 6
BROW, MUZZLE = (slice(34, 56, 2), slice(46, 66, 2)), (slice(70, 86, 2), slice(38, 74, 2))
"""The brow and the lower face, as parts of a crop.

The second takes in the nose and both cheeks, which a mask covers and a beard does not.
"""


@dataclass(frozen=True, kw_only=True)
class Looking:
    embedder: Embedder
    feeding: Feeding
    weak: float
    """The length below which a vector is weak.

    A weak vector from a still picture is averaged with that of a second look, which is wider and mirrored.
    """

    def look(self, image: Image, face: Face) -> tuple[Vectors, Vectors]:
        """Read a face, and return its unit vector and its signs.

        Quality is a weighted sum of the signs. They are the cues, followed by the unit vector.
        """
        width = max(face.box.width, face.box.height, 1)
        crop = crop_of(image, face.landmarks, width)
        raw = self.embedder.embed(crop, self.feeding)
        if face.is_still and np.linalg.norm(raw) < self.weak:
            mirrored = np.ascontiguousarray(crop_of(image, face.landmarks, width, zoom=WIDER)[:, ::-1])
            raw = (raw + self.embedder.embed(mirrored, self.feeding)) / 2
        strength = np.log(max(float(np.linalg.norm(raw)), 1e-6))
        size, turned = np.log(min(width / FULL_SIZE, 1)), np.interp(face.turn, (0.25, 0.35), (0, 1))
        cues = [1, strength, size, face.confidence, covered(crop), turned]
        return unit(raw), np.append(cues, unit(raw)).astype(np.float32)


def covered(crop: Image) -> float:
    """How likely it is that the lower face is covered, from 0 to 1.

    It goes by how far the lower face's hue is from the brow's, so in a gray picture it is always 0.
    """
    brow, muzzle = (np.log(np.median(crop[part].reshape(-1, 3), axis=0) + 10.0) for part in (BROW, MUZZLE))
    difference = muzzle - brow
    return float(np.interp(np.linalg.norm(difference - difference.mean()), (0.15, 0.25), (0, 1)))
