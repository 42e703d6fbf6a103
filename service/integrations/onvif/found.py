"""What a device has told of its streams. This module can be imported without the extra `onvif`."""

from dataclasses import dataclass

from pydantic import BaseModel, Field


@dataclass(frozen=True)
class OnvifStream:
    url: str
    width: int
    """The width in pixels. Like the height, it is 0 if the device does not state it."""
    height: int
    source: str
    """The token of the stream's video source. A recorder has several sources, each with a view of its own."""
    channel: int


@dataclass(frozen=True)
class OnvifChannel:
    number: int
    name: str
    """The name of the channel's main stream."""


class FoundStreams(BaseModel):
    url: str = Field(description="The address of the channel's largest stream.")
    watch_url: str | None = Field(
        description="The address of the smallest stream of the same view, to use as the small stream."
    )
    streams: list[OnvifStream] = Field(
        description="The streams of the channel that was asked for, or of all channels if none was asked for."
    )
    channel: int = Field(description="The channel that `url` shows.")
    channels: list[OnvifChannel] = Field(description="The device's channels. A recorder has several.")
    warnings: list[str] = Field(description="What was left out, and why `url` may not be the main stream.")
