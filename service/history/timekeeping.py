"""Decides whether to believe the clock.

What expires is gone for good, so a clock that has jumped must first prove itself.
"""

import logging
import math
import time
from dataclasses import dataclass

from facelearn.service.documents import time_text
from facelearn.service.settings import Settings
from facelearn.service.store import clock
from facelearn.service.store.clock import ClockRow
from facelearn.service.store.database import Database
from facelearn.service.store.retention import DAY

log = logging.getLogger(__name__)

JUMP = 60.0
"""Seconds by which the clock may be set without being doubted."""
PROBATION = 3600.0
"""The seconds for which a clock that has jumped must run on before it is believed."""
USUAL_PAUSE = 7 * DAY
"""The longest time that a machine may have been off without that being reported as a problem.

After a shorter pause, the clock still has to wait out the probation.
"""
SETTLING = 5.0
"""Seconds for which reports with the wrong times may still come, once the clock is right again."""


@dataclass(frozen=True)
class _Lapse:
    """A time in which the clock was wrong: what it showed first and last, and by how much it was then set."""

    start: float
    end: float
    by: float
    mend_at: float


class Timekeeper:
    """Follows the system's clock with one that cannot be set, and gives the time up to which things may expire."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._wall, self._steady = time.time(), time.monotonic()
        with database.read() as connection:
            stored = clock.get(connection)
        self._believed, self._doubted_since = _resumed(stored, self._wall)
        self._is_usual = 0 < self._wall - self._believed < USUAL_PAUSE
        self._lapse = _ended_lapse(stored, self._wall)
        self._log_doubt()

    def now(self) -> float:
        """Checks the clock for a jump, and returns the time up to which things may expire.

        While the clock is doubted, that is the earlier of the clock's time and the believed time.
        """
        wall, steady = time.time(), time.monotonic()
        expected = self._wall + steady - self._steady
        self._believed += steady - self._steady
        self._wall, self._steady = wall, steady
        if has_jumped := abs(wall - expected) > JUMP:
            self._note_jump(expected)
        is_proven = self._doubted_since is None or wall - self._doubted_since >= PROBATION
        if is_proven or abs(wall - self._believed) <= JUMP:
            self._believed, self._doubted_since = wall, None
        if self._lapse and steady >= self._lapse.mend_at:
            self._mend(self._lapse)
            self._lapse = None
        if has_jumped:
            self.save()
        return min(wall, self._believed)

    @property
    def is_mending(self) -> bool:
        """Whether some stored times are known to be wrong, so that nothing should expire by them."""
        return self._lapse is not None

    def problem(self) -> str | None:
        """Returns a sentence about the doubted clock, or None if there is no problem. Another thread calls this."""
        if (since := self._doubted_since) is None or self._is_usual:
            return None
        return self._doubt(since)

    def save(self) -> None:
        row = ClockRow(self._believed, self._doubted_since, self._doubted_since and self._wall)
        with self._database.write("clock") as connection:
            clock.put(connection, row)

    def _note_jump(self, expected: float) -> None:
        is_closer = abs(self._wall - self._believed) < abs(expected - self._believed)
        self._is_usual = False
        if self._doubted_since is not None and is_closer:
            self._is_usual = 0 < self._wall - self._believed < USUAL_PAUSE
            self._lapse = _Lapse(self._doubted_since, expected, self._wall - expected, self._steady + SETTLING)
        self._doubted_since = self._wall
        if abs(self._wall - self._believed) > JUMP:
            self._log_doubt()

    def _mend(self, lapse: _Lapse) -> None:
        """Corrects the stored times that the wrong clock gave, but only where no right times can lie among them."""
        start, end = lapse.start - JUMP / 2, lapse.end + JUMP / 2
        with self._database.write() as connection:
            if start > self._wall:
                clock.move_future_times(connection, start, lapse.by)
            history, audit = self._settings.history_days, self._settings.audit_days
            for table, days in (("recognitions", history), ("passages", history), ("audit", audit)):
                if end < self._believed - days * DAY:
                    clock.move_past_times(connection, table, start, end, lapse.by)

    def _log_doubt(self) -> None:
        if self._doubted_since is not None:
            log.log(logging.INFO if self._is_usual else logging.WARNING, "%s", self._doubt(self._doubted_since))

    def _doubt(self, since: float) -> str:
        believed = self._believed - (self._wall - since)
        return (
            f"The clock showed {_minute(since)} when the service last knew it to be {_minute(believed)}. Nothing "
            "expires early by that. If the clock is wrong, set it; if it runs on for an hour, it is believed."
        )


def _resumed(stored: ClockRow, wall: float) -> tuple[float, float | None]:
    """Returns the time to believe when the service starts, and since when the clock is doubted, if it is."""
    believed, since = stored.clock_at, stored.doubted_since
    if since is not None and since <= wall:
        if wall - since < PROBATION:
            return believed, since
        believed = max(believed, since)  # So a machine that never runs for an hour catches up too, one start late.
    return (wall, None) if -JUMP <= wall - believed <= PROBATION else (believed, wall)


def _ended_lapse(stored: ClockRow, wall: float) -> _Lapse | None:
    """Returns the lapse of a clock that was doubted in the last run and has been set right since, if any."""
    if stored.doubted_since is None or stored.doubted_until is None:
        return None
    by = stored.clock_at - stored.doubted_until
    is_closer = abs(wall - stored.clock_at) < abs(by)
    return _Lapse(stored.doubted_since, stored.doubted_until, by, mend_at=-math.inf) if is_closer else None


def _minute(seconds: float) -> str:
    return f"{time_text(seconds)[:16].replace('T', ' ')} UTC"
