"""Keeps the service's process small. Only the program that owns the process may call this, never a library."""

import atexit
import ctypes
import gc
import os
import platform
import sys
import threading
from collections.abc import Iterator
from itertools import count

from facelearn.models.cores import VARIABLE

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
"""The numbers of three options in glibc's malloc.h."""
LARGE_BLOCK = 2**23
"""The size in bytes from which glibc maps a block by itself, and gives freed memory back to the system.

A 1080p frame in color is smaller, because mapping each frame anew would cost more than decoding it.
"""
USUAL_THRESHOLDS = gc.get_threshold()
WHILE_LOADING = 50_000
"""New objects between collections. Loading the libraries makes a great many, and hardly any garbage."""


def prepare_process(cores: int | None = None) -> None:
    """Sets the process's limits on threads, memory and open files. Call it before NumPy, numba and OpenCV load.

    `cores` replaces the budget of cores.
    """
    if cores:
        os.environ[VARIABLE] = str(cores)
    if given := os.environ.get(VARIABLE):  # By itself, OpenCV knows only what the system allows.
        os.environ["OPENCV_FOR_THREADS_NUM"] = given
    # The products are small, and idle BLAS threads spin on the cores that cameras need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Wherever SciPy is installed, numba loads it and a second BLAS, for functions that no kernel here calls.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
    # Or Python would spend most of a second on taking the libraries apart, just before the process is gone.
    atexit.register(gc.freeze)
    # Each of a decision's many short calls into OpenCV and SQLite must otherwise wait 5 ms behind a busy thread.
    sys.setswitchinterval(0.0005)
    if sys.platform == "linux":  # Each file of an upload is open until its request ends.
        import resource

        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    # glibc raises both to fit the largest block freed so far, and each thread's heap then keeps up to 64 MB unused.
    if glibc := _glibc():
        glibc.mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK)
        glibc.mallopt(M_TRIM_THRESHOLD, LARGE_BLOCK)
        if cores == 1:  # Threads that take turns can share one heap.
            glibc.mallopt(M_ARENA_MAX, 1)


def collect_seldom() -> None:
    """Makes garbage collection rare, to shorten a service's start. `tidy_up` restores the usual rate."""
    gc.set_threshold(WHILE_LOADING)


def tidy_up(loaded: threading.Event) -> Iterator[None]:
    """Collects garbage and gives unused memory back to the system, a little at each step of the iterator.

    Take a step every few seconds. The steps do nothing until `loaded` is set.
    """
    trim = glibc.malloc_trim if (glibc := _glibc()) else lambda _: None
    while not loaded.is_set():
        yield
    gc.collect()
    gc.freeze()  # The libraries' objects, which would make each collection take a tenth of a second.
    gc.set_threshold(*USUAL_THRESHOLDS)
    for step in count():
        # A closed stream's decoder and frames hang in cycles, which Python lets pile up since they are few objects.
        if step % 3 == 0:
            gc.collect()
        trim(0)  # glibc otherwise keeps what each thread once needed for a large photo or clip.
        yield


def leave_stuck_cameras() -> None:
    """End the process here, after a clean stop, if a reader still waits for a silent camera.

    FFmpeg calls into Python ten times a second while it waits, which crashes once Python has shut down.
    """
    if any(thread.name == "camera-reader" for thread in threading.enumerate()):
        sys.stdout.flush()
        os._exit(0)


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
