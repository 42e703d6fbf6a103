"""Checks on what a caller hands to a learner. They run before anything is learned, so a refusal changes nothing."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from facelearn.models.kernels import Labels, Rows

Label = int | float | str


def as_features(X: ArrayLike, width: int) -> Rows:
    """X as float32 rows in [0, 1]. A width of 0 accepts any number of features."""
    try:
        given = np.asarray(X)
        values = given if given.dtype.kind in "fc" else given.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"X must be rows of numbers, all of one length: {error}") from error
    if values.dtype.kind == "c":
        raise ValueError("X must hold real numbers, not complex ones")
    if values.ndim != 2 or not values.shape[1]:
        raise ValueError(f"X must be 2-D, a row of features for each sample, but its shape is {values.shape}")
    if width and values.shape[1] != width:
        raise ValueError(f"X has {values.shape[1]} features, but the model has learned rows of {width}")
    outside = ~((values >= 0) & (values <= 1))
    if outside.any():
        row, column = np.argwhere(outside)[0]
        value = "NaN" if np.isnan(values[row, column]) else values[row, column]
        raise ValueError(f"X[{row}, {column}] is {value}, but features must be finite and in the range [0, 1]")
    return values.astype(np.float32, copy=False)


def as_labels(y: ArrayLike, length: int) -> list[Label]:
    """y as Python values. Whole floats pass, since that is how a label column comes out of a table of numbers."""
    given = np.asarray(y, dtype=object)
    if given.ndim != 1:
        raise ValueError(f"y must be 1-D, one label for each row, but its shape is {given.shape}")
    if len(given) != length:
        raise ValueError(f"X and y differ in length: {length} rows and {len(given)} labels")
    labels = [label.item() if isinstance(label, np.generic) else label for label in given]
    for label in labels:
        if not (isinstance(label, int | str) or (isinstance(label, float) and label.is_integer())):
            raise ValueError(f"a label must be an integer or a string, not {label!r}")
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
