"""An event in words: who, where and when."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from facelearn.service.store.events import EventRow

NAMELESS = {"poor_face": "Somebody whose face was unclear", "no_face": "Somebody who showed no face"}


class Wording(NamedTuple):
    headline: str
    sentence: str


def wording_of(event: EventRow, tz: str | None, as_text: Callable[[str], str]) -> Wording:
    """Puts an event into a headline and a sentence.

    They are in the past tense, since they may be read late. Without a time zone, the time is this machine's.
    """
    camera = "a camera that has been removed" if event.camera_name is None else as_text(event.camera_name)
    who, time, more = _who(event, as_text), event.last_seen, ""
    match event.type:
        case "camera_offline":
            headline, time = f"The camera {camera} went offline", event.created_at
            more = f" {as_text(event.error)}" if event.error else ""
        case "camera_online":
            headline, time = f"The camera {camera} came back", event.created_at
        case "ended":
            headline = f"{who} left {camera}"
        case "corrected" if event.recognition_id is None:
            headline, time = f"Correction: nobody was at {camera}", event.first_seen
        case "corrected":
            headline, time = f"Correction: {who} was at {camera}", event.first_seen
        case _:
            headline = f"{who} was at {camera}"
    local = datetime.fromtimestamp(time).astimezone(ZoneInfo(tz) if tz else None)
    return Wording(headline, f"{headline} at {local:%H:%M %Z} on {local:%A} {local.day} {local:%B}.{more}")


def _who(event: EventRow, as_text: Callable[[str], str]) -> str:
    if event.name is not None:
        return as_text(event.name) if event.verified else f"{as_text(event.name)} (unverified)"
    if event.candidates:
        return f"Somebody who may be {' or '.join(as_text(each.name) for each in event.candidates)}"
    return "A stranger" if event.reason == "stranger" else NAMELESS.get(event.reason or "", "Somebody")
