"""People's vectors in a quarter of their size, for finding who is near whom. A cosine is off by about 0.003."""

from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from facelearn.models.projection import Floats

Labels = NDArray[np.int64]
Matches = tuple[NDArray[np.intp], Labels, Floats]
"""For each, the row of the vector that was asked about, the label that it matches, and their cosine."""

BLOCK = 2048
"""So many labels share a block. A change rewrites one block, and a search holds one block's cosines at a time."""
SCALE = np.float32(127)


class Sketches:
    """Any number of unit vectors for each label."""

    def __init__(self, dimensions: int) -> None:
        self._nothing = np.empty(0, np.int64), np.empty((0, dimensions), np.int8)
        self._blocks: dict[int, tuple[Labels, NDArray[np.int8]]] = {}

    def replace(self, labels: Collection[int], owners: Labels, vectors: Floats) -> Floats:
        """Gives these people those of the vectors that they own, and no others. Returns what they had before."""
        codes, earlier = np.rint(SCALE * vectors).astype(np.int8), [self._nothing[1]]
        for number in {label // BLOCK for label in labels}:
            old_owners, old_codes = self._blocks.get(number, self._nothing)
            leaves, joins = np.isin(old_owners, list(labels)), owners // BLOCK == number
            earlier.append(old_codes[leaves])
            self._blocks[number] = (
                np.concatenate([old_owners[~leaves], owners[joins]]),
                np.concatenate([old_codes[~leaves], codes[joins]]),
            )
        return np.asarray(np.concatenate(earlier) / SCALE, np.float32)

    def near(self, vectors: Floats, least: float) -> set[int]:
        """Everybody who has at least this cosine to any of the vectors."""
        return {label for _, labels, _ in self._matches(vectors, least) for label in labels.tolist()}

    def nearest(self, vectors: Floats, least: float, count: int) -> Matches:
        """Each vector's best matches of at least this cosine."""
        rows, labels, cosines = np.empty(0, np.intp), np.empty(0, np.int64), np.empty(0, np.float32)
        for more in self._matches(vectors, least):
            rows, labels, cosines = np.append(rows, more[0]), np.append(labels, more[1]), np.append(cosines, more[2])
            order = np.lexsort((-cosines, rows))
            ranks = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
            kept = order[ranks < count]
            rows, labels, cosines = rows[kept], labels[kept], cosines[kept]
        return rows, labels, cosines

    def _matches(self, vectors: Floats, least: float) -> Iterator[Matches]:
        scaled = vectors / SCALE
        for owners, codes in self._blocks.values():
            cosines = scaled @ codes.astype(np.float32).T
            rows, columns = np.unravel_index(np.flatnonzero(cosines >= least), cosines.shape)
            yield rows, owners[columns], cosines[rows, columns]
