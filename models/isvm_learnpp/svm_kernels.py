"""Cauwenberghs and Poggio (2000): move one coefficient of a two-class SVM while all others keep their KKT condition.

A machine is f(x) = Σ y α K(x) + b, and a row's slack is g = y f − 1. Rows are in the reserve set (α = 0, g ≥ 0), the
margin set (g = 0) or the error set (α = C, g ≤ 0). The paper updates an inverse of the margin's matrix. This updates
its Cholesky factor, which stays accurate when near-identical frames make that matrix all but singular.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from facelearn.models.arrays import Flags, Reals

Indices = NDArray[np.int64]

RESERVE, MARGIN, ERROR, OUTSIDE = range(4)
"""The sets that a row can be in.

A row that is OUTSIDE is under no condition: it has yet to be learned, or is being unlearned.
"""
SLACK = 1e-9
STILL = 1e-13
"""A rate of change below this is taken for a rounding error."""


@njit(cache=True, nogil=True)
def _ridge(C: float) -> float:
    """The value that is added to the kernel's diagonal, so that duplicate rows can share the margin.

    It moves no slack by more than 1e-7.
    """
    return max(1e-7 / max(C, 100.0), 1e-12)


@njit(cache=True, nogil=True)
def _forward(factor: Reals, size: int, values: Reals) -> None:
    for i in range(size):
        total = values[i]
        for k in range(i):
            total -= factor[i, k] * values[k]
        values[i] = total / factor[i, i]


@njit(cache=True, nogil=True)
def _backward(factor: Reals, size: int, values: Reals) -> None:
    for i in range(size - 1, -1, -1):
        values[i] /= factor[i, i]
        for k in range(i):
            values[k] -= factor[i, k] * values[i]


@njit(cache=True, nogil=True)
def _enter(gram: Reals, factor: Reals, margin: Indices, size: int, row: int, ridge: float) -> Reals:
    """Add a row to the margin set and to its Cholesky factor.

    Returns the factor, which is a new array if it had to grow.
    """
    if size == len(factor):
        larger = np.empty((2 * size, 2 * size))
        larger[:size, :size] = factor
        factor = larger
    margin[size] = row
    for k in range(size):
        factor[size, k] = gram[row, margin[k]]
    _forward(factor, size, factor[size])
    factor[size, size] = np.sqrt(max(gram[row, row] + ridge - np.sum(factor[size, :size] ** 2), ridge))
    return factor


@njit(cache=True, nogil=True)
def _leave(factor: Reals, margin: Indices, size: int, row: int) -> None:
    """Take a row out of the margin set and out of its Cholesky factor.

    What then lies above the factor's diagonal is rotated back below it.
    """
    place = np.flatnonzero(margin[:size] == row)[0]
    for i in range(place, size - 1):
        margin[i] = margin[i + 1]
        factor[i, : i + 2] = factor[i + 1, : i + 2]
    for j in range(place, size - 1):
        length = np.hypot(factor[j, j], factor[j, j + 1])
        cos, sin = factor[j, j] / length, factor[j, j + 1] / length
        for i in range(j, size - 1):
            a, b = factor[i, j], factor[i, j + 1]
            factor[i, j], factor[i, j + 1] = cos * a + sin * b, cos * b - sin * a


@njit(cache=True, nogil=True)
def _rates(
    gram: Reals, y: Reals, factor: Reals, margin: Indices, size: int, row: int, direction: float
) -> tuple[Reals, Reals, float]:
    """How every α, every slack and the bias change as the row's α moves: the paper's β and γ."""
    rows, push = len(y), direction * y[row]
    alphas, outputs = np.zeros(rows), np.zeros(rows)
    if size == 0:
        # Nothing could balance the coefficient, so the bias moves alone until some row reaches the margin.
        return alphas, y * push, push
    ones, column = np.ones(size), np.empty(size)
    for k in range(size):
        column[k] = gram[row, margin[k]]
    _forward(factor, size, ones)
    _forward(factor, size, column)
    bias = push * (1 - np.sum(ones * column)) / np.sum(ones * ones)
    signed = -push * column - bias * ones
    _backward(factor, size, signed)
    for k in range(size + 1):
        j, weight = (margin[k], signed[k]) if k < size else (row, push)
        alphas[j] = y[j] * weight
        for i in range(rows):
            outputs[i] += weight * gram[j, i]
    return alphas, y * (outputs + bias), bias


@njit(cache=True, nogil=True)
def _next_event(sets: Indices, alpha: Reals, slack: Reals, da: Reals, dg: Reals, C: float) -> tuple[float, int]:
    """The largest step before a row has to change its set, and that row. The lowest number wins a tie."""
    step, first = np.inf, -1
    for i in range(len(sets)):
        limit = np.inf
        if sets[i] == MARGIN:
            if abs(da[i]) > STILL:
                limit = ((C if da[i] > 0 else 0.0) - alpha[i]) / da[i]
        elif (sets[i] == RESERVE and dg[i] < -STILL) or (sets[i] == ERROR and dg[i] > STILL):
            limit = -slack[i] / dg[i]
        if max(limit, 0.0) < step:
            step, first = max(limit, 0.0), i
    return step, first


@njit(cache=True, nogil=True)
def _outputs(gram: Reals, y: Reals, alpha: Reals, ridge: float) -> Reals:
    outputs = ridge * y * alpha
    for j in np.flatnonzero(alpha):
        weight = y[j] * alpha[j]
        for i in range(len(y)):
            outputs[i] += weight * gram[j, i]
    return outputs


@njit(cache=True, nogil=True)
def _central_bias(y: Reals, alpha: Reals, outputs: Reals, leaving: Flags, C: float) -> float:
    """The middle of the interval of optimal biases.

    With no α strictly between 0 and C, a whole interval is optimal. LIBSVM takes its middle too.
    """
    low, high = -np.inf, np.inf
    for i in np.flatnonzero(~leaving):
        if alpha[i] < C if y[i] > 0 else alpha[i] > 0:
            low = max(low, y[i] - outputs[i])
        if alpha[i] > 0 if y[i] > 0 else alpha[i] < C:
            high = min(high, y[i] - outputs[i])
    return (low + high) / 2


@njit(cache=True, nogil=True, error_model="numpy")
def adapt(gram: Reals, y: Reals, alpha: Reals, bias: float, leaving: Flags, C: float) -> float:
    """Learn the rows with α = 0 that lie inside the margin, then unlearn those that are `leaving`, one at a time.

    `alpha` changes in place, and the new bias is returned. Both classes must remain. `gram` may have spare room.
    """
    rows, ridge = len(y), _ridge(C)
    slack = y * (_outputs(gram, y, alpha, ridge) + bias) - 1
    sets = np.where(alpha == 0, RESERVE, np.where(alpha == C, ERROR, MARGIN))
    sets[(alpha == 0) & (leaving | (slack < -SLACK))] = OUTSIDE
    factor, margin, size = np.empty((16, 16)), np.empty(rows, np.int64), 0
    for i in np.flatnonzero(sets == MARGIN):
        factor, size = _enter(gram, factor, margin, size, int(i), ridge), size + 1

    while True:
        waiting = np.where((sets == OUTSIDE) & ~leaving, slack, np.inf)
        row, direction = int(np.argmin(waiting)), 1.0
        if waiting[row] >= -SLACK:
            sets[(sets == OUTSIDE) & ~leaving] = RESERVE
            row, direction = int(np.argmax(alpha * leaving)), -1.0
            if alpha[row] * leaving[row] == 0:
                break
            if sets[row] == MARGIN:
                _leave(factor, margin, size, row)
                size -= 1
            sets[row] = OUTSIDE
        for _ in range(100 * rows):
            da, dg, db = _rates(gram, y, factor, margin, size, row, direction)
            dg[row] += ridge * da[row]
            step, event = _next_event(sets, alpha, slack, da, dg, C)
            to_bound = np.inf if size == 0 else (C - alpha[row] if direction > 0 else alpha[row])
            to_margin = max(-slack[row] / dg[row], 0.0) if direction > 0 and dg[row] > 0 else np.inf
            if min(to_bound, to_margin) <= step + STILL * C:
                step, event = min(to_bound, to_margin), row
            if step == np.inf:  # Nothing balances this coefficient, so it is only rounding.
                alpha[row] = 0
                break
            alpha += step * da
            slack += step * dg
            bias += step * db
            if event == row and to_bound <= to_margin:
                alpha[row], sets[row] = (C, ERROR) if direction > 0 else (0.0, OUTSIDE)
            elif sets[event] == MARGIN:
                spent = OUTSIDE if leaving[event] else RESERVE
                alpha[event], sets[event] = (C, ERROR) if da[event] > 0 else (0.0, spent)
                _leave(factor, margin, size, event)
                size -= 1
            else:
                slack[event], sets[event] = 0.0, MARGIN
                factor, size = _enter(gram, factor, margin, size, event, ridge), size + 1
            if event == row:
                break
        else:
            raise ArithmeticError("the incremental SVM did not settle")

    alpha[alpha < 1e-11 * C] = 0
    alpha[alpha > (1 - 1e-11) * C] = C
    return _central_bias(y, alpha, _outputs(gram, y, alpha, ridge), leaving, C)


def warm_up() -> None:
    adapt(np.eye(2), np.array([1.0, -1.0]), np.zeros(2), 0.0, np.zeros(2, bool), 1.0)
