"""Checks on what a caller hands to a learner. They run before anything is learned, so a refusal changes nothing."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facelearn.models.arrays import Labels, Reals, Rows

Label = int | float | str


def as_features(X: ArrayLike, width: int, model: str = "the model") -> Rows:
    """Check that X is rows of `width` features in [0, 1], and return it as float32. A width of 0 accepts any number."""
    return _within(X, width, 0, 1, model).astype(np.float32, copy=False)


def as_reals(X: ArrayLike, width: int, model: str = "the model") -> Reals:
    """Check that X is rows of `width` features, and return it as float64.

    The values may have any size at which their squares can still be summed.
    """
    return _within(X, width, -1e100, 1e100, model).astype(np.float64)


def _within(X: ArrayLike, width: int, low: float, high: float, model: str) -> NDArray[Any]:
    try:
        given = np.asarray(X)
        values = given if given.dtype.kind in "fc" else given.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"X must be rows of numbers, all of one length: {error}") from error
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers, not complex ones")
    if values.ndim != 2 or not values.shape[1]:
        raise ValueError(
            f"X must be 2-D, a row of features for each sample, but its shape is {values.shape}. Reshape your data"
        )
    if width and values.shape[1] != width:
        raise ValueError(f"X has {values.shape[1]} features, but {model} is expecting {width} features as input")
    if len(values) and not (float(values.min()) >= low and float(values.max()) <= high):
        row, column = np.argwhere(~((values >= np.float64(low)) & (values <= np.float64(high))))[0]
        value = "NaN" if np.isnan(values[row, column]) else values[row, column]
        raise ValueError(f"X[{row}, {column}] is {value}, but features must be finite and in the range [{low}, {high}]")
    return values


def as_labels(y: ArrayLike, length: int) -> list[Label]:
    """Check that y is `length` labels, and return them as Python values.

    Whole floats pass, since that is how a label column comes out of a table of numbers.
    """
    given = y if isinstance(y, np.ndarray) else np.asarray(y, dtype=object)
    if given.ndim != 1:
        raise ValueError(f"y must be 1-D, one label for each row, but its shape is {given.shape}")
    if len(given) != length:
        raise ValueError(f"X and y differ in length: {length} rows and {len(given)} labels")
    if given.dtype.kind in "iuU":
        return list(given.tolist())
    labels = [label.item() if isinstance(label, np.generic) else label for label in given]
    for label in labels:
        if not (isinstance(label, int | str) or (isinstance(label, float) and label.is_integer())):
            raise ValueError(f"Unknown label type: a label must be an integer or a string, not {label!r}")
    return labels


def as_ids(y: ArrayLike, length: int) -> Labels:
    labels = as_labels(y, length)
    for label in labels:
        if not (isinstance(label, int) and 0 <= label < 2**63):
            raise ValueError(f"labels must be non-negative 64-bit integers, not {label!r}")
    return np.array(labels, np.int64)


def as_number(name: str, value: object, low: float, high: float) -> float:
    if not isinstance(value, Real) or not low <= float(value) <= high or not np.isfinite(float(value)):
        raise ValueError(f"{name} must be a finite number in [{low:g}, {high:g}], not {value!r}")
    return float(value)


def as_positive(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)


def as_key(seed: object) -> NDArray[Any]:
    """Check a seed, and turn it into a random state that fits in a snapshot."""
    if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
        raise ValueError(f"seed must be a non-negative integer or None, not {seed!r}")
    return np.random.SeedSequence(None if seed is None else int(seed)).generate_state(4)
