"""Lends detectors and networks that keep buffers, and so serve one thread at a time."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from queue import LifoQueue
from typing import Generic, TypeVar

from facelearn.models.cores import core_budget
from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.inference.protocols import LoadedNetwork

T = TypeVar("T")


class Pool(Generic[T]):
    """Lends copies of something to threads, with at most one copy for each core.

    Each copy is loaded when it is first needed, and the last one returned is the next one taken.
    """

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


def pooled(load: Callable[[], LoadedNetwork], *, most: int | None = None) -> LoadedNetwork:
    """A network that any number of threads may call, made from a pool of copies that serve one thread each."""
    pool = Pool(load, most=most)

    def run(pixels: Vectors) -> Mapping[str, Vectors]:
        with pool.borrowed() as network:
            return network(pixels)

    return run
