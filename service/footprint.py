"""Keeps the service's process small. For the process's owner to call, never for a library."""

import ctypes
import os
import platform
import sys


def prepare_process() -> None:
    """Before NumPy and numba load."""
    # The products are small, and idle BLAS threads spin on the cores that cameras need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Wherever SciPy is installed, numba loads it and a second BLAS, for functions that no kernel here calls.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]


def return_freed_memory() -> None:
    """glibc otherwise keeps what each thread once needed for a large photo or clip."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
