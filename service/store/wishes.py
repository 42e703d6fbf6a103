"""Which events a webhook wants."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, get_args
from zoneinfo import ZoneInfo

from facelearn.pipeline.names import name_key
from facelearn.pipeline.recognition.decisions import REASONS

VisitEventType = Literal["recognized", "unknown", "no_face", "corrected", "ended"]
CameraEventType = Literal["camera_offline", "camera_online"]
OF_VISITS, OF_CAMERAS = get_args(VisitEventType), get_args(CameraEventType)
USUAL = tuple(type for type in OF_VISITS if type != "no_face")
"""The types of event for those who name no types."""
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
WEEKDAYS = get_args(Weekday)


def is_among(types: Collection[str], type: str, *, is_of_a_body: bool) -> bool:
    """Whether an event is of one of these types.

    An event about a visit with no face counts only if `no_face` is among the types too.
    """
    return type in types and (not is_of_a_body or "no_face" in types)


class Whom(NamedTuple):
    """Whom an event is about."""

    groups: Sequence[str] | None
    """The person's groups, or None if the event names nobody."""
    reason: str | None


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """Which events a webhook wants, and how. An event must meet every one of these conditions.

    `groups`, `known` and `reasons` do not apply to the events about a camera itself.
    """

    types: Sequence[str] | None = None
    camera_ids: Sequence[str] | None = None
    groups: Sequence[str] | None = None
    known: bool | None = None
    reasons: Sequence[str] | None = None
    hours: str | None = None
    """A span of the day, such as 22:00-06:00."""
    days: Sequence[str] | None = None
    tz: str | None = None
    cooldown: float = 0
    cooldown_per: Literal["camera", "face"] = "camera"
    include_image: bool = False
    image: Literal["face", "scene"] = "face"
    is_for_a_person: bool = False
    """Whether the webhook has a notification address. Such a webhook gets no `ended` unless it asks for that."""

    @property
    def wanted_types(self) -> Sequence[str]:
        usual = OF_VISITS if "no_face" in (self.reasons or ()) else USUAL
        return self.types or [type for type in usual if type != "ended" or not self.is_for_a_person]

    def allow(self, type: str, camera_id: str, who: Whom, time: float) -> bool:
        is_watched = camera_id in (self.camera_ids or [camera_id])
        return is_watched and self._ask_for(type, who) and self._is_on_duty(time)

    @property
    def can_be_met(self) -> bool:
        """Whether any event at all can be both of a wanted type and about somebody whom the webhook asks for."""
        named = [Whom(self.groups or (), None)]
        faceless = [Whom(None, "no_face")]
        nameless = [Whom(None, reason) for reason in REASONS if reason != "no_face"]
        about = {"recognized": named, "unknown": nameless, "no_face": faceless}
        anybody = named + nameless + faceless
        return any(self._ask_for(type, who) for type in self.wanted_types for who in about.get(type, anybody))

    def concern(self, who: Whom) -> bool:
        """Whether the webhook asks for such a person, or for somebody who has no name for such a reason."""
        groups = map(name_key, who.groups or ())
        is_in_group = not self.groups or not set(map(name_key, self.groups)).isdisjoint(groups)
        has_reason = not self.reasons or who.reason in self.reasons
        return is_in_group and has_reason and self.known in (None, who.groups is not None)

    @property
    def may_miss_retractions(self) -> bool:
        """Whether these wishes can let one event of a visit through, but hold back a later one of a wanted type."""
        return bool(self.groups or self.known is not None or self.reasons or self.hours or self.days or self.cooldown)

    def take_back(self, type: str, who: Whom, *, is_renamed: bool) -> bool:
        """Whether an event retracts an earlier event of its visit, and is of a type that the webhook asks for."""
        types = self.wanted_types
        if type == "recognized" and "corrected" not in types:
            return False  # Its receiver expects no amendments, and would take the other name for an alert.
        has_other_reason = type == "unknown" and not self.concern(who)
        return type in types and (type == "corrected" or has_other_reason or (is_renamed and type != "ended"))

    def _ask_for(self, type: str, who: Whom) -> bool:
        is_wanted = is_among(self.wanted_types, type, is_of_a_body=who.reason == "no_face")
        return is_wanted and (type in OF_CAMERAS or self.concern(who))

    def _is_on_duty(self, time: float) -> bool:
        """Whether a time lies on one of the days and within the hours. A day ends at midnight, whatever the hours."""
        local = datetime.fromtimestamp(time, ZoneInfo(self.tz or "UTC"))
        if WEEKDAYS[local.weekday()] not in (self.days or WEEKDAYS):
            return False
        if self.hours is None:
            return True
        (start, end), now = self.hours.split("-"), f"{local:%H:%M}"
        return start <= now < end if start < end else not end <= now < start
