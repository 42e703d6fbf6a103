"""The kinds of array that the learners pass around, and their state as plain named arrays for a snapshot."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float32]
Labels = NDArray[np.int64]
Reals = NDArray[np.float64]
Flags = NDArray[np.bool_]
Arrays = Mapping[str, NDArray[Any]]

LANES = 16
"""Fuzzy ARTMAP's rows are padded to a multiple of this. Its compiled kernels have the number built in."""


def prefixed(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    """The arrays whose names have this prefix, with the prefix taken off. It undoes `prefixed`."""
    return {name.removeprefix(f"{prefix}."): arrays[name] for name in arrays if name.startswith(f"{prefix}.")}
