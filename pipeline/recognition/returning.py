"""Whether a nameless face was seen a while ago. Taking the next stranger for the last is the worse error."""

import math
from collections.abc import Sequence

from facelearn.models.openset.calibration import Calibration
from facelearn.pipeline.faces import Reading
from facelearn.pipeline.recognition.grouping import CLEAR_ENOUGH


def has_returned(face: Reading, earlier: Sequence[Reading], calibration: Calibration) -> bool:
    """Whether the face is one of the earlier faces.

    It must be closer to one of them, by a margin, than it would need to be to earn a name. A poor face matches nobody,
    since poor faces all look alike.
    """
    clear = [each.vector for each in earlier if each.quality >= CLEAR_ENOUGH]
    threshold = calibration.floor + calibration.margin + calibration.growth * math.log2(max(len(clear), 1))
    return face.quality >= CLEAR_ENOUGH and any(float(face.vector @ each) >= threshold for each in clear)
