"""What a device has told. It can be imported without the extra onvif."""

from dataclasses import dataclass

from pydantic import BaseModel, Field


@dataclass(frozen=True)
class OnvifStream:
    url: str
    width: int
    """Like the height, it is 0 if the device does not state it."""
    height: int
    source: str
    """A recorder has several, each with a view of its own."""
    channel: int


@dataclass(frozen=True)
class OnvifChannel:
    number: int
    name: str
    """That of its main stream."""


class FoundStreams(BaseModel):
    url: str = Field(description="The largest of the channel.")
    watch_url: str | None = Field(description="The smallest of the same view.")
    streams: list[OnvifStream] = Field(description="Those of the channel that was asked for, or else of all.")
    channel: int = Field(description="The one that `url` shows.")
    channels: list[OnvifChannel] = Field(description="A recorder has several.")
    warnings: list[str] = Field(description="What was left out, and why `url` may not be the main stream.")
