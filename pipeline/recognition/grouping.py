"""Decides which unknown visits show the same stranger. A wrong merge is worse than a split.

Two strangers are one if the mean cosine over all pairs of their faces is high enough (average linkage). A face that
resembles two people therefore joins one of them, and does not chain them together.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from facelearn.models.openset.calibration import Calibration
from facelearn.pipeline.faces import Vectors

CLEAR_ENOUGH = 0.5
"""The quality from which a face is matched to a stranger. Poorer faces resemble each other, whoever they show."""
CLOSEST = 6
CODED_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class GroupMember:
    """One of a stranger's visits, with what is needed to match it."""

    vector: Vectors
    camera_id: str
    first_seen: float
    last_seen: float

    def is_beside(self, other: "GroupMember") -> bool:
        together = min(self.last_seen, other.last_seen) - max(self.first_seen, other.first_seen)
        return self.camera_id == other.camera_id and together >= 0


class Centers:
    """Each stranger's mean vector, for finding the few strangers that a face may belong to.

    A search reads all the means, so they are kept in bytes. That moves a cosine by about 0.004.
    """

    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._means = np.zeros((16, dimensions + 1), np.uint8)
        self._rows: dict[str, int] = {}
        self._ids: list[str] = []

    @classmethod
    def of(cls, dimensions: int, faces: Iterable[tuple[Sequence[str], Vectors]]) -> Self:
        """Build the means from any number of tables, in which each face has its stranger's id."""
        self, counts = cls(dimensions), Counter[int]()
        sums = np.zeros((0, dimensions), np.float32)
        for ids, vectors in faces:
            rows = [self._row(id) for id in ids]
            sums.resize((len(self._means), dimensions), refcheck=False)
            np.add.at(sums, rows, vectors)
            counts.update(rows)
        sums[list(counts)] /= np.array(list(counts.values()), np.float32)[:, None]
        for start in range(0, len(counts), CODED_AT_ONCE):
            self._means[start : start + CODED_AT_ONCE] = _in_bytes(sums[start : start + CODED_AT_ONCE])
        return self

    def put(self, id: str, vectors: Sequence[Vectors]) -> None:
        row = self._row(id)
        mean = np.mean(vectors, axis=0) if vectors else np.zeros(self._dimensions, np.float32)
        self._means[row] = _in_bytes(mean[None])

    def _row(self, id: str) -> int:
        if (row := self._rows.setdefault(id, len(self._ids))) == len(self._ids):
            self._ids.append(id)
        if row == len(self._means):
            self._means = np.vstack([self._means, np.zeros_like(self._means)])
        return row

    def closest(self, vector: Vectors) -> list[str]:
        if len(self._ids) <= CLOSEST:
            return list(self._ids)
        face, means = _in_bytes(vector[None]), self._means[: len(self._ids)]
        _, rows = cv2.batchDistance(face, means, cv2.CV_32S, normType=cv2.NORM_L2SQR, K=CLOSEST)
        return [self._ids[row] for row in map(int, rows.ravel())]


def _in_bytes(means: Vectors) -> NDArray[np.uint8]:
    """Code the means as bytes, with one more column that brings each to unit length.

    The mean that is nearest to a face is then the one that has the highest product with it.
    """
    rest = np.sqrt(np.maximum(1 - np.square(means).sum(axis=1, keepdims=True), 0))
    return np.asarray(np.rint(128 + 127 * np.hstack([means, rest])), np.uint8)


def joined_by(new: GroupMember, groups: Mapping[str, Sequence[GroupMember]], calibration: Calibration) -> list[str]:
    """The ids of the strangers who are the same person as this visit, closest first."""
    together, joined = [new], list[str]()
    left = {id: np.mean([member.vector for member in members], axis=0) for id, members in groups.items() if members}
    while left:
        mean = np.mean([member.vector for member in together], axis=0)
        linkage, id = max((float(mean @ other), id) for id, other in left.items())
        if linkage < calibration.floor:
            break
        del left[id]
        if not any(own.is_beside(other) for own in together for other in groups[id]):
            together += groups[id]
            joined.append(id)
    return joined
