"""When each frame of a video was taken, from stamps that recorders restart, wrap, repeat, omit and garble."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

GAP = 5.0
"""The seconds between two frames from which the recorder is taken to have paused."""
PAUSE = 0.1
"""The seconds that such a gap adds to the length of the footage."""
USUAL = 0.5
"""A stamp is believed at once if it is at most this many seconds, or two frames, after the last good one."""
WITNESSES = 12
"""The number of later frames that decide whether to believe any other stamp.

A longer run of stray stamps passes for a clock that was set.
"""
BRIEF = 0.3
"""Footage shorter than this many seconds has stray stamps if it is alone before the first gap or after the last."""
RESTART = 60.0
"""A clock that falls back to under this many seconds has begun anew, and has not wrapped."""
LONGEST_WRAP = 6 * 3600.0
"""The longest gap, in seconds, in which a clock may have wrapped. If it would take longer, the clock was set back."""
TICK = 0.001


@dataclass(frozen=True, kw_only=True)
class Clock:
    """What is known about a video's stamps beforehand. All values are in seconds."""

    step: float
    """The time from one frame to the next, where the stamps do not tell."""
    period: float | None = None
    """The time after which the stamps begin at zero again, if they do."""
    longest_gap: float = math.inf
    """The longest gap that is believed. A stamp that is further ahead comes from a clock that was set."""

    def lead(self, before: float, after: float) -> float:
        """How much later the second stamp is than the first."""
        if self.period is None:
            return after - before
        lead = after % self.period - before % self.period
        has_wrapped = lead + self.period < LONGEST_WRAP and after % self.period > RESTART
        return lead + self.period if has_wrapped else lead


def timed(stamped: Iterable[tuple[float | None, T]], clock: Clock) -> Iterator[tuple[float, T]]:
    """Yield each frame with its time in seconds from the first frame. The times only rise.

    A gap is kept if the frames after it agree. After a stray stamp, or a clock that was set back, time runs on.
    """
    frames = _Lookahead(stamped)
    time, last_lead = -clock.step, math.inf
    anchor: tuple[float, float] | None = None  # The latest stamp that was believed, and its time.
    for stamp, frame in frames:
        before, time = time, time + (clock.step if stamp is None else min(clock.step, last_lead))
        if stamp is not None and anchor is None:
            anchor = stamp, time
        elif stamp is not None and anchor is not None:
            lead = clock.lead(anchor[0], stamp)
            is_usual = 0 < lead <= max(USUAL, 2 * clock.step)
            later = [] if is_usual or not lead else [clock.lead(anchor[0], each) for each in frames.coming()]
            if is_usual or not _is_stray(lead, later, last_lead):
                if 0 < lead < clock.longest_gap and not _is_false_start(before, lead, later):
                    time = max(anchor[1] + lead, before + TICK)
                    anchor, last_lead = (stamp, anchor[1] + lead), lead
                else:
                    anchor = stamp, time
        yield time, frame


def without_gaps(frames: Iterable[tuple[float, T]]) -> Iterator[tuple[float, T]]:
    """Yield timed frames with the gaps taken out, so that each time is the seconds of footage before the frame."""
    before = skipped = 0.0
    for time, frame in frames:
        if time - before > GAP:
            skipped += time - before - PAUSE
        before = time
        yield time - skipped, frame


def _is_stray(lead: float, later: list[float], last_lead: float) -> bool:
    """Whether a frame's stamp is stray: the frames after it go on as if it were not there.

    All leads are measured from the latest good stamp.
    """
    if lead <= 0:
        return lead == 0 or any(each > 0 for each in later)
    if later and max(later[-2:]) < lead:
        return True
    is_the_end = len(later) < WITNESSES and all(each - lead < BRIEF for each in later)
    return is_the_end and last_lead <= GAP < lead


def _is_false_start(seconds: float, lead: float, later: list[float]) -> bool:
    """Whether the few frames so far had stray stamps, since the video only gets going after this gap."""
    return seconds < BRIEF and lead > GAP and bool(later) and later[0] - lead <= GAP


class _Lookahead(Iterator[tuple[float | None, T]]):
    """An iterator of stamped frames that can look ahead at the coming stamps.

    It holds frames back only when asked, since decoded frames are large.
    """

    def __init__(self, stamped: Iterable[tuple[float | None, T]]) -> None:
        self._stamped = iter(stamped)
        self._held = deque[tuple[float | None, T]]()

    def __next__(self) -> tuple[float | None, T]:
        return self._held.popleft() if self._held else next(self._stamped)

    def coming(self) -> list[float]:
        """The stamps of the next frames."""
        self._held.extend(islice(self._stamped, WITNESSES - len(self._held)))
        return [stamp for stamp, _ in self._held if stamp is not None]
