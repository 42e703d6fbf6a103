"""Frigate's MQTT messages about tracked people."""

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from facelearn.pipeline.faces import Box

REPLAY_PREFIX = "_replay_"
"""How the name of a camera begins through which Frigate plays old recordings.

Frigate gives the present time to what it sees there.
"""


class FrigateSnapshot(BaseModel):
    frame_time: FiniteFloat
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]

    @property
    def place(self) -> Box:
        """The person's box in that frame, in the pixels of the detect stream."""
        left, top, right, bottom = map(round, self.box)
        return Box(left, top, right - left, bottom - top)


class TrackedObject(BaseModel):
    id: str = Field(pattern=r"^\w[\w.-]{0,99}$")
    camera: str = Field(pattern=r"^[\w.-]{1,100}$")
    label: str
    false_positive: bool = False
    snapshot: FrigateSnapshot
    """The time of Frigate's picture of the event, and the person's box in it.

    It is required, since the message's own `box` is of the latest frame, which no picture shows.
    """
    end_time: float | None = None
    """When the event ended. It is set in the event's last message."""

    @property
    def has_ended(self) -> bool:
        return self.end_time is not None


class FrigateEvent(BaseModel):
    after: TrackedObject


def person_in(payload: bytes) -> TrackedObject | None:
    """The person in a message on `frigate/events`, unless they are a false positive or in a replay."""
    try:
        tracked = FrigateEvent.model_validate_json(payload).after
    except ValidationError:
        return None
    if tracked.label != "person" or tracked.false_positive or tracked.camera.startswith(REPLAY_PREFIX):
        return None
    return tracked
