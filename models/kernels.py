"""Fuzzy ARTMAP's inner loops. They stay in one file because numba invalidates its cache per file.

Rows and weights are complement-coded, C-contiguous float32, padded with zeros to a multiple of LANES.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

Rows = NDArray[np.float32]
Labels = NDArray[np.int64]
Reals = NDArray[np.float64]

LANES = 16
TILE = 16  # Rows compared with a node while it is in the first-level cache.
TRACKING_CEILING = 0.99


def _define_overlap(_context: Any, left: Any, i: Any, right: Any, j: Any) -> Any:
    """|left[i] ∧ right[j]|.

    LLVM maps these generic vectors to whatever the processor has. Unlike an auto-vectorized loop they fix the order
    of the additions, so a row inside a box overlaps it by exactly |w|, which decides the winner when α is small.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), LANES)
        starts = []
        for at in (0, 2):
            array = context.make_array(signature.args[at])(context, builder, arguments[at])
            width = builder.extract_value(array.shape, 1)
            start = builder.gep(array.data, [builder.mul(arguments[at + 1], width)])
            starts.append(builder.bitcast(start, vector.as_pointer()))
        total = cgutils.alloca_once_value(builder, vector([0.0] * LANES))  # type: ignore[no-untyped-call]
        with cgutils.for_range(builder, builder.udiv(width, width.type(LANES))) as loop:
            a, b = (builder.load(builder.gep(start, [loop.index]), align=4) for start in starts)
            smaller = builder.select(builder.fcmp_ordered("<", a, b), a, b)
            builder.store(builder.fadd(builder.load(total), smaller), total)
        sums, half = builder.load(total), LANES // 2
        while half:
            lanes = ir.VectorType(ir.IntType(32), half)
            low, high = (builder.shuffle_vector(sums, sums, lanes(list(range(k, k + half)))) for k in (0, half))
            sums, half = builder.fadd(low, high), half // 2
        return builder.fpext(builder.extract_element(sums, ir.IntType(32)(0)), ir.DoubleType())

    return types.float64(left, types.intp, right, types.intp), generate


_overlap = cast("Callable[[Rows, int, Rows, int], float]", intrinsic(_define_overlap))


@njit(cache=True, nogil=True, error_model="numpy")
def learn(
    weights: Rows,
    norms: Reals,
    owners: Labels,
    size: int,
    rows: Rows,
    labels: Labels,
    alpha: float,
    beta: float,
    epsilon: float,
    rho: float,
) -> int:
    """Present each row once to the first `size` nodes, in place, and return the new size.

    The arrays of nodes must have room for one more node a row.
    """
    match, choice = np.empty(len(norms)), np.empty(len(norms))
    vigilance_can_fall = epsilon < 0 or rho > TRACKING_CEILING
    for i in range(len(rows)):
        norm = _overlap(rows, i, rows, i)
        # Only a node of the row's own label can learn it, so without a candidate there is no need to search.
        searching = False
        for j in range(size):
            if owners[j] == labels[i] and (vigilance_can_fall or _overlap(rows, i, weights, j) / norm >= rho):
                searching = True
                break
        winner = -1
        if searching:
            for j in range(size):
                overlap = _overlap(rows, i, weights, j)
                match[j] = overlap / norm
                choice[j] = overlap / (alpha + norms[j])
        vigilance = rho
        while searching:
            winner, best = -1, -1.0
            for j in range(size):
                if choice[j] > best and match[j] >= vigilance:
                    winner, best = j, choice[j]
            searching = winner >= 0 and owners[winner] != labels[i]
            if searching:
                choice[winner] = -1.0
                vigilance = min(match[winner] + epsilon, TRACKING_CEILING)
        if winner < 0:
            winner, size = size, size + 1
            owners[winner] = labels[i]
            for k in range(rows.shape[1]):
                weights[winner, k] = rows[i, k]
        else:
            for k in range(rows.shape[1]):
                weights[winner, k] = beta * min(rows[i, k], weights[winner, k]) + (1 - beta) * weights[winner, k]
        norms[winner] = _overlap(weights, winner, weights, winner)
    return size


@njit(cache=True, nogil=True, error_model="numpy")
def compete(weights: Rows, norms: Reals, rows: Rows, alpha: float, winners: Labels, best: Reals) -> None:
    """Fill in each row's winning node and its choice value; the older node wins a tie. `best` starts below zero."""
    for first in range(0, len(rows), TILE):
        for j in range(len(norms)):
            scale = 1 / (alpha + norms[j])
            for i in range(first, min(first + TILE, len(rows))):
                choice = _overlap(rows, i, weights, j) * scale
                if choice > best[i]:
                    winners[i], best[i] = j, choice


@njit(cache=True, nogil=True, error_model="numpy")
def support(weights: Rows, norms: Reals, groups: Labels, rows: Rows, alpha: float, best: Reals) -> None:
    """Raise `best[g, i]` to the highest choice value that a node of group g has for row i."""
    for first in range(0, len(rows), TILE):
        for j in range(len(norms)):
            scale, group = 1 / (alpha + norms[j]), best[groups[j]]
            for i in range(first, min(first + TILE, len(rows))):
                group[i] = max(group[i], _overlap(rows, i, weights, j) * scale)


def warm_up() -> None:
    """Compile every kernel, or load it from the cache, so that the first face does not wait."""
    weights, rows = np.ones((2, 1, LANES), np.float32)
    norms, labels = np.ones(1), np.zeros(1, np.int64)
    learn(weights, norms, labels.copy(), 0, rows, labels, 1.0, 1.0, 0.0, 0.0)
    compete(weights, norms, rows, 1.0, labels, np.full(1, -1.0))
    support(weights, norms, labels, rows, 1.0, np.zeros((1, 1)))
