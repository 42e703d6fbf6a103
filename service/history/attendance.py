"""Who was there on each local day, and for how long; or who was not."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

from sqlalchemy import Connection

from facelearn.pipeline.names import name_key
from facelearn.pipeline.visits.stays import Stay, stays
from facelearn.service.context import Context
from facelearn.service.history.days import Days
from facelearn.service.history.presence import inside
from facelearn.service.store import attendance, people
from facelearn.service.store.attendance import AttendanceFilter, Seen
from facelearn.service.store.people import PersonRow
from facelearn.service.store.retention import DAY
from facelearn.service.store.scopes import CameraScope

LAST = datetime(9000, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class Figures:
    """One person's attendance on one day. The defaults are those of somebody who was absent."""

    first_seen: float | None = None
    last_seen: float | None = None
    visits: int = 0
    verified: bool = True
    seconds_inside: int = 0
    complete: bool = True
    manual: bool = False


@dataclass(frozen=True)
class DaySheet:
    """The attendance of one day, or of the part of it that was asked for. Its rows are sorted by name."""

    day: date
    start: float
    rows: list[tuple[PersonRow, Figures]]


@dataclass(frozen=True)
class Register:
    """The attendance of some people, as some cameras saw it."""

    context: Context
    scope: CameraScope
    wanted: AttendanceFilter
    days: Days

    def present(self, since: float | None, until: float | None) -> Iterator[DaySheet]:
        """Yields a sheet of the people who were there for each day, oldest first.

        A visit or a stay that lasts into the next day counts on both days, on each with the part that lies in it.
        """
        start, until = _bounded(since, until)
        while True:
            with self.context.database.read() as connection:
                if (first := attendance.first_from(connection, self.scope, self.wanted, start)) is None:
                    return
                # Somebody may be inside, unseen, for so long before their exit.
                if (start := max(start, first - self.context.settings.longest_stay)) >= until:
                    return
                end = min(self.days.end(day := self.days.day_of(start)), until)
                figures = self._figures(connection, start, end)
                rows = [(each, figures[each.label]) for each in people.by_label(connection, figures).values()]
            yield DaySheet(day, start, _by_name(rows))
            start = end

    def absent(self, since: float | None, until: float | None) -> Iterator[DaySheet]:
        """Yields a sheet of the people who were expected and are not `present`, for each day.

        The days run from the history's first whole day until now, at most.
        """
        start, until = _bounded(since, until)
        start, until = max(start, self._first_whole_day()), min(until, time.time())
        while start < until:
            end = min(self.days.end(day := self.days.day_of(start)), until)
            with self.context.database.read() as connection:
                present = self._figures(connection, start, end)
                expected = attendance.expected(connection, self.scope, self.wanted, start, end)
                unseen = [each for each in expected if each.label not in present]
                staying = self._still_inside(connection, unseen, end)
            yield DaySheet(day, start, _by_name([(each, Figures()) for each in unseen if each.label not in staying]))
            start = end

    def _still_inside(self, connection: Connection, unseen: Sequence[PersonRow], end: float) -> set[int]:
        """The labels of those who came in on an earlier day, and whose exit is yet to come, as on a night shift."""
        now, settings = time.time(), self.context.settings
        if self.wanted.camera_id is not None or end < now - settings.longest_stay:
            return set()
        found = inside(connection, self.scope, settings, now, labels=[each.label for each in unseen])
        return {each.label for each in found if each.since < end and not each.doubtful}

    def _first_whole_day(self) -> float:
        """Returns the time at which the history's first whole day began.

        An earlier day must not count, because somebody whose visits have expired was not absent.
        """
        with self.context.database.read() as connection:
            first = attendance.first_from(connection, self.scope, AttendanceFilter(), 0)
        now = time.time()
        day = self.days.day_of(now if first is None else min(first, now))
        has_expired = self.days.beginning(day) < now - self.context.settings.history_days * DAY
        return self.days.end(day) if has_expired else self.days.beginning(day)

    def _figures(self, connection: Connection, start: float, end: float) -> dict[int, Figures]:
        """Returns the figures of everybody who was there between `start` and `end`, by their label."""
        gap, longest = self.context.settings.visit_gap, self.context.settings.longest_stay
        seen = {each.label: each for each in attendance.seen(connection, self.scope, self.wanted, start, end)}
        found = {label: _of_visits(each, start, end) for label, each in seen.items()}
        reach = longest + gap  # A passage's partner may lie in another day.
        at_doors = attendance.at_doors(connection, self.scope, self.wanted, start - reach, end + reach)
        for label, sightings in at_doors.items():
            own = [stay for stay in stays(sightings, gap=gap, longest=longest) if stay.touches(start, end)]
            if own and self.wanted.camera_id is None:
                found[label] = _with_passages(found.get(label), own, start, end)
            if label in found:
                found[label] = _with_stays(found[label], own, start, end)
        return found


def _of_visits(seen: Seen, start: float, end: float) -> Figures:
    return Figures(
        _within(seen.first_seen, start, end), _within(seen.last_seen, start, end), seen.visits, seen.verified
    )


def _with_passages(seen: Figures | None, own: Sequence[Stay], start: float, end: float) -> Figures:
    """Returns a person's figures, with each of their manual passages counted as a sighting.

    Somebody who has neither a visit nor a manual passage in the span was inside, unseen, from its start to its end.
    """
    sightings = [each for stay in own for each in stay.sightings]
    manual = (each.first_seen for each in sightings if each.camera_id is None)
    if times := [_within(moment, start, end) for moment in manual if start <= moment <= end]:
        times += filter(None, (seen.first_seen, seen.last_seen) if seen else ())
        return Figures(min(times), max(times), seen.visits if seen else 0)
    return seen or Figures(start, _within(end, start, end), verified=any(each.verified for each in sightings))


def _with_stays(figures: Figures, own: Sequence[Stay], start: float, end: float) -> Figures:
    return replace(
        figures,
        seconds_inside=round(sum(stay.seconds_within(start, end) for stay in own)),
        complete=all(stay.complete for stay in own),
        manual=any(each.camera_id is None for stay in own for each in stay.sightings),
    )


def _within(moment: float, start: float, end: float) -> float:
    return min(max(moment, start), end - 1e-6)


def _bounded(since: float | None, until: float | None) -> tuple[float, float]:
    return min(max(since or 0, 0), LAST), LAST if until is None else min(until, LAST)


def _by_name(rows: list[tuple[PersonRow, Figures]]) -> list[tuple[PersonRow, Figures]]:
    return sorted(rows, key=lambda row: (name_key(row[0].name), row[0].label))
