"""Which events a webhook wants."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args
from zoneinfo import ZoneInfo

from facelearn.pipeline.names import name_key

VisitEventType = Literal["recognized", "unknown", "corrected", "ended"]
CameraEventType = Literal["camera_offline", "camera_online"]
OF_VISITS, OF_CAMERAS = get_args(VisitEventType), get_args(CameraEventType)


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """An event must meet all of them. `groups` and `known` say nothing about a camera's own events."""

    types: Sequence[str] | None = None
    camera_ids: Sequence[str] | None = None
    groups: Sequence[str] | None = None
    known: bool | None = None
    hours: str | None = None
    """As 22:00-06:00."""
    tz: str | None = None
    cooldown: float = 0
    include_image: bool = False

    def allow(self, type: str, camera_id: str, groups: Sequence[str] | None, time: float) -> bool:
        """`groups` are the person's, or None for a stranger."""
        if type not in (self.types or OF_VISITS) or camera_id not in (self.camera_ids or [camera_id]):
            return False
        return (type in OF_CAMERAS or self.concern(groups)) and self._is_within_hours(time)

    def concern(self, groups: Sequence[str] | None) -> bool:
        """Whether they ask for somebody with these groups, or with None for a stranger."""
        is_in_group = not self.groups or not set(map(name_key, self.groups)).isdisjoint(map(name_key, groups or ()))
        return is_in_group and self.known in (None, groups is not None)

    @property
    def may_miss_retractions(self) -> bool:
        """Whether they can let one event of a visit through, and hold back a later one of a type that they ask for."""
        return bool(self.groups or self.known is not None or self.hours or self.cooldown)

    def take_back(self, type: str, *, is_renamed: bool) -> bool:
        """Whether an event retracts an earlier one of its visit, and is of a type that they ask for."""
        types = self.types or OF_VISITS
        if type == "recognized" and "corrected" not in types:
            return False  # Its receiver expects no amendments, and would take the other name for an alert.
        return type in types and (type == "corrected" or (is_renamed and type != "ended"))

    def _is_within_hours(self, time: float) -> bool:
        if self.hours is None:
            return True
        (start, end), now = self.hours.split("-"), f"{datetime.fromtimestamp(time, ZoneInfo(self.tz or 'UTC')):%H:%M}"
        return start <= now < end if start < end else not end <= now < start
