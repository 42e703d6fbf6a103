"""Lends OpenCV's detectors and networks, which keep buffers and serve one thread at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import LifoQueue
from typing import Generic, TypeVar

from facelearn.pipeline.cores import core_budget

T = TypeVar("T")


class Pool(Generic[T]):
    """At most one a core. Each is loaded when first needed, and the last one returned is the next one taken."""

    def __init__(self, load: Callable[[], T], *, most: int | None = None) -> None:
        self._load = load
        self._idle: LifoQueue[T | None] = LifoQueue()
        cores = core_budget()
        for _ in range(min(cores, most or cores)):
            self._idle.put(None)

    @contextmanager
    def borrowed(self) -> Iterator[T]:
        item = self._idle.get()
        try:
            if item is None:
                item = self._load()
            yield item
        finally:
            self._idle.put(item)
