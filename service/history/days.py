"""Local days that start at a chosen hour. A day is an hour shorter or longer when the clocks change."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class Days:
    zone: ZoneInfo
    starts: time = time()

    def beginning(self, day: date) -> float:
        """Returns the moment at which a day begins.

        If the clocks skip the starting time, it is as if they had not changed yet. If they repeat that time, its first
        occurrence counts.
        """
        return datetime.combine(day, self.starts, self.zone).timestamp()

    def end(self, day: date) -> float:
        return self.beginning(day + timedelta(1))

    def day_of(self, moment: float) -> date:
        """Returns the day in which a moment lies. A day has the date on which it begins."""
        day = datetime.fromtimestamp(moment, self.zone).date() + timedelta(1)
        while self.beginning(day) > moment:
            day -= timedelta(1)
        return day
