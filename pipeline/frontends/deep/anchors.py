"""Reads YuNet's outputs: at each of three strides, every cell of the picture proposes one face."""

from collections.abc import Mapping

import cv2
import numpy as np

from facelearn.pipeline.faces import Vectors

STRIDES = (8, 16, 32)
SAME_FACE = 0.3
"""The overlap above which two boxes show the same face. Only the surer box is kept."""


def rows_of(outputs: Mapping[str, Vectors], width: int, least: float) -> Vectors:
    """A row for each face that scores at least `least`.

    A row holds x, y, width and height, the five landmarks' x and y, and the score.
    """
    found = []
    for stride in STRIDES:
        squares = outputs[f"cls_{stride}"].ravel() * outputs[f"obj_{stride}"].ravel()
        if len(cells := np.flatnonzero(squares >= least**2)):
            corners = np.stack(np.divmod(cells, width // stride)[::-1], axis=1)
            boxes = outputs[f"bbox_{stride}"].reshape(-1, 4)[cells]
            sides = np.exp(boxes[:, 2:])
            landmarks = outputs[f"kps_{stride}"].reshape(-1, 10)[cells] + np.tile(corners, 5)
            places = stride * np.hstack([corners + boxes[:, :2] - sides / 2, sides, landmarks])
            found.append(np.column_stack([places, np.sqrt(squares[cells])]))
    rows = np.concatenate(found or [np.empty((0, 15))]).astype(np.float32)
    kept = cv2.dnn.NMSBoxes(rows[:, :4].astype(int).tolist(), rows[:, 14].tolist(), least, SAME_FACE)
    return rows[np.asarray(kept, np.intp)]
