"""Finds people with FastestDet (Xuehao Ma, 2022), in which every cell of a coarse grid proposes one thing."""

from pathlib import Path

import cv2
import numpy as np

from facelearn.pipeline.bodies.protocols import SURE, Body
from facelearn.pipeline.faces import Box, Image, Vectors
from facelearn.pipeline.images import color, halved_to, lifted
from facelearn.pipeline.inference.model_files import FASTESTDET
from facelearn.pipeline.inference.protocols import Runtime

SIDE = 352
"""The side, in pixels, of the square that every picture is squeezed to."""
DOUBTFUL, CERTAIN = 0.45, 0.65
"""The network's scores that are enough to continue a track, and enough to begin one."""
SAME_BODY = 0.45
"""The overlap above which two boxes show the same body. Only the surer box is kept."""


class FastestDet:
    def __init__(self, model_dir: Path, runtime: Runtime) -> None:
        self._network = runtime.load(FASTESTDET.checked(model_dir))

    def detect(self, image: Image) -> list[Body]:
        pixels = cv2.dnn.blobFromImage(color(lifted(halved_to(image, SIDE, SIDE))), 1 / 255)
        (maps,) = self._network(np.asarray(pixels, np.float32)).values()
        boxes, scores = _people_in(maps[0], *image.shape[1::-1])
        kept = cv2.dnn.NMSBoxes(boxes, scores, DOUBTFUL, SAME_BODY)
        bodies = (Body(Box(*boxes[n]).within(image), _confidence(scores[n])) for n in np.asarray(kept, int).tolist())
        return [body for body in bodies if body.box.area]


def _people_in(maps: Vectors, width: int, height: int) -> tuple[list[list[int]], list[float]]:
    """The boxes and scores of the people in the network's output maps.

    The maps are objectness, the center's offset, the box's size, and then COCO's classes, with people first.
    """
    scores = maps[0] ** 0.6 * maps[5] ** 0.4
    rows, columns = np.nonzero(scores >= DOUBTFUL)
    is_person = maps[5:, rows, columns].argmax(axis=0) == 0
    rows, columns = rows[is_person], columns[is_person]
    cells = maps[:, rows, columns]
    centers = (np.stack([columns, rows]) + np.tanh(cells[1:3])) / np.array(scores.shape[::-1])[:, None]
    sides = 1 / (1 + np.exp(-cells[3:5]))
    boxes = np.vstack([centers - sides / 2, sides]).T * (width, height, width, height)
    return boxes.round().astype(int).tolist(), scores[rows, columns].tolist()


def _confidence(score: float) -> float:
    return float(np.interp(score, (0, CERTAIN, 1), (0, SURE, 1)))
