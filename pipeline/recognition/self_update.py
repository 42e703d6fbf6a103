"""Which frames of a named visit may become samples without anybody having approved them."""

import numpy as np

from facelearn.models.projection import unit
from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.shots import Shot

LENT = 4
FAMILIAR = 0.8
"""A frame with this cosine to one of the person's samples shows nothing new."""
LEARNED_QUALITY = 0.79
"""The highest quality that a learned sample counts as having.

Such a sample shares its camera and its pose with strangers.
"""


def lent(
    approved: Recognizer, label: int, evidence: tuple[Vectors, list[float]], spare: list[Shot], own: Vectors
) -> list[Shot]:
    """The shots among `spare` that may become new samples of this person.

    They must surely show the person, and show something that `own`, all the person's samples, do not. The `approved`
    recognizer knows no learned sample, so one mistake cannot vouch for the next.
    """
    decision = approved.decide(*evidence)
    if not spare or decision.label != label or not decision.is_beyond_doubt:
        return []
    vectors = np.stack([shot.vector for shot in spare])
    belongs = vectors @ unit(evidence[0].sum(axis=0)) >= approved.space.same_visit
    belongs &= approved.could_be(label, vectors, [shot.quality for shot in spare])
    novelty = np.where(belongs, FAMILIAR - (vectors @ own.T).max(axis=1), 0)
    chosen: list[Shot] = []
    while len(chosen) < LENT and novelty.max() > 0:
        chosen.append(spare[novelty.argmax()])
        novelty = np.minimum(novelty, FAMILIAR - vectors @ chosen[-1].vector)
    return chosen
