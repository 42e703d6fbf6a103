"""People's vectors stored in a quarter of their size, for finding who is near whom.

A cosine computed from them is off by about 0.003.
"""

from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from facelearn.models.projection import Floats

Labels = NDArray[np.int64]
Matches = tuple[NDArray[np.intp], Labels, Floats]
"""Three arrays with an entry for each match: the row of the queried vector, the matching label, and their cosine."""

BLOCK = 2048
"""The number of labels that share a block.

A change rewrites one block, and a search holds one block's cosines at a time.
"""
SCALE = np.float32(127)


class Sketches:
    """A searchable store of unit vectors as 8-bit codes, with any number of vectors for each label."""

    def __init__(self, dimensions: int) -> None:
        self._nothing = np.empty(0, np.int64), np.empty((0, dimensions), np.int8)
        self._blocks: dict[int, tuple[Labels, NDArray[np.int8]]] = {}

    def replace(self, labels: Collection[int], owners: Labels, vectors: Floats) -> Floats:
        """Replace the vectors of these labels, and return the vectors that they had before.

        `owners` gives the label of each new vector.
        """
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
        """Each vector's `count` best matches among those with a cosine of at least `least`."""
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
