"""The threads on which uploads are decoded and examined.

Uploads are admitted by their number of pixels. Cameras come before uploads, and small uploads before large ones.
"""

import asyncio
import contextvars
import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO, TypeVar

from anyio import CapacityLimiter
from anyio.to_thread import run_sync

from facelearn.models.cores import core_budget
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.media.weighing import weight_of
from facelearn.pipeline.rejections import Rejected
from facelearn.service.errors import Busy, Refusal, Unavailable

T = TypeVar("T")
SMALL = 13_000_000
"""The most pixels that a small upload has. A phone's usual photo has fewer, and a clip always counts as more."""
SMALL_TOGETHER, LARGE_TOGETHER = 13_000_000, 100_000_000
"""The pixels that each lane holds at once. An upload with more has its lane to itself."""
TOO_MANY = "The service is too busy to judge this picture within {:g} seconds, so it was dropped. Send fewer."


class _Lane:
    def __init__(self, name: str, threads: int, room: int, niceness: int) -> None:
        self.pool = ThreadPoolExecutor(threads, name, _give_way, (niceness,))
        self._room, self._free = room, room
        self._door, self._changed = threading.Lock(), threading.Condition()

    def run(self, weight: int, work: Callable[[], T]) -> T:
        weight = min(weight, self._room)
        with self._door, self._changed:  # One waits at a time, so that lighter ones cannot keep it waiting.
            self._changed.wait_for(lambda: self._free >= weight)
            self._free -= weight
        try:
            return work()
        finally:
            with self._changed:
                self._free += weight
                self._changed.notify_all()


class Workshop:
    def __init__(self, limits: UploadLimits, stopping: threading.Event) -> None:
        cores = core_budget()
        self._limits, self._stopping, self._weighing = limits, stopping, CapacityLimiter(2)
        self._asking = _Lane("photos", max(cores, 2), SMALL_TOGETHER, niceness=4)
        self._enrolling = _Lane("samples", max(cores, 2), SMALL_TOGETHER, niceness=6)
        self._large = _Lane("uploads", max(cores - 1, 1), LARGE_TOGETHER, niceness=12)
        self.waiting = CapacityLimiter(200)
        """The limiter for requests that mostly wait, so that they take no thread from the other requests."""
        self._turns = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(max(cores, 2)))
        self._usual_seconds: dict[str, float] = {}

    async def examine(self, work: Callable[[], T], *files: BinaryIO, is_enrollment: bool = False) -> T:
        def weigh() -> int:
            return sum(weight_of(file, self._limits, may_be_clip=is_enrollment) for file in files)

        return await self.run(await run_sync(weigh, limiter=self._weighing), work, is_enrollment=is_enrollment)

    async def examine_within(self, seconds: float, sender: str, work: Callable[[], T], file: BinaryIO) -> T:
        """Examines a sender's file with `work`, provided that the work can end within `seconds`.

        If the work's turn does not come in time, this raises Busy, and nothing has been done. A sender has only a few
        files in line at once, so that a sender who floods the service crowds out no other.
        """
        claim = threading.Lock()

        def unless_refused() -> T:
            if not claim.acquire(blocking=False):
                raise Busy(TOO_MANY.format(seconds))
            began = time.monotonic()
            done = work()
            self._usual_seconds[sender] = time.monotonic() - began
            return done

        async def in_turn() -> T:
            async with self._turns[sender]:
                return await self.examine(unless_refused, file)

        task = asyncio.ensure_future(in_turn())
        await asyncio.wait([task], timeout=max(seconds - self._usual_seconds.get(sender, 0), seconds / 4))
        if not task.done() and claim.acquire(blocking=False):
            task.cancel()
            raise Busy(TOO_MANY.format(seconds))
        return await task

    async def run(self, weight: int, work: Callable[[], T], *, is_enrollment: bool = False) -> T:
        def unless_stopping() -> T:
            self.go_on()
            try:
                return work()
            except (Refusal, Rejected) as refusal:  # Its frames would keep the pixels alive after their turn.
                refusal.__context__ = None
                raise refusal.with_traceback(None) from None

        lane = self._large if weight > SMALL else self._enrolling if is_enrollment else self._asking
        return await asyncio.wrap_future(
            lane.pool.submit(contextvars.copy_context().run, lane.run, weight, unless_stopping)
        )

    def go_on(self) -> None:
        if self._stopping.is_set():
            raise Unavailable("The service is stopping, so nothing was stored. Send it again later.")

    def close(self) -> None:
        """Shuts the lanes down, and waits for the work that is under way.

        A process that ends with a thread inside OpenCV aborts.
        """
        for lane in (self._asking, self._enrolling, self._large):
            lane.pool.shutdown(cancel_futures=True)


def _give_way(niceness: int) -> None:
    if sys.platform == "linux":  # Elsewhere it would apply to the whole process.
        os.nice(niceness)
