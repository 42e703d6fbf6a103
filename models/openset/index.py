"""An index of everybody's samples, in memory.

The cost of changing a person depends only on that person's samples. A search costs one matrix product.
"""

import threading
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facelearn.models.openset.looks import Candidates, Looks, given
from facelearn.models.projection import Floats

SHORTLIST = 128
"""The number of people whom a face is judged against. They are those whose means are nearest to it."""
SPARE = 1.25


class SampleTable(NamedTuple):
    """Samples as columns, with one row for each sample."""

    serials: NDArray[np.int64]
    labels: NDArray[np.int64]
    vectors: Floats
    qualities: Floats
    is_approved: NDArray[np.bool_]

    @classmethod
    def of(cls, vectors: Floats, labels: ArrayLike, qualities: ArrayLike | None = None) -> "SampleTable":
        ids = np.asarray(labels, np.int64)
        return cls(np.arange(len(ids)), ids, vectors, given(qualities, len(ids)), np.ones(len(ids), bool))

    def take(self, rows: NDArray[Any]) -> "SampleTable":
        return SampleTable(*(column[rows] for column in self))


class _Summaries(NamedTuple):
    """What the index knows of each person, as columns, with one row for each person."""

    labels: NDArray[np.int64]
    starts: NDArray[np.intp]
    counts: NDArray[np.intp]
    means: Floats
    poorness: Floats
    clearest: Floats
    clearest_poorness: Floats


class GalleryIndex:
    """Holds everybody's samples, and finds the people nearest to a face. Threads may share it."""

    def __init__(self, dimensions: int) -> None:
        vectors, floats, whole = np.empty((0, dimensions), np.float32), np.empty(0, np.float32), np.empty(0, np.int64)
        self._samples, self._used = SampleTable.of(vectors, []), 0
        self._people = _Summaries(whole, whole, whole, vectors, floats, vectors, floats)
        self._slots: dict[int, int] = {}
        self._sum = np.zeros(dimensions)
        self._left_out = 0
        self._lock = threading.Lock()
        self.version = 0
        """A counter that rises with each change."""

    @classmethod
    def of(cls, samples: SampleTable) -> Self:
        index = cls(samples.vectors.shape[1])
        index.replace((), samples)
        return index

    def __len__(self) -> int:
        return len(self._slots)

    def replace(self, labels: Iterable[int], samples: SampleTable) -> None:
        """Replace people's samples with the given ones.

        Everybody in `labels`, and everybody who owns one of the samples, first loses all their old samples.
        """
        samples = samples.take(np.argsort(samples.labels, kind="stable"))
        new = Candidates.of(samples.vectors, samples.labels, samples.qualities) if len(samples.labels) else None
        with self._lock:
            for label in {*labels, *samples.labels.tolist()}:
                if label in self._slots:
                    self._remove(label)
            if new is not None:
                self._append(new, samples)
            self.version += 1

    def nearest(self, face: Floats, count: int = SHORTLIST) -> Candidates | None:
        """The `count` people whose means are nearest to the face, or None if nobody is enrolled."""
        with self._lock:
            people, size = self._people, len(self._slots)
            if not size:
                return None
            slots = np.arange(size) if size <= count else np.argpartition(people.means[:size] @ face, -count)[-count:]
            slots = slots[np.argsort(people.labels[slots])]
            own = _Summaries._make(column[slots] for column in people)
            rows, each = _rows(own.starts, own.counts), np.ones_like(own.counts)
            others = size + self._left_out - len(slots)
            return Candidates(
                own.labels,
                Looks.singly(self._samples.vectors[rows], self._samples.qualities[rows], own.counts),
                Looks(own.means, own.poorness, each),
                Looks(own.clearest, own.clearest_poorness, each),
                self._samples.qualities[rows],
                others,
                (self._sum - own.means.sum(axis=0)).astype(np.float32) if others else None,
            )

    def around(self, faces: Iterable[Floats]) -> "GalleryIndex":
        """A small copy of the index that may be edited, and that answers for these faces as this index does.

        It holds only the people near the faces.
        """
        shortlists = filter(None, map(self.nearest, faces))
        part = GalleryIndex.of(self.samples_of({label for near in shortlists for label in near.labels.tolist()}))
        with self._lock:
            part._sum, part._left_out = self._sum.copy(), len(self) + self._left_out - len(part)
        return part

    def samples_of(self, labels: Iterable[int] | None = None) -> SampleTable:
        """The samples of these people, or of everybody if no labels are given. Unknown labels are skipped."""
        with self._lock:
            slots = [
                self._slots[label] for label in (self._slots if labels is None else labels) if label in self._slots
            ]
            return self._samples.take(_rows(self._people.starts[slots], self._people.counts[slots]))

    def _remove(self, label: int) -> None:
        """Remove a person, and overwrite their vectors with zeros. The last person moves into the gap."""
        slot, people, last = self._slots.pop(label), self._people, len(self._slots)
        self._samples.vectors[people.starts[slot] : people.starts[slot] + people.counts[slot]] = 0
        self._sum -= people.means[slot]
        if slot != last:
            self._slots[int(people.labels[last])] = slot
        for column in people:
            column[slot], column[last] = column[last], 0

    def _append(self, new: Candidates, samples: SampleTable) -> None:
        size, counts = len(self._slots), new.samples.counts
        if size + len(counts) > len(self._people.labels):
            self._people = _Summaries._make(_roomy(column[:size], len(counts)) for column in self._people)
        if self._used + len(samples.labels) > len(self._samples.labels):  # This also closes the gaps.
            kept = self._people.counts[:size]
            rows = _rows(self._people.starts[:size], kept)
            self._samples = SampleTable._make(_roomy(column[rows], len(samples.labels)) for column in self._samples)
            self._people.starts[:size], self._used = kept.cumsum() - kept, len(rows)
        means = new.means.vectors, new.means.poorness, new.clearest.vectors, new.clearest.poorness
        summaries = new.labels, self._used + counts.cumsum() - counts, counts, *means
        _write(self._people, size, summaries)
        _write(self._samples, self._used, samples)
        self._slots.update(zip(new.labels.tolist(), range(size, size + len(counts)), strict=True))
        self._used += len(samples.labels)
        self._sum += new.means.vectors.sum(axis=0, dtype=np.float64)


def _write(columns: Iterable[NDArray[Any]], first: int, values: Iterable[NDArray[Any]]) -> None:
    for column, value in zip(columns, values, strict=True):
        column[first : first + len(value)] = value


def _rows(starts: NDArray[np.intp], counts: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.asarray(np.arange(counts.sum()) + (starts - (counts.cumsum() - counts)).repeat(counts), np.intp)


def _roomy(column: NDArray[Any], more: int) -> NDArray[Any]:
    larger = np.zeros((round(SPARE * (len(column) + more)), *column.shape[1:]), column.dtype)
    larger[: len(column)] = column
    return larger
