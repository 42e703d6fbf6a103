"""Fuzzy ARTMAP's inner loops. They stay in one file because numba invalidates its cache per file.

Rows and weights are complement-coded, C-contiguous float32, padded with zeros to a multiple of LANES.

Callers import this module only as they run a kernel, which spares a process that only captures numba's 60 MB.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from facelearn.models.arrays import LANES, Labels, Reals, Rows

TILE = 16  # Rows compared with a node while it is in the first-level cache.
TOGETHER = 4  # Nodes compared with a row in one pass. Their sums still fit the registers of AVX2 and of ARM.
TRACKING_CEILING = 0.99


def _overlaps_of(count: int) -> Any:
    """Build an intrinsic that returns |left[i] ∧ right[k]| as a tuple, for `count` rows k from j on.

    Comparing several rows at once lets them share each load of left[i].

    LLVM maps these generic vectors to whatever the processor has. Unlike an auto-vectorized loop they fix the order
    of the additions, so a row inside a box overlaps it by exactly |w|, which decides the winner when α is small.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, index = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)
        left, right = (context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 2))
        width = builder.extract_value(left.shape, 1)

        def start(array: Any, row: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [builder.mul(row, width)]), vector.as_pointer())

        own = start(left, arguments[1])
        others = [start(right, builder.add(arguments[3], width.type(k))) for k in range(count)]
        totals = [cgutils.alloca_once_value(builder, vector([0.0] * LANES)) for _ in others]  # type: ignore[no-untyped-call]
        with cgutils.for_range(builder, builder.udiv(width, width.type(LANES))) as loop:
            a = builder.load(builder.gep(own, [loop.index]), align=4)
            for other, total in zip(others, totals, strict=True):
                b = builder.load(builder.gep(other, [loop.index]), align=4)
                smaller = builder.select(builder.fcmp_ordered("<", a, b), a, b)
                builder.store(builder.fadd(builder.load(total), smaller), total)

        # Each total's upper half is added to its lower half until one value is left, with all totals side by side.
        sums, length = [builder.load(total) for total in totals], LANES
        while length > 1:
            pairs = list(zip(sums[::2], sums[1::2], strict=True)) if len(sums) > 1 else [(sums[0], sums[0])]
            lanes, length = sums[0].type.count * min(len(sums), 2), length // 2
            halves = [[k for k in range(lanes) if k // length % 2 == side] for side in (0, 1)]
            masks = [ir.VectorType(index, lanes // 2)(half) for half in halves]
            sums = [builder.fadd(*(builder.shuffle_vector(*pair, mask) for mask in masks)) for pair in pairs]
        values = [builder.fpext(builder.extract_element(sums[0], index(k)), ir.DoubleType()) for k in range(count)]
        return context.make_tuple(builder, signature.return_type, values)

    def define(_context: Any, left: Any, i: Any, right: Any, j: Any) -> Any:
        return types.UniTuple(types.float64, count)(left, types.intp, right, types.intp), generate  # type: ignore[no-untyped-call]

    return intrinsic(define)


_Overlaps = Callable[[Rows, int, Rows, int], tuple[float, ...]]
_one, _several = cast(_Overlaps, _overlaps_of(1)), cast(_Overlaps, _overlaps_of(TOGETHER))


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
        norm = _one(rows, i, rows, i)[0]
        # Only a node of the row's own label can learn it, so without a candidate there is no need to search.
        searching = False
        for j in range(size):
            if owners[j] == labels[i] and (vigilance_can_fall or _one(rows, i, weights, j)[0] / norm >= rho):
                searching = True
                break
        winner = -1
        if searching:
            for j in range(0, size - size % TOGETHER, TOGETHER):
                match[j], match[j + 1], match[j + 2], match[j + 3] = _several(rows, i, weights, j)
            for j in range(size - size % TOGETHER, size):
                match[j] = _one(rows, i, weights, j)[0]
            for j in range(size):
                choice[j] = match[j] / (alpha + norms[j])
                match[j] /= norm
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
        norms[winner] = _one(weights, winner, weights, winner)[0]
    return size


@njit(cache=True, nogil=True, error_model="numpy")
def compete(weights: Rows, norms: Reals, rows: Rows, alpha: float, winners: Labels, best: Reals) -> None:
    """Fill in each row's winning node and its choice value; the older node wins a tie. `best` starts below zero."""
    scales, grouped = 1 / (alpha + norms), len(norms) - len(norms) % TOGETHER
    for first in range(0, len(rows), TILE):
        tile = range(first, min(first + TILE, len(rows)))
        for j in range(0, grouped, TOGETHER):
            for i in tile:
                a, b, c, d = _several(rows, i, weights, j)
                a, b, c, d = a * scales[j], b * scales[j + 1], c * scales[j + 2], d * scales[j + 3]
                choice = max(max(a, b), max(c, d))
                if choice > best[i]:
                    winners[i], best[i] = j + (a < choice) * (1 + (b < choice) * (1 + (c < choice))), choice
        for j in range(grouped, len(norms)):
            for i in tile:
                choice = _one(rows, i, weights, j)[0] * scales[j]
                if choice > best[i]:
                    winners[i], best[i] = j, choice


@njit(cache=True, nogil=True, error_model="numpy")
def support(weights: Rows, norms: Reals, groups: Labels, rows: Rows, alpha: float, best: Reals) -> None:
    """Raise `best[g, i]` to the highest choice value that a node of group g has for row i."""
    scales, grouped = 1 / (alpha + norms), len(norms) - len(norms) % TOGETHER
    for first in range(0, len(rows), TILE):
        tile = range(first, min(first + TILE, len(rows)))
        for j in range(0, grouped, TOGETHER):
            for i in tile:
                overlaps = _several(rows, i, weights, j)
                for k in range(TOGETHER):
                    best[groups[j + k], i] = max(best[groups[j + k], i], overlaps[k] * scales[j + k])
        for j in range(grouped, len(norms)):
            for i in tile:
                best[groups[j], i] = max(best[groups[j], i], _one(rows, i, weights, j)[0] * scales[j])


def warm_up() -> None:
    """Compile every kernel, or load it from the cache, so that the first face does not wait."""
    weights, rows = np.ones((2, 1, LANES), np.float32)
    norms, labels = np.ones(1), np.zeros(1, np.int64)
    learn(weights, norms, labels.copy(), 0, rows, labels, 1.0, 1.0, 0.0, 0.0)
    compete(weights, norms, rows, 1.0, labels, np.full(1, -1.0))
    support(weights, norms, labels, rows, 1.0, np.zeros((1, 1)))
